fn main() -> std::process::ExitCode {
    #[cfg(windows)]
    hookguard::host::windows::keep_streams_from_children();
    hookguard::cli::main()
}
