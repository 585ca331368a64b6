fn main() -> std::process::ExitCode {
    base::main(jsonl_tail::run)
}
