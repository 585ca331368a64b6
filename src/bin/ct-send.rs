fn main() -> std::process::ExitCode {
    base::main(ct_send::run)
}
