//! What the command line asks for.

use super::words::Words;
use crate::{Detail, Request};
use anyhow::{Context, Result, bail, ensure};
use claude::interactive::flags::{self, Flag};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

const DAY: u64 = 86_400;

/// Print mode's flags, which we carry out ourselves.
const EMULATED: [&str; 13] = [
    "--print",
    "--verbose",
    "--output-format",
    "--input-format",
    "--max-turns",
    "--max-budget-usd",
    "--json-schema",
    "--permission-prompts",
    "--replay-user-messages",
    "--forward-subagent-text",
    "--include-partial-messages",
    "--include-hook-events",
    "--prompt-suggestions",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
    /// `json` under `--verbose`: every line of the stream, in an array.
    JsonArray,
    Stream,
}

pub enum PromptSource {
    File(PathBuf),
    /// An argument, stdin or both.
    Given(Option<String>),
    /// One prompt on each line of stdin.
    Lines,
}

pub struct Args {
    pub request: Request,
    pub source: PromptSource,
    pub format: Format,
    pub replay: bool,
}

impl Args {
    pub fn of(Words { own, claudes, mut others, .. }: Words) -> Result<Args> {
        let (has, given) = (|name| flags::has(&claudes, name), |name| flags::value(&claudes, name));
        let format = match given("--output-format") {
            None | Some("text") => Format::Text,
            Some("json") if has("--verbose") => Format::JsonArray,
            Some("json") => Format::Json,
            Some("stream-json") => Format::Stream,
            Some(other) => {
                bail!("--output-format {other} is unknown; choose text, json or stream-json")
            }
        };
        others.extend(flags::values(&own, "--prompt").map(str::to_owned));
        if let [_, second, ..] = &others[..] {
            bail!(
                "more than one prompt is given ({second:.40} is the second); quote the prompt as one argument"
            );
        }
        let source =
            match (given("--input-format"), flags::value(&own, "--input-file"), others.pop()) {
                (None | Some("text"), None, argument) => PromptSource::Given(argument),
                (None | Some("text"), Some(file), None) => PromptSource::File(file.into()),
                (None | Some("text"), ..) => {
                    bail!("--input-file and a prompt argument exclude each other; give one")
                }
                (Some("stream-json"), None, None) => PromptSource::Lines,
                (Some("stream-json"), ..) => {
                    bail!("--input-format stream-json reads its prompts from stdin; give no other")
                }
                (Some(other), ..) => {
                    bail!("--input-format {other} is unknown; choose text or stream-json")
                }
            };
        let takes_lines = matches!(source, PromptSource::Lines);
        for (flag, used) in [
            ("--input-format stream-json", takes_lines),
            ("--include-partial-messages", has("--include-partial-messages")),
            ("--forward-subagent-text", has("--forward-subagent-text")),
        ] {
            ensure!(
                !used || format == Format::Stream,
                "{flag} needs --output-format stream-json; add that"
            );
        }
        let replay = has("--replay-user-messages");
        ensure!(
            !replay || takes_lines,
            "--replay-user-messages needs --input-format stream-json; add that"
        );
        let (ask, trust) = (flags::has(&own, "--ask"), flags::has(&own, "--trust"));
        ensure!(
            !trust || !flags::has(&own, "--no-pre-trust"),
            "--trust and --no-pre-trust exclude each other; give one"
        );
        match given("--permission-prompts") {
            Some("none") => {
                ensure!(!ask, "--ask and --permission-prompts none exclude each other; give one")
            }
            None | Some("host") => {}
            Some(other) => bail!("--permission-prompts {other} is unknown; choose host or none"),
        }
        let budget = given("--max-budget-usd").map(|text| {
            let usd = text.parse().ok().filter(|usd: &f64| *usd > 0.0 && usd.is_finite());
            usd.with_context(|| {
                format!("--max-budget-usd {text} is no amount; give a number above 0")
            })
        });
        let idle = whole(&own, "--idle-timeout", 1..=7 * DAY)?.map(Duration::from_secs);
        let keep = flags::has(&own, "--keep").then_some(idle.unwrap_or(held::IDLE_LIMIT));
        ensure!(
            idle.is_none() || keep.is_some(),
            "--idle-timeout is for a kept session; add --keep"
        );
        let no_progress =
            whole(&own, "--no-progress-timeout", 0..=1000 * DAY)?.map(Duration::from_millis);
        let request = Request {
            max_turns: whole(&claudes, "--max-turns", 0..=u32::MAX.into())?
                .filter(|most| *most > 0),
            max_budget_usd: budget.transpose()?,
            json_schema: given("--json-schema").map(str::to_owned),
            timeout: whole(&own, "--timeout", 1..=DAY)?.map(Duration::from_secs),
            no_progress_timeout: no_progress
                .or(Request::default().no_progress_timeout)
                .filter(|limit| !limit.is_zero()),
            flags: claudes
                .iter()
                .filter(|flag| !EMULATED.contains(&flag.name.as_str()))
                .cloned()
                .collect(),
            ask,
            trust,
            keep,
            detail: match format {
                _ if has("--include-partial-messages") => Detail::PartialMessages,
                Format::JsonArray | Format::Stream => Detail::Messages,
                Format::Text | Format::Json => Detail::Results,
            },
        };
        for flag in
            ["--include-hook-events", "--prompt-suggestions"].into_iter().filter(|flag| has(flag))
        {
            base::note(format_args!(
                "{flag} adds lines that a transcript does not hold; going on without them"
            ));
        }
        Ok(Args { request, source, format, replay })
    }
}

fn whole(flags: &[Flag], name: &str, range: RangeInclusive<u64>) -> Result<Option<u64>> {
    let parse = |text: &str| {
        text.parse().ok().filter(|number| range.contains(number)).with_context(|| {
            format!(
                "{name} {text} is out of range; give a whole number from {} to {}",
                range.start(),
                range.end()
            )
        })
    };
    flags::value(flags, name).map(parse).transpose()
}
