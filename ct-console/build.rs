//! Embeds the files of `page/`, each as it is and compressed.

use flate2::Compression;
use flate2::write::GzEncoder;
use std::fmt::Write as _;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=page");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut files = Vec::new();
    for entry in fs::read_dir("page")? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if let Some(media_type) = media_type(&name) {
            files.push((fs::read(Path::new("page").join(&name))?, name, media_type));
        }
    }
    files.sort();
    let mut hasher = DefaultHasher::new();
    files.hash(&mut hasher);
    let build = format!("{:x}", hasher.finish());

    // Named up front, the modules load side by side and not one import after another.
    let modules = files.iter().filter(|(_, name, _)| name.ends_with(".js") && name != "worker.js");
    let preloads: String = modules
        .flat_map(|(_, name, _)| ["<link rel=\"modulepreload\" href=\"/", name, "\">"])
        .collect();

    let mut table = format!("pub const BUILD: &str = {build:?};\nconst ASSETS: &[Asset] = &[\n");
    for (mut bytes, name, media_type) in files {
        if name == "index.html" {
            let text = String::from_utf8(bytes)?.replace("<!-- modules -->", &preloads);
            bytes = text.replace("{build}", &build).into_bytes();
        }
        let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
        encoder.write_all(&bytes)?;
        let (plain, gzipped) = (out.join(&name), out.join(format!("{name}.gz")));
        fs::write(&plain, bytes)?;
        fs::write(&gzipped, encoder.finish()?)?;
        writeln!(
            table,
            "Asset {{ name: {name:?}, media_type: {media_type:?}, \
             plain: include_bytes!({plain:?}), gzipped: include_bytes!({gzipped:?}) }},"
        )?;
    }
    Ok(fs::write(out.join("assets.rs"), table + "];\n")?)
}

/// `None` for a file that only the type checker reads.
fn media_type(name: &str) -> Option<&'static str> {
    Some(match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "css" => "text/css; charset=utf-8",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "webmanifest" => "application/manifest+json",
        _ => return None,
    })
}
