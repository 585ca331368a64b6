fn main() -> std::process::ExitCode {
    term::main(ct_run::run)
}
