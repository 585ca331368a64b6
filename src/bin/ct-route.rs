fn main() -> std::process::ExitCode {
    ct_route::prefix()
}
