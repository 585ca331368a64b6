//! Process facts from libproc and sysctl.
#![allow(unsafe_code)]

use super::Facts;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::{mem, ptr};

/// `T` must be the plain C struct that goes with `flavour`.
fn pid_info<T>(pid: i32, flavour: libc::c_int) -> Option<T> {
    let mut info = mem::MaybeUninit::<T>::zeroed();
    let size = mem::size_of::<T>() as libc::c_int;
    // SAFETY: the buffer is `size` writable bytes, and any bytes make a plain C struct.
    unsafe {
        let filled = libc::proc_pidinfo(pid, flavour, 0, info.as_mut_ptr().cast(), size);
        (filled == size).then(|| info.assume_init())
    }
}

fn c_string(characters: &[libc::c_char]) -> Vec<u8> {
    characters.iter().map(|&c| c as u8).take_while(|&c| c != 0).collect()
}

pub fn directory(pid: i32) -> Option<PathBuf> {
    let info: libc::proc_vnodepathinfo = pid_info(pid, libc::PROC_PIDVNODEPATHINFO)?;
    Some(OsString::from_vec(c_string(info.pvi_cdir.vip_path.as_flattened())).into())
}

pub fn inspect(pid: i32) -> Option<Facts> {
    let info: libc::proc_bsdinfo = pid_info(pid, libc::PROC_PIDTBSDINFO)?;
    if info.pbi_status == libc::SZOMB {
        return None;
    }
    let name = c_string(&info.pbi_comm);
    let mut image = DefaultHasher::new();
    startup_block(pid).hash(&mut image);
    Some(Facts {
        name: String::from_utf8_lossy(&name).into_owned(),
        parent: info.pbi_ppid as i32,
        group: info.pbi_pgid as i32,
        foreground: info.e_tpgid as i32,
        started: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec,
        image: image.finish(),
        is_asleep: info.pbi_status != libc::SSTOP,
    })
}

pub fn arguments(pid: i32) -> Vec<String> {
    let (count, mut strings) = startup_strings(pid);
    strings.truncate(count);
    strings
}

pub fn environment(pid: i32) -> Vec<String> {
    let (count, strings) = startup_strings(pid);
    strings.into_iter().skip(count).collect()
}

/// The number of arguments; then those and the environment's entries.
fn startup_strings(pid: i32) -> (usize, Vec<String>) {
    let block = startup_block(pid);
    let Some((count, strings)) = block.split_first_chunk() else { return (0, Vec::new()) };
    // The executable's path and its padding come first.
    let strings = strings.split(|&byte| byte == 0).skip(1).skip_while(|string| string.is_empty());
    let strings = strings.map(|string| String::from_utf8_lossy(string).into_owned());
    (u32::from_ne_bytes(*count) as usize, strings.collect())
}

/// The argument count, arguments and environment that the process was started with.
fn startup_block(pid: i32) -> Vec<u8> {
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid];
    let mut block = Vec::<u8>::with_capacity(1 << 20);
    let mut length = block.capacity();
    let buffer = block.as_mut_ptr().cast();
    // SAFETY: the buffer holds `length` bytes, and sysctl sets `length` to how many it wrote.
    unsafe {
        if libc::sysctl(name.as_mut_ptr(), 3, buffer, &mut length, ptr::null_mut(), 0) == 0 {
            block.set_len(length);
        }
    }
    block
}

/// A kqueue can itself be polled.
pub fn exit_descriptor(pid: i32) -> Option<OwnedFd> {
    let exit = libc::kevent {
        ident: pid as usize,
        filter: libc::EVFILT_PROC,
        flags: libc::EV_ADD,
        fflags: libc::NOTE_EXIT,
        data: 0,
        udata: ptr::null_mut(),
    };
    // SAFETY: the new descriptor is ours alone, and kevent reads one event and writes none.
    unsafe {
        let queue = OwnedFd::from_raw_fd(Some(libc::kqueue()).filter(|&fd| fd >= 0)?);
        (libc::kevent(queue.as_raw_fd(), &exit, 1, ptr::null_mut(), 0, ptr::null()) == 0)
            .then_some(queue)
    }
}
