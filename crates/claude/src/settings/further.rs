//! The rules that a session has beyond its settings files and command line, and the ways in which it
//! may have rules that no other process can read.

use super::in_force::InForce;
use super::skills::Progress;
use super::sources::MANAGED;
use super::{Layer, device, flag_values, skills};
use crate::environment::{claude_process, config_dir};
use crate::interactive::flags::Flag;
use crate::sessions::{Sessions, subagent_folder, subagents};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

/// A subagent that has written nothing for so long is not the one that is calling.
const IDLE: Duration = Duration::from_secs(600);
/// Rows reach a transcript about 130 ms after what they record.
const USUAL_LAG: Duration = Duration::from_secs(1);
const LONGEST_LAG: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct FurtherRules {
    /// macOS's profiles, and under WSL the policy of Windows.
    pub device: Vec<Result<Layer>>,
    /// What can give the session rules that cannot be read.
    pub unreadable: Option<&'static str>,
    /// What each skill on disk forbids, whether or not it is in use.
    skills: Vec<Layer>,
    transcript: Option<PathBuf>,
}

impl FurtherRules {
    /// For the session that started this process, which is in `directory` and has these layers.
    pub fn read(directory: &Path, layers: &[Layer]) -> Result<FurtherRules> {
        let config = config_dir()?;
        let claude = claude_process();
        let arguments = claude.as_ref().map(|claude| claude.arguments()).unwrap_or_default();
        let session = claude.and_then(|claude| Sessions::under(&config).of_pid(claude.pid));
        let device: Vec<_> = device::policies(Path::new("/")).into_iter().map(Layer::of).collect();

        let has_host =
            flag_values(&arguments, "--input-format").flatten().any(|it| it == "stream-json")
                || flag_values(&arguments, "--sdk-url").next().is_some();
        let has_helper =
            layers.iter().chain(device.iter().flatten()).any(|it| it.has_policy_helper);
        let unreadable = has_host
            .then_some("the program that drives this session (an SDK host or an editor)")
            .or(has_helper.then_some("the administrator's `policyHelper`"));

        let started_in = session.as_ref().map_or(directory, |session| &session.cwd);
        let folders = skill_folders(&config, [started_in, directory], &arguments);
        let found = folders.iter().flat_map(|folder| skills::on_disk(folder));
        let skills = found.map(|(file, deny)| Layer::denying(file.display(), deny)).collect();
        let is_kept = !arguments.iter().any(|word| word == "--no-session-persistence");
        let transcript = session.filter(|_| is_kept).and_then(|session| session.transcript());
        Ok(FurtherRules { device, unreadable, skills, transcript })
    }

    /// What `check` finds in the rules of the skills that are in use, or may be.
    pub fn find_in_skills<T>(
        &self,
        command: &str,
        check: impl Fn(&[Layer]) -> Option<T>,
    ) -> Option<T> {
        let on_disk = check(&self.skills);
        let Some(transcript) = &self.transcript else { return on_disk };
        // A subagent may have been given its skills when it started, which leaves no row.
        if on_disk.is_some()
            && (subagent_folder(transcript).exists() || !catch_up(transcript, command))
        {
            return on_disk;
        }
        let Ok(mut rules) = skills::in_force(transcript) else { return on_disk };
        let is_idle = |file: &Path| Some(modified(file)?.elapsed().ok()? > IDLE);
        let active = subagents(transcript).filter(|(_, file)| is_idle(file) != Some(true));
        rules.extend(active.flat_map(|(_, file)| skills::in_force(&file)).flatten());
        check(&[Layer::denying("a skill that is in use", rules)])
    }
}

/// Waits until the transcript has the call, and says whether it then shows every skill in use.
fn catch_up(transcript: &Path, command: &str) -> bool {
    let (start, before) = (Instant::now(), SystemTime::now());
    loop {
        // An earlier call of the same command looks open until its result has been written.
        let is_fresh = modified(transcript).is_some_and(|time| time > before);
        let is_late = start.elapsed() > USUAL_LAG;
        match (is_fresh || is_late).then(|| skills::progress(transcript, command)) {
            Some(Ok(Progress::AtTheCall)) => return true,
            Some(Ok(Progress::BesideASkill)) => return false,
            _ if start.elapsed() > LONGEST_LAG => return false,
            _ => std::thread::sleep(Duration::from_millis(10)),
        }
    }
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}

fn skill_folders(config: &Path, directories: [&Path; 2], arguments: &[String]) -> Vec<PathBuf> {
    let [started_in, _] = directories;
    let named = |flag| flag_values(arguments, flag).flatten();
    let added = named("--add-dir").map(|folder| started_in.join(folder));
    let around = directories.into_iter().flat_map(Path::ancestors).map(Path::to_owned);
    let projects = around.chain(added).chain([MANAGED.into()]).map(|folder| folder.join(".claude"));
    let plugin_flags = named("--plugin-dir").map(|folder| Flag::new("--plugin-dir", Some(folder)));
    let settings = InForce::read(config, started_in, plugin_flags.collect());
    let mut folders: Vec<_> =
        projects.chain(settings.plugins()).chain([config.to_owned()]).collect();
    folders.sort();
    folders.dedup();
    folders
}
