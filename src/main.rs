fn main() -> std::process::ExitCode {
    hookguard::cli::main()
}
