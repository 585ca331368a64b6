# Completes claude-term's tools in fish.
function __claude_term_complete
    set -l typed (commandline -ct)
    set -l word (string unescape -- "$typed")
    command claude-term complete -- (commandline -opc) "$word" 2>/dev/null
    or __fish_complete_path "$word"
end

for tool in TOOLS
    # Fish may load this once under each tool's name.
    complete -c $tool -e
    complete -c $tool -f -a '(__claude_term_complete)'
end
