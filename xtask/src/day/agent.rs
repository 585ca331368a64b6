//! The scripted model, which makes each task's calls and counts what they cost.

use super::setting::DIALOGS;
use super::tasks::{Call, Task};
use serde_json::{Value, json};
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use testkit::{Model, Reply, Request, World, wait_for_text};

#[derive(Clone)]
pub struct Cost {
    pub task: &'static str,
    pub calls: usize,
    pub dialogs: usize,
    pub result_bytes: usize,
    /// All else that the model is told meanwhile: prompts, reminders, rules, skills and hooks' context.
    pub context_bytes: usize,
    /// Each result, and a text that it should have held but did not.
    results: Vec<(String, Option<&'static str>)>,
}

pub struct Agent {
    _model: Model,
    script: Arc<Script>,
}

struct Script {
    tasks: Vec<Task>,
    dialogs: PathBuf,
    /// Each with its session.
    costs: Mutex<Vec<(usize, Cost)>>,
}

impl Agent {
    pub fn new(world: &mut World, tasks: Vec<Task>) -> Agent {
        let script =
            Arc::new(Script { tasks, dialogs: world.path(DIALOGS), costs: Mutex::default() });
        let shared = script.clone();
        let model = Model::answering(move |request| shared.reply(request));
        world.use_claude(&model);
        Agent { _model: model, script }
    }

    /// `None` until the task is done. Panics if a call went wrong.
    pub fn cost(&self, task: &Task) -> Option<Cost> {
        let costs = self.script.costs.lock().unwrap();
        let (_, cost) = costs.iter().find(|(_, cost)| cost.task == task.prompt)?;
        for (result, missing) in &cost.results {
            assert!(missing.is_none(), "{}: no {missing:?} in:\n{result}", task.prompt);
        }
        Some(cost.clone())
    }
}

impl Cost {
    pub fn transcript(&self) -> String {
        let results = self.results.iter().flat_map(|(result, _)| [result, "\n──\n"]);
        format!("## {}\n{}", self.task, String::from_iter(results))
    }
}

impl Script {
    fn reply(&self, request: &Request) -> Reply {
        let prompts = request.prompts().concat();
        let asked = self.tasks.iter().filter_map(|task| Some((prompts.rfind(task.prompt)?, task)));
        let Some((_, task)) = asked.max_by_key(|(at, _)| *at) else { return Reply::text("Noted.") };
        let mut costs = self.costs.lock().unwrap();
        if costs.iter().any(|(_, cost)| cost.task == task.prompt) {
            return Reply::text("Noted.");
        }
        let earlier = |count: fn(&Cost) -> usize| -> usize {
            costs
                .iter()
                .filter(|(session, _)| *session == task.session)
                .map(|(_, it)| count(it))
                .sum()
        };
        let all_results = request.tool_results();
        let results = &all_results[earlier(|cost| cost.calls)..];
        if let Some((call, expected)) = task.steps.get(results.len()) {
            drop(costs);
            return make(call, expected, &all_results);
        }
        let checked = results.iter().zip(&task.steps).map(|(result, (_, expected))| {
            (result.clone(), Some(*expected).filter(|text| !result.contains(text)))
        });
        let cost = Cost {
            task: task.prompt,
            calls: results.len(),
            dialogs: self.dialogs_so_far(request) - earlier(|cost| cost.dialogs),
            result_bytes: results.iter().map(String::len).sum(),
            context_bytes: request
                .context()
                .len()
                .saturating_sub(earlier(|cost| cost.context_bytes)),
            results: checked.collect(),
        };
        costs.push((task.session, cost));
        Reply::text(&format!("Done: {}.", task.prompt.to_lowercase()))
    }

    fn dialogs_so_far(&self, request: &Request) -> usize {
        let asker = request.0["metadata"].to_string();
        let is_its = |line: &&str| {
            let dialog: Value = serde_json::from_str(line).unwrap();
            asker.contains(dialog["session_id"].as_str().unwrap())
        };
        fs::read_to_string(&self.dialogs).unwrap_or_default().lines().filter(is_its).count()
    }
}

fn make(call: &Call, expected: &str, results: &[String]) -> Reply {
    let output_file = || {
        let words = results.iter().rev().flat_map(|result| result.split_whitespace());
        let mut paths = words.map(|word| PathBuf::from(word.trim_end_matches('.')));
        paths.find(|path| path.extension().is_some_and(|it| it == "output")).unwrap()
    };
    match call {
        Call::Tool(name, input) => Reply::tool(name, input.clone()),
        Call::ReadBackground => {
            let file = output_file();
            wait_for_text(expected, || fs::read_to_string(&file).unwrap_or_default());
            // The lines of an earlier read are numbered, and are not read again.
            let since_call = results.iter().rev().take_while(|result| !result.contains(".output"));
            let last_line = |read: &String| read.lines().last()?.split('\t').next()?.parse().ok();
            let offset: usize = since_call.filter_map(last_line).max().unwrap_or(1);
            Reply::tool("Read", json!({"file_path": file, "offset": offset}))
        }
        Call::StopBackground => {
            let id = output_file().file_stem().unwrap().to_string_lossy().into_owned();
            Reply::tool("TaskStop", json!({"task_id": id}))
        }
    }
}
