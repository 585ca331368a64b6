fn main() -> std::process::ExitCode {
    base::main(handoff_exec::run)
}
