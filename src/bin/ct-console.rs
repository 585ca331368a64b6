fn main() -> std::process::ExitCode {
    base::main(ct_console::run)
}
