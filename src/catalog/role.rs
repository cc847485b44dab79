//! What an option or operand means to a program.

use schemars::JsonSchema;
use serde::Deserialize;

/// What an option, its value or an operand is for.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// Nothing that is followed. An option with this role is not known to be harmless.
    #[default]
    Other,
    /// An option that makes the program read, write, run and contact nothing more.
    Harmless,
    /// A harmless option before a subcommand, which an allow rule may overlook.
    Neutral,
    /// An option that makes the program do more than its entry says.
    Impure,
    /// An option that changes what the program means, as a configuration file does.
    Alters,
    /// With this option, nothing is done, as with `--help`.
    Dry,

    /// With this option, paths are whole folders.
    Recursive,
    /// What is read is not shown.
    Quiet,
    /// Files that are read are changed.
    InPlace,
    /// Files that would be changed are only read.
    Keep,
    /// A search includes hidden files.
    Hidden,
    /// A search includes what git ignores.
    Ignored,
    /// Encoded text is turned back.
    Decode,
    /// Uncommitted changes are thrown away.
    Discard,
    /// The first operand is code.
    Inline,
    /// The code comes from standard input, whatever the operands.
    Stdin,
    /// A shell stops at the first command that fails.
    Errexit,
    /// The operands are files that the code is run over.
    Lines,
    /// With no command, a shell reads standard input.
    Login,
    /// A file's new mode or owner. The operand is absent when an option gives it.
    Mode,

    /// A pattern or script. The operand is absent when an option gives it.
    Pattern,
    /// A file that gives the pattern.
    Rules,
    /// The directory to work in.
    Dir,
    /// A path whose name or metadata is read.
    Look,
    /// A file whose contents may be shown or sent.
    Read,
    /// A file that is read but not shown.
    Load,
    /// Text, or `@file` to read.
    Data,
    /// A file that takes the output.
    Write,
    /// A file that is replaced.
    Overwrite,
    /// A file that is made if it is not there.
    Create,
    /// A folder that gets new files.
    Fill,
    /// A file that is changed in place.
    Edit,
    /// A path that is deleted.
    Remove,
    /// A folder that is deleted with its contents.
    Erase,
    /// A path whose mode or owner changes.
    Permissions,
    /// A glob that narrows a folder's contents; `!` negates.
    Include,
    /// A glob of contents to leave out.
    Exclude,

    /// A URL or host to contact.
    Url,
    /// A file with a URL on each line.
    Urls,
    /// A URL or host, unless it is a git remote's name or a local path.
    Remote,
    /// A URL if it has a scheme, and else a package's name.
    Package,

    /// With the words after it, a command to run.
    Command,
    /// The same, but only after `--`.
    Dashed,
    /// A command line to split into words.
    Words,
    /// Shell code. An operand is joined with the words after it.
    Shell,
    /// Code in the program's own language.
    Code,
    /// A file of such code, before its arguments.
    Script,
    /// An operand that ends the options: the words after it are operands too.
    Rest,
    /// `NAME=value` for the command that it runs.
    Env,
    /// `SOURCE:TARGET`, a folder that a container sees.
    Mount,
    /// The directory to work in, in a container.
    Workdir,
    /// A git branch to create and switch to.
    Branch,
    /// `name=value`, a setting of the program's, which its handler follows.
    Setting,
}

impl Role {
    /// Whether the role is that of a value, so that an option with it must take one.
    pub(super) fn needs_value(self) -> bool {
        self >= Self::Pattern
    }

    pub(super) fn fits_operand(self) -> bool {
        self.needs_value() || matches!(self, Self::Other | Self::Mode | Self::Impure)
    }

    /// Whether an option with this role does no more than the effects that the role gives it.
    pub fn is_understood(self) -> bool {
        !matches!(self, Self::Other | Self::Impure | Self::Alters | Self::Setting | Self::Dry)
    }

    /// Whether the words after an operand with this role are no longer the program's options.
    pub fn ends_options(self) -> bool {
        matches!(self, Self::Command | Self::Shell | Self::Script | Self::Rest)
    }
}
