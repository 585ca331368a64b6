fn main() -> std::process::ExitCode {
    ct_route::unrouted_use()
}
