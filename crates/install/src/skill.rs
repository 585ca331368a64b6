//! The skill and the rule: prose, with each tool's usage taken from its own definition.

use clap::{Arg, Command};

pub fn skill(tools: &[Command]) -> String {
    let reference: String = tools.iter().map(reference).collect();
    fill(&include_str!("../text/skill.md").replace("{{tools}}\n", &reference), tools)
}

pub fn rule(tools: &[Command]) -> String {
    fill(include_str!("../text/rule.md"), tools)
}

/// `{{NAME}}` stands for that tool with its operands.
fn fill(prose: &str, tools: &[Command]) -> String {
    let fill_in = |text: String, tool: &Command| {
        text.replace(&format!("{{{{{}}}}}", tool.get_name()), &usage(tool))
    };
    tools.iter().fold(prose.to_owned(), fill_in)
}

fn reference(tool: &Command) -> String {
    if tool.has_subcommands() {
        let usages: Vec<_> = tool.get_subcommands().map(usage).collect();
        return format!("- `{} {}`\n", tool.get_name(), usages.join(" | "));
    }
    let options = tool.get_arguments().filter(|arg| !arg.is_positional() && !arg.is_hide_set());
    let options: String = options
        .map(|option| format!("  - `{}` {}\n", flag(option), option.get_help().unwrap_or_default()))
        .collect();
    format!("- `{}` {}\n{options}", usage(tool), tool.get_about().unwrap_or_default())
}

fn usage(tool: &Command) -> String {
    let operands = tool.get_positionals().map(|operand| match operand.is_trailing_var_arg_set() {
        true => format!(" {}...", value_name(operand)),
        false if operand.is_required_set() => format!(" {}", value_name(operand)),
        false => format!(" [{}]", value_name(operand)),
    });
    tool.get_name().to_owned() + &operands.collect::<String>()
}

fn flag(option: &Arg) -> String {
    let long = || format!("--{}", option.get_long().unwrap_or_default());
    let name = option.get_short().map_or_else(long, |short| format!("-{short}"));
    match option.get_num_args().map(|count| count.min_values()) {
        _ if !option.get_action().takes_values() => name,
        Some(0) => format!("{name} [{}]", value_name(option)),
        _ => format!("{name} {}", value_name(option)),
    }
}

fn value_name(arg: &Arg) -> String {
    let named = arg.get_value_names().and_then(|names| names.first());
    named.map_or_else(|| arg.get_id().as_str().to_uppercase(), ToString::to_string)
}
