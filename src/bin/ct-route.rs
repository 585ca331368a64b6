fn main() -> std::process::ExitCode {
    term::as_helper().unwrap_or_else(ct_route::prefix)
}
