//! Where sandboxed calls meet the process that shows them. The sandbox forbids sockets, so they
//! use FIFOs in the temporary folder that Claude Code lets it write to.

use rustix::fs::{FileType, Mode, OFlags};
use std::fs::File;
use std::io;
use std::path::PathBuf;

/// ct-route's only argument when it is that process.
pub const FOLLOW: &str = "--follow-sandbox";
/// The FIFO into which each call writes the name of its own two.
pub const ARRIVALS: &str = "calls";

/// It lies directly in a folder that the sandbox cannot replace with a link.
pub fn fifo(name: &str) -> Option<PathBuf> {
    let claude: u32 = std::env::var("CLAUDE_PID").ok()?.parse().ok()?;
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    is_plain
        .then(|| claude::wrapper::temporary_folder().join(format!("claude-term-{claude}-{name}")))
}

/// Never waits, follows a link or opens another kind of file, as the sandbox can plant any. Opening
/// for writing alone fails if nobody reads.
pub fn open(name: &str, access: OFlags) -> io::Result<File> {
    let flags = access | OFlags::NONBLOCK | OFlags::NOFOLLOW | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file =
        rustix::fs::open(fifo(name).ok_or(io::ErrorKind::InvalidInput)?, flags, Mode::empty())?;
    match FileType::from_raw_mode(rustix::fs::fstat(&file)?.st_mode) {
        FileType::Fifo => Ok(file.into()),
        _ => Err(io::ErrorKind::InvalidInput.into()),
    }
}

#[allow(unsafe_code)]
pub fn create(name: &str) -> io::Result<()> {
    let path = fifo(name).ok_or(io::ErrorKind::InvalidInput)?;
    let path = std::ffi::CString::new(path.into_os_string().into_encoded_bytes())?;
    // SAFETY: the path is a C string that outlives the call.
    if unsafe { libc::mkfifo(path.as_ptr(), 0o600) } == 0 {
        Ok(())
    } else {
        Err(io::Error::last_os_error())
    }
}

pub fn remove(name: &str) {
    let _ = fifo(name).map(std::fs::remove_file);
}

pub fn is_followed() -> bool {
    open(ARRIVALS, OFlags::WRONLY).is_ok()
}
