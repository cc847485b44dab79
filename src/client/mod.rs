//! The client's own files: its settings, the hooks in them, and its transcripts.

pub mod health;
pub mod output;
pub mod protected;
pub mod registration;
pub mod settings;
pub mod transcript;
pub mod traps;
