fn main() -> std::process::ExitCode {
    windows::as_helper().unwrap_or_else(ct_route::prefix)
}
