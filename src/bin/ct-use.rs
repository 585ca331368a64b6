fn main() -> std::process::ExitCode {
    ct_route::ct_use()
}
