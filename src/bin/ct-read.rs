fn main() -> std::process::ExitCode {
    windows::main(ct_read::run)
}
