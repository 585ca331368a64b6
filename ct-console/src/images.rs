//! Images for a prompt. Claude Code takes them as files, so they are kept for a week.

use crate::limits::IMAGE_BYTES;
use anyhow::{Context, Result, ensure};
use base::log::OrLog;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

const KEPT_FOR: Duration = Duration::from_secs(7 * 86_400);
const MOST_FILES: usize = 200;
const SIGNATURES: [(&[u8], &str); 4] =
    [(b"\x89PNG", "png"), (b"\xff\xd8\xff", "jpg"), (b"GIF8", "gif"), (b"RIFF", "webp")];

/// Adds a piece to the image `id`, or starts a new one. Gives its id.
pub fn append(console_folder: &Path, id: Option<String>, base64: &str) -> Result<String> {
    let bytes = data_encoding::BASE64.decode(base64.as_bytes()).context("the image is damaged")?;
    let id = id.map_or_else(|| create(&console_folder.join("images"), &bytes), Ok)?;
    let mut file = File::options().append(true).open(find(console_folder, &id)?)?;
    ensure!(
        file.metadata()?.len() + bytes.len() as u64 <= IMAGE_BYTES,
        "the image is over {} MiB; send a smaller one",
        IMAGE_BYTES >> 20
    );
    file.write_all(&bytes).context("cannot save the image")?;
    Ok(id)
}

/// The id is compared with the names that are there, and never joined to a path.
pub fn find(console_folder: &Path, id: &str) -> Result<PathBuf> {
    let found = files(&console_folder.join("images")).find(|file| file.file_name() == id);
    Ok(found.context("the image is gone; attach it again")?.path())
}

fn create(folder: &Path, start: &[u8]) -> Result<String> {
    let known = SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature));
    let (_, extension) = known.context("this is no image; send a PNG, JPEG, GIF or WebP")?;
    base::files::private_dir(folder)?;
    remove_old(folder);
    let id = format!("{}.{extension}", crate::access::random_token(8)?);
    File::options().write(true).create_new(true).mode(0o600).open(folder.join(&id))?;
    Ok(id)
}

fn remove_old(folder: &Path) {
    let age = |file: &fs::DirEntry| file.metadata().ok()?.modified().ok()?.elapsed().ok();
    let mut aged: Vec<_> = files(folder).map(|file| (age(&file), file.path())).collect();
    aged.sort();
    for (newer, (age, path)) in aged.into_iter().enumerate() {
        if newer >= MOST_FILES || age > Some(KEPT_FOR) {
            fs::remove_file(path).or_log("remove an old image");
        }
    }
}

fn files(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}
