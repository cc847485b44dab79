//! What programs do where their entries cannot say. An entry names a [`Handler`], which runs after the roles.

mod archive;
mod cmdlets;
mod find;
mod git;
mod git_settings;
pub mod inline;
mod network;
mod output;
mod runners;
mod search;
mod text;
mod transfer;

pub use output::{absence, formatted, located};

use super::error::Followed;
use super::powershell;
use super::programs::Call;
use super::recorder::Recorder;
use crate::catalog::Handler;

/// The function behind a handler's name.
pub fn function(handler: Handler) -> fn(&mut Recorder, &mut Call) -> Followed<()> {
    match handler {
        Handler::Cp => transfer::cp,
        Handler::Mv => transfer::mv,
        Handler::Install => transfer::install,
        Handler::Ln => transfer::ln,
        Handler::Dd => transfer::dd,
        Handler::Rsync => transfer::rsync,
        Handler::Scp => transfer::scp,
        Handler::ContainerCp => transfer::container_cp,
        Handler::BucketCp => transfer::bucket_cp,
        Handler::BucketMv => transfer::bucket_mv,
        Handler::Robocopy => transfer::robocopy,
        Handler::Tar => archive::tar,
        Handler::Zip => archive::zip,
        Handler::Unzip => archive::unzip,
        Handler::Find => find::find,
        Handler::Fd => find::fd,
        Handler::Ls => output::ls,
        Handler::Rm => output::rm,
        Handler::Mkdir => output::mkdir,
        Handler::Mktemp => output::mktemp,
        Handler::Cat => output::cat,
        Handler::Tee => output::tee,
        Handler::Echo => output::echo,
        Handler::Printf => output::printf,
        Handler::Base64 => output::base64,
        Handler::Decoder => output::decoder,
        Handler::Pwd => output::pwd,
        Handler::Which => output::which,
        Handler::Whoami => output::whoami,
        Handler::Test => output::test,
        Handler::Dirname => output::dirname,
        Handler::Basename => output::basename,
        Handler::Realpath => output::realpath,
        Handler::Readlink => output::readlink,
        Handler::GitRevParse => output::git_rev_parse,
        Handler::Grep => search::search,
        Handler::Sed => text::sed,
        Handler::Awk => text::awk,
        Handler::Cut => text::cut,
        Handler::Jq => text::jq,
        Handler::Patch => text::patch,
        Handler::GitApply => text::git_apply,
        Handler::Curl => network::curl,
        Handler::Wget => network::wget,
        Handler::Httpie => network::httpie,
        Handler::Socat => network::socat,
        Handler::SshKeygen => network::ssh_keygen,
        Handler::Xargs => runners::xargs,
        Handler::Parallel => runners::parallel,
        Handler::OperandsAreCode => runners::each_is_code,
        Handler::InputIsCode => runners::input_is_code,
        Handler::TmuxSendKeys => runners::send_keys,
        Handler::Pwsh => powershell::launch,
        Handler::Cmd => powershell::cmd,
        Handler::Git => git_settings::follow,
        Handler::GitConfig => git_settings::config,
        Handler::GitDiscard => git::forced,
        Handler::GitLog => git::history,
        Handler::GitShow => git::history,
        Handler::GitLsFiles => git::list_files,
        Handler::GitWorktreeRemove => git::remove_worktree,
        Handler::GitCheckout => git::checkout,
        Handler::GitClean => git::clean,
        Handler::GitFetch => git::fetch,
        Handler::GitGrep => git::grep,
        Handler::GitPush => git::push,
        Handler::GitRestore => git::restore,
        Handler::GitRm => git::rm,
        Handler::GitSwitch => git::switch,
        Handler::SetContent => cmdlets::set_content,
        Handler::AddContent => cmdlets::add_content,
        Handler::TeeObject => cmdlets::tee_object,
        Handler::NewItem => cmdlets::new_item,
        Handler::NewFolder => cmdlets::new_folder,
        Handler::JoinPath => cmdlets::join_path,
        Handler::WriteOutput => cmdlets::write_output,
        Handler::WriteHost => cmdlets::write_host,
        Handler::InvokeExpression => cmdlets::invoke_expression,
        Handler::StartProcess => cmdlets::start_process,
        Handler::RenameItem => cmdlets::rename,
        Handler::GetChildItem => cmdlets::child_items,
        Handler::GetItem => cmdlets::same_paths,
        Handler::ForEachObject => cmdlets::for_each,
    }
}
