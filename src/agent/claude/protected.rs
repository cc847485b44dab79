//! The paths that the client protects by a check of its own.
//!
//! That check takes the place of a hook's `ask`. Under bypassPermissions it then lets the call run unasked, and in auto
//! mode it leaves the call to the classifier. Measured on 2.1.358.

use super::settings::{self, Scope};
use crate::host::Site;
use crate::model::{Access, Effects, Honoured, Request, Stage};
use crate::path;

const NAMES: &str = ".git .vscode .idea .husky .cargo .devcontainer .yarn .mvn .claude .docker .gitconfig \
    .gitmodules .bashrc .bash_profile .bash_login .bash_aliases .bash_logout .zshrc .zprofile .zshenv .zlogin \
    .zlogout .profile .envrc .npmrc .yarnrc .yarnrc.yml .pnp.cjs .pnp.loader.mjs .pnpmfile.cjs bunfig.toml \
    .bunfig.toml .bazelrc .bazelversion .bazeliskrc .pre-commit-config.yaml lefthook.yml lefthook.yaml .lefthook.yml \
    .lefthook.yaml gradle-wrapper.properties maven-wrapper.properties .devcontainer.json .ripgreprc \
    pyrightconfig.json .mcp.json .claude.json";

/// Which decisions would bind on this call.
pub fn honoured(request: &Request, effects: &Effects, site: &Site) -> Honoured {
    let why = "in this permission mode Claude Code would skip the question";
    Honoured { ask_is_lost: drops_ask(request, effects, site).then_some(why), defer_is_lost: is_attended(site) }
}

fn is_attended(site: &Site) -> bool {
    match site.host.variable("CLAUDE_CODE_SESSION_ATTENDED") {
        Some(value) => value != "0",
        None => site.host.variable("CLAUDE_CODE_ENTRYPOINT").as_deref() == Some("cli"),
    }
}

/// Whether the client would run this call without the question that a hook asks for.
fn drops_ask(request: &Request, effects: &Effects, site: &Site) -> bool {
    if !request.is_at(Stage::BeforeCall)
        || !matches!(request.permission_mode.as_deref(), Some("bypassPermissions" | "auto"))
    {
        return false;
    }
    let files = [Scope::User, Scope::Project, Scope::Local, Scope::Managed]
        .map(|scope| site.real(&settings::file_of(scope, site)));
    let is_protected = |path: &String| {
        let lower = path.to_lowercase().replace("/.claude/worktrees/", "/");
        path::names(&lower).any(|name| NAMES.split_ascii_whitespace().any(|known| known == name))
            || format!("{lower}/").contains("/.config/git/")
            || path::below(&site.config_directory(), path).is_some()
            || files.contains(path)
    };
    let targets = effects.list.iter().filter_map(|effect| effect.target());
    targets
        .filter(|target| matches!(target.access, Access::Write | Access::Delete) && !target.remote)
        .any(|target| target.paths.iter().any(is_protected))
}
