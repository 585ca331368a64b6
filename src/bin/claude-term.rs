fn main() -> std::process::ExitCode {
    base::main(claude_term::run)
}
