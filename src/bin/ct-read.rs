fn main() -> std::process::ExitCode {
    term::main(ct_read::run)
}
