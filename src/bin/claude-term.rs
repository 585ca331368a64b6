fn main() -> std::process::ExitCode {
    term::main(claude_term::run)
}
