fn main() -> std::process::ExitCode {
    term::main(handoff_exec::run)
}
