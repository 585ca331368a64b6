//! What goes into Claude Code's config folder, and how it comes out again.
//!
//! A [`Bundle`] is what this release installs. `add` and `remove` compare it with the folder and
//! with the `receipt` of the last installation, and make a `plan`, which is checked whole before
//! its first change is made. The user's JSON is edited as text, so that `uninstall` can give back
//! every byte. [`flaws`] is the same comparison, for `doctor`. [`dotfiles`] has the only changes
//! outside that folder, which need the person's yes.

mod add;
mod bundle;
mod disk;
pub mod dotfiles;
mod flaws;
pub mod json;
mod machine;
mod plan;
mod receipt;
mod remove;
pub mod settings;
mod skill;

pub use bundle::{Bundle, PLUGIN_NAME};
pub use flaws::{Flaw, Presence, flaws, presence};
pub use machine::MachineFile;

use anyhow::{Context, Result, ensure};
use config::paths::UserState;
use plan::Plan;
use settings::{Route, SHELL_PREFIX, Settings};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

pub const ROUTER: &str = "bin/ct-route";
pub const MANAGER: &str = "bin/claude-term";

const LARGEST_SETTINGS: u64 = 64 << 20;

#[derive(clap::Args)]
pub struct CommonArgs {
    /// Show the changes as a diff, and make none
    #[arg(long)]
    pub dry_run: bool,
    /// Claude Code's config folder [default: $CLAUDE_CONFIG_DIR, else ~/.claude]
    #[arg(long, value_name = "DIR")]
    pub config_dir: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub place: CommonArgs,
    /// Which Bash calls are shown [default: as last installed, at first `all`]
    #[arg(long, value_name = "WHICH")]
    pub route: Option<Route>,
    /// Run no code inside Claude Code; it lasts until --mod
    #[arg(long)]
    pub no_mod: bool,
    /// Install the mod again after --no-mod
    #[arg(long = "mod", conflicts_with = "no_mod")]
    pub with_mod: bool,
}

impl CommonArgs {
    pub fn root(&self) -> Result<PathBuf> {
        let chosen = self.config_dir.as_ref().map(|dir| Ok(std::path::absolute(dir)?));
        let root = chosen.unwrap_or_else(claude::environment::config_dir)?;
        // The prefix's path must outlast whichever folder `..` leads out of.
        let has_dots = root.iter().any(|part| part == "..");
        if has_dots { disk::resolve(&root) } else { Ok(root.components().collect()) }
    }
}

pub fn install(args: &Args, bundle: &Bundle, out: &mut dyn Write) -> Result<()> {
    let root = args.place.root()?;
    router(&root)?;
    let is_new_root = !root.exists();
    let plan = || add::plan(&root, bundle, args, is_new_root);
    if is_new_root && !args.place.dry_run {
        plan()?.check()?;
        fs::create_dir_all(&root).with_context(|| format!("cannot create {}", root.display()))?;
    }
    match carry_out(&args.place, plan, out)? {
        _ if args.place.dry_run => return Ok(()),
        true => writeln!(out, "Installed in {}. Restart Claude Code to use it.", root.display())?,
        false => writeln!(out, "Already installed in {}; nothing changed.", root.display())?,
    }
    // With the advised PATH, this copy is the one that answers after a new release is unpacked.
    if root.join("bin").canonicalize().is_ok_and(|bin| bin == bundle.source) {
        writeln!(
            out,
            "This is the installed copy. To upgrade, run the new release's claude-term by its path."
        )?;
    }
    if claude::environment::config_dir().ok().and_then(|dir| dir.canonicalize().ok())
        != root.canonicalize().ok()
    {
        writeln!(
            out,
            "Claude Code and the tools use that folder when CLAUDE_CONFIG_DIR names it."
        )?;
    }
    let settings = read_settings(&root)?.1;
    if settings.is_routed() && MachineFile::in_use(&root).is_none() {
        writeln!(
            out,
            "settings.json names this machine's path. Before you copy it to another, start `claude` once and install again."
        )?;
    }
    if settings.routes_all() {
        writeln!(
            out,
            "Every Bash call is shown, and recorded for `ct-log`; `claude-term install --route named` ends that."
        )?;
    }
    Ok(())
}

pub fn uninstall(place: &CommonArgs, bundle: &Bundle, out: &mut dyn Write) -> Result<()> {
    let root = place.root()?;
    match carry_out(place, || remove::plan(&root, bundle), out)? {
        _ if place.dry_run => {}
        true if root.join(receipt::file()).exists() => writeln!(
            out,
            "Removed claude-term from {}, but for what sessions still need.",
            root.display()
        )?,
        true => writeln!(out, "Removed claude-term from {}.", root.display())?,
        false if root.join(receipt::file()).exists() => {}
        false => writeln!(out, "claude-term is not installed in {}.", root.display())?,
    }
    Ok(())
}

/// The shell prefix.
fn router(root: &Path) -> Result<String> {
    let usable = root.join(ROUTER).into_os_string().into_string().ok();
    usable.filter(|path| !path.contains(" -")).with_context(|| {
        format!(
            "Claude Code cannot start a shell prefix in {}, since that path holds ` -` or is not \
             UTF-8; give --config-dir a link to it",
            root.display()
        )
    })
}

/// Relative to the config folder, as the paths of a plan and a receipt are.
fn own_folder() -> UserState {
    UserState::under(Path::new(""))
}

/// Whether the installation in `root` has the mod.
pub fn has_mod(root: &Path) -> Result<bool> {
    Ok(receipt::Receipt::load(root)?.is_some_and(|receipt| !receipt.no_mod))
}

/// Whether there was anything to change.
fn carry_out(
    place: &CommonArgs,
    plan: impl Fn() -> Result<Plan>,
    out: &mut dyn Write,
) -> Result<bool> {
    let root = place.root()?;
    ensure!(root.is_dir() || !root.exists(), "{} is not a folder; name one", root.display());
    let _one_at_a_time = lock(&root);
    let plan = plan()?;
    if place.dry_run {
        plan.show(out)?;
        out.flush()?;
    }
    plan.check()?;
    // Said first, so that no failure further on leaves it unsaid.
    let tense = if place.dry_run { "without --dry-run: " } else { "" };
    plan.notes.iter().for_each(|note| base::note(format_args!("{tense}{note}")));
    if !place.dry_run {
        plan.apply()?;
    }
    Ok(!plan.is_empty())
}

/// Some network file systems have no locks; each write still checks what it replaces.
fn lock(root: &Path) -> Option<File> {
    File::open(root).inspect(|folder| drop(folder.lock())).ok()
}

/// A prefix of the user's own in this process's environment.
pub fn exported_prefix() -> Option<String> {
    let exported = std::env::var(SHELL_PREFIX).ok();
    exported.filter(|prefix| !prefix.is_empty() && !settings::is_router(prefix))
}

/// The user's settings, and the bytes that they were read from.
pub fn read_settings(root: &Path) -> Result<(Option<Vec<u8>>, Settings)> {
    let path = root.join(settings::FILE);
    ensure!(
        fs::metadata(&path).map_or(0, |found| found.len()) <= LARGEST_SETTINGS,
        "{} is over {} MiB; take out what does not belong there",
        path.display(),
        LARGEST_SETTINGS >> 20
    );
    let bytes = disk::read(&path)?;
    let settings = Settings::parse(bytes.as_deref()).with_context(|| path.display().to_string())?;
    Ok((bytes, settings))
}
