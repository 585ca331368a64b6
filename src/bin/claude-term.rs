fn main() -> std::process::ExitCode {
    windows::main(claude_term::run)
}
