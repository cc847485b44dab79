//! A Claude Code hook that judges each tool call by what it really does.
//!
//! `stdin -> event -> effects -> engine(policy) -> verdict -> reply`; `docs/architecture.md` has the map.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing, clippy::string_slice)]

pub mod cli;
pub mod client;
pub mod effects;
pub mod engine;
pub mod event;
pub mod failsafe;
pub mod glob;
pub mod host;
pub mod limits;
pub mod path;
pub mod pattern;
pub mod pipeline;
pub mod policy;
pub mod powershell;
pub mod reply;
pub mod secret;
pub mod shell;
pub mod state;
pub mod syntax;
