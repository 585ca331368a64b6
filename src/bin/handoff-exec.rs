fn main() -> std::process::ExitCode {
    windows::main(handoff_exec::run)
}
