//! Process facts from libproc and sysctl.
#![allow(unsafe_code)]

use super::{Activity, Process};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{mem, ptr};

pub fn inspect(pid: i32) -> Option<Process> {
    // SAFETY: the struct is plain data, for which all zeroes is a value.
    let mut info: libc::proc_bsdinfo = unsafe { mem::zeroed() };
    let size = mem::size_of_val(&info) as libc::c_int;
    // SAFETY: the buffer is `size` writable bytes.
    let filled =
        unsafe { libc::proc_pidinfo(pid, libc::PROC_PIDTBSDINFO, 0, (&raw mut info).cast(), size) };
    if filled != size || info.pbi_status == libc::SZOMB {
        return None;
    }
    let name: Vec<u8> = info.pbi_comm.iter().map(|&c| c as u8).take_while(|&c| c != 0).collect();
    let mut image = DefaultHasher::new();
    startup_block(pid).hash(&mut image);
    Some(Process {
        name: String::from_utf8_lossy(&name).into_owned(),
        parent: info.pbi_ppid as i32,
        group: info.pbi_pgid as i32,
        foreground: info.e_tpgid as i32,
        started: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec,
        image: image.finish(),
    })
}

pub fn arguments(pid: i32) -> Vec<String> {
    let block = startup_block(pid);
    let Some((count, strings)) = block.split_first_chunk() else { return Vec::new() };
    // The executable's path and its padding come first.
    let strings = strings.split(|&byte| byte == 0).skip(1).skip_while(|string| string.is_empty());
    let arguments = strings.take(u32::from_ne_bytes(*count) as usize);
    arguments.map(|argument| String::from_utf8_lossy(argument).into_owned()).collect()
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

/// macOS does not say what a process waits on.
pub(crate) fn activity(_root: i32, _tty: &Path) -> Activity {
    Activity { hidden: true, ..Activity::default() }
}
