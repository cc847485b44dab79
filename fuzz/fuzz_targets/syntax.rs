//! The bash and PowerShell parsers.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let errors = [hookguard::syntax::bash::parse(text).err(), hookguard::syntax::powershell::parse(text).err()];
    assert!(errors.iter().flatten().all(|error| error.offset <= text.len()));
});
