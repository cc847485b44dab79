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
mod condition;
mod document;
pub mod engine;
pub mod evidence;
pub mod failsafe;
mod glob;
pub mod host;
mod limits;
pub mod model;
pub mod path;
mod pattern;
pub mod pipeline;
pub mod policy;
mod problem;
mod regexp;
mod secret;
mod state;
#[doc(hidden)]
pub mod stored;
pub mod syntax;
mod targets;
mod tasks;
mod undo;
mod work;
mod yaml;
