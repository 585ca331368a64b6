fn main() -> std::process::ExitCode {
    windows::main(ct_send::run)
}
