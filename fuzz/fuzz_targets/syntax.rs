//! The bash and PowerShell parsers.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let errors = [hookguard::shell::parse(text).err(), hookguard::powershell::parse(text).err()];
    assert!(errors.iter().flatten().all(|error| error.offset <= text.len()));
});
