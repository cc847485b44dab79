//! The code that an entry can name, where data cannot say what a program does.

use schemars::JsonSchema;
use serde::Deserialize;

/// A language whose inline programs are followed.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Shell,
    PowerShell,
    Python,
    JavaScript,
    Perl,
    Ruby,
    Php,
    Awk,
}

/// A function in `analysis/handlers/`, named for the program whose ways it knows.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Handler {
    // Files
    Cp,
    Mv,
    Install,
    Ln,
    Dd,
    Rsync,
    Scp,
    ContainerCp,
    BucketCp,
    BucketMv,
    Robocopy,
    Tar,
    Zip,
    Unzip,
    Find,
    Fd,
    Ls,
    Rm,
    Mkdir,
    Mktemp,
    // Text
    Cat,
    Tee,
    Echo,
    Printf,
    Base64,
    Decoder,
    Grep,
    Sed,
    Awk,
    Cut,
    Jq,
    Patch,
    // Output that can be known
    Pwd,
    Which,
    Whoami,
    Test,
    Dirname,
    Basename,
    Realpath,
    Readlink,
    // The network
    Curl,
    Wget,
    Httpie,
    Socat,
    SshKeygen,
    // Running commands
    Xargs,
    Parallel,
    OperandsAreCode,
    InputIsCode,
    TmuxSendKeys,
    Pwsh,
    Cmd,
    // git
    Git,
    GitApply,
    GitCheckout,
    GitClean,
    GitConfig,
    GitDiscard,
    GitFetch,
    GitGrep,
    GitLog,
    GitLsFiles,
    GitPush,
    GitRestore,
    GitRevParse,
    GitRm,
    GitShow,
    GitSwitch,
    GitWorktreeRemove,
    // Cmdlets
    SetContent,
    AddContent,
    TeeObject,
    NewItem,
    NewFolder,
    RenameItem,
    GetChildItem,
    GetItem,
    JoinPath,
    WriteOutput,
    WriteHost,
    ForEachObject,
    InvokeExpression,
    StartProcess,
}
