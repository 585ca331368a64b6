fn main() -> std::process::ExitCode {
    handoff_gate::main()
}
