//! Plain types that the other modules share. Nothing here knows how a call is followed or judged.

mod command;
mod effect;
mod effects;
mod filter;
mod origin;
mod text;
mod value;

pub use command::{Arguments, Command, CommandKind, Dialect, Flag, Link, Subcommand};
pub use effect::{Access, Action, Effect, Extent, GitStatus, How, Switch, Target};
pub use effects::Effects;
pub use filter::{Filter, Found};
pub use origin::{FileLine, Origin};
pub use text::Text;
pub use value::{Flow, Marks, Value};
