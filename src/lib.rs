//! A Claude Code hook that judges each tool call by what it really does.
//!
//! `agent -> request -> analysis -> effects -> engine -> plan -> answer -> agent`
//!
//! `docs/architecture.md` has the map.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing, clippy::string_slice)]

pub mod agent;
pub mod analysis;
pub mod catalog;
pub mod cli;
pub mod condition;
pub mod document;
pub mod engine;
pub mod evidence;
pub mod failsafe;
pub mod glob;
pub mod host;
pub mod limits;
pub mod model;
pub mod path;
pub mod pattern;
pub mod pipeline;
pub mod policy;
pub mod problem;
pub mod regexp;
pub mod secret;
pub mod state;
pub mod syntax;
pub mod targets;
pub mod tasks;
mod undo;
mod work;
mod yaml;
