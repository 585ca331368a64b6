//! Snapshots of what every tool says: its help, its refusals, and its JSON for an empty world.
//! After a change that is meant, run with `INSTA_UPDATE=always` and read the diff.

use testkit::World;

const WRONG_CALLS: &[&[&str]] = &[
    &["claude-term", "install", "--route", "some"],
    &["claude-term", "kill", "web"],
    &["claude-term", "share", "web"],
    &["ct-log", "show", "00000000000"],
    &["ct-log", "--since", "soon"],
    &["ct-mirror", "path", "api"],
    &["ct-read", "web"],
    &["ct-read", "web", "--until", "("],
    &["ct-run", "a b", "--", "true"],
    &["ct-run", "handoff", "--", "true"],
    &["ct-run", "web", "-t", "0", "--", "true"],
    &["ct-send", "web", "Enter"],
    &["ct-use", "web"],
    &["jsonl-tail", "--bytes"],
];

const JSON_CALLS: &[&[&str]] = &[
    &["claude-term", "list", "--json"],
    &["ct-inbox", "--json"],
    &["ct-mirror", "list", "--json"],
    &["handoff-gate", "check", "--json", "--", "gh auth login"],
];

/// The calls and their results as a terminal would show them.
fn transcript<'a>(world: &World, calls: impl IntoIterator<Item = &'a [&'a str]>) -> String {
    let exchange = |words: &[&str]| {
        let ran = world.run(words);
        let line = Vec::from_iter(words.iter().map(|word| base::quote::posix(word))).join(" ");
        let code = if ran.code == 0 { String::new() } else { format!("[exit {}]\n", ran.code) };
        format!("$ {line}\n{}{}{code}\n", ran.stdout, ran.stderr)
    };
    let text: String = calls.into_iter().map(exchange).collect();
    let socket = world.tmux_socket();
    text.replace(socket.to_str().unwrap(), "SOCKET").replace(world.path("").to_str().unwrap(), "/")
}

#[test]
fn help() {
    let world = World::new();
    for tool in claude_term::tools() {
        let name = tool.get_name();
        let verbs = tool.get_subcommands().filter(|verb| !verb.is_hide_set());
        let calls = verbs.map(|verb| vec![name, verb.get_name(), "--help"]);
        let calls = Vec::from_iter([vec![name, "--help"]].into_iter().chain(calls));
        insta::assert_snapshot!(name, transcript(&world, calls.iter().map(Vec::as_slice)));
    }
}

#[test]
fn refusals() {
    let text = transcript(&World::new(), WRONG_CALLS.iter().copied());
    assert_eq!(text.matches("[exit 2]").count(), WRONG_CALLS.len(), "{text}");
    insta::assert_snapshot!(text);
}

#[test]
fn json() {
    insta::assert_snapshot!(transcript(&World::new(), JSON_CALLS.iter().copied()));
}
