fn main() -> std::process::ExitCode {
    claude_tmux::main()
}
