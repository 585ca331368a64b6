//! Embeds the files of `page/`, each as it is and compressed. The modules are joined into one
//! script and the style sheets into one sheet, since each request costs a phone a round trip.

use flate2::Compression;
use flate2::write::GzEncoder;
use std::fmt::Write as _;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// In the order of the cascade.
const SHEETS: [&str; 7] =
    ["base", "layout", "lists", "content", "conversation", "composer", "terminal"];

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=page");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let (mut script, mut sheet) = (String::new(), String::new());
    add_module("main", &mut Vec::new(), &mut script)?;
    for name in SHEETS {
        sheet += &fs::read_to_string(format!("page/{name}.css"))?;
    }
    let mut files = vec![
        ("main.js".to_owned(), script.into_bytes(), "text/javascript; charset=utf-8"),
        ("worker.js".to_owned(), fs::read("page/worker.js")?, "text/javascript; charset=utf-8"),
        ("main.css".to_owned(), sheet.into_bytes(), "text/css; charset=utf-8"),
    ];
    for entry in fs::read_dir("page")? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name.strip_suffix(".css").is_some_and(|stem| !SHEETS.contains(&stem)) {
            return Err(format!("page/{name} would be left out; add it to SHEETS").into());
        } else if let Some(media_type) = media_type(&name) {
            files.push((name.clone(), fs::read(Path::new("page").join(name))?, media_type));
        }
    }
    files.sort();
    let mut hasher = DefaultHasher::new();
    files.hash(&mut hasher);
    let build = format!("{:x}", hasher.finish());

    let mut table = format!("pub const BUILD: &str = {build:?};\nconst ASSETS: &[Asset] = &[\n");
    for (name, mut bytes, media_type) in files {
        if name == "index.html" {
            bytes = String::from_utf8(bytes)?.replace("{build}", &build).into_bytes();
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

/// Adds a module to `script` after those that it imports, as a function that returns its exports.
/// A module may import only as `import { a, b } from "./name.js";`, and never in a circle. It may
/// export functions, classes and constants.
fn add_module(name: &str, added: &mut Vec<String>, script: &mut String) -> Result<()> {
    added.push(name.to_owned());
    let source = fs::read_to_string(format!("page/{name}.js"))?;
    let (mut lines, mut body, mut exports) = (source.lines(), String::new(), Vec::new());
    while let Some(line) = lines.next() {
        let unfit = || format!("page/{name}.js: `{line}` cannot be joined; see `add_module`");
        if let Some(start) = line.strip_prefix("import ") {
            let mut statement = start.to_owned();
            while !statement.ends_with(';') {
                statement += lines.next().ok_or_else(unfit)?;
            }
            let parts = statement.strip_suffix(".js\";").and_then(|it| it.split_once(" from \"./"));
            let is_list =
                |(names, _): &(&str, _)| names.starts_with('{') && !names.contains(" as ");
            let (names, module) = parts.filter(is_list).ok_or_else(unfit)?;
            if !added.iter().any(|known| known == module) {
                add_module(module, added, script)?;
            } else if !script.contains(&format!("const {} =", variable(module))) {
                return Err(unfit().into());
            }
            writeln!(body, "const {names} = {};", variable(module))?;
        } else if let Some(declaration) = line.strip_prefix("export ") {
            let kinds = ["function ", "async function ", "class ", "const "];
            let rest = kinds.iter().find_map(|kind| declaration.strip_prefix(kind));
            let export = rest.and_then(|rest| rest.split([' ', '(']).next());
            exports
                .push(export.filter(|it| it.starts_with(char::is_alphabetic)).ok_or_else(unfit)?);
            writeln!(body, "{declaration}")?;
        } else {
            writeln!(body, "{line}")?;
        }
    }
    let (variable, exports) = (variable(name), exports.join(", "));
    Ok(writeln!(script, "const {variable} = (() => {{\n{body}return {{ {exports} }};\n}})();")?)
}

fn variable(module: &str) -> String {
    format!("${}", module.replace('-', "_"))
}

/// `None` for a file that is not served by itself.
fn media_type(name: &str) -> Option<&'static str> {
    Some(match name.rsplit_once('.')?.1 {
        "html" => "text/html; charset=utf-8",
        "svg" => "image/svg+xml",
        "png" => "image/png",
        "webmanifest" => "application/manifest+json",
        _ => return None,
    })
}
