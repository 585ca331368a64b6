//! Unix sockets at paths of any length.

use std::io;
use std::path::Path;

/// `sun_path` holds 104 bytes on macOS and 108 on Linux.
const LONGEST_PATH: usize = 103;

/// Calls `open` (a `bind` or a `connect`) with a spelling of `path` that fits a socket address.
pub fn at<T>(path: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    match (path.parent(), path.file_name()) {
        (Some(dir), Some(name)) if path.as_os_str().len() > LONGEST_PATH => {
            within(dir, Path::new(name), open)
        }
        _ => open(path),
    }
}

#[cfg(target_os = "linux")]
fn within<T>(dir: &Path, name: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    use std::os::fd::AsRawFd;
    let dir = std::fs::File::open(dir)?;
    open(&Path::new("/proc/self/fd").join(dir.as_raw_fd().to_string()).join(name))
}

#[cfg(not(target_os = "linux"))]
fn within<T>(dir: &Path, name: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let before = std::fs::File::open(".")?;
    std::env::set_current_dir(dir)?;
    let opened = open(name);
    rustix::process::fchdir(before)?;
    opened
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::{UnixListener, UnixStream};

    #[test]
    fn a_long_path_binds_and_connects() {
        let root = tempfile::tempdir().unwrap();
        let dir = root.path().join("d".repeat(150));
        std::fs::create_dir(&dir).unwrap();
        let path = dir.join("socket");
        let _listener = super::at(&path, |path| UnixListener::bind(path)).unwrap();
        assert!(path.exists());
        super::at(&path, |path| UnixStream::connect(path)).unwrap();
    }
}
