//! How the user gets the tools on `PATH`. We never edit their dotfiles.

use base::quote;
use std::path::Path;

/// Names the file that their shell also reads for `ssh HOST TOOL`.
pub fn advice(bin: &Path) -> String {
    let shell = std::env::var("SHELL").unwrap_or_default();
    let shell = shell.rsplit('/').next().unwrap_or_default();
    let word = if shell == "fish" { quote::fish } else { quote::posix };
    let under_home = std::env::home_dir().and_then(|home| bin.strip_prefix(home).ok());
    let dir = match under_home.map(Path::to_string_lossy) {
        Some(rest) if quote::posix(&rest) == rest => format!("\"$HOME/{rest}\""),
        Some(rest) => format!("\"$HOME\"/{}", word(&rest)),
        None => word(&bin.to_string_lossy()),
    };
    let export = match dir.strip_suffix('"') {
        Some(open) => format!("export PATH={open}:$PATH\""),
        None => format!("export PATH={dir}:\"$PATH\""),
    };
    let (line, place) = match shell {
        "fish" => {
            (format!("fish_add_path --path {dir}"), "at the top of ~/.config/fish/config.fish")
        }
        "zsh" => (export, "in ~/.zshenv"),
        "bash" => (export, "at the very top of ~/.bashrc"),
        _ => {
            let direct = quote::posix(&bin.join("ct-run").to_string_lossy());
            return format!(
                "To have the tools on your PATH, put this in ~/.profile:\n  {export}\n\
                 `ssh HOST TOOL` does not read that file, so name the tool in full: {direct}"
            );
        }
    };
    format!("To have the tools on your PATH, also for `ssh HOST TOOL`, put this {place}:\n  {line}")
}
