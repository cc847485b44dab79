//! git.

use crate::analysis::programs::row::*;
use crate::analysis::programs::{git, git_settings, output, text, transfer};

const HISTORY: &str = "-p|-u|--patch -n|--max-count= --format=? --pretty=? -S= -G= -L=alters -U|--unified=? --author= --grep= --since= \
    --until= --output=overwrite -O= --no-index --ext-diff,--textconv,--filters:impure --contents=read --stat=?quiet \
    --name-only,--name-status,--numstat,--shortstat,--quiet:quiet";

const SUBCOMMANDS: &[Row] = &[
    row("status ls-tree rev-list describe shortlog merge-base show-ref for-each-ref name-rev check-ignore count-objects", "look*")
        .options("--format= -n= --output=overwrite -X|--exclude-from=load")
        .is(PURE | HERE),
    row("ls-files", "look*").options("-z -i|--ignored -o|--others -x|--exclude= -X|--exclude-from=load --format=").is(PURE | HERE).then(git::list_files),
    row("log", "").options(HISTORY).is(PURE).then(git::history),
    row("diff", "").options(HISTORY).is(PURE).then(git::history),
    row("show", "").options(HISTORY).is(PURE).then(git::history),
    row("blame|annotate", "").options("-L= --contents=read -S=load --ignore-revs-file=load --output=overwrite").is(PURE).then(git::history),
    row("cat-file", "").options("-e,-t,-s:quiet --textconv,--filters:impure").is(PURE).then(git::history),
    row("add|stage", "").is(CONTAINED).options("-A|--all -u|--update -f|--force -n|--dry-run:dry -p|--patch"),
    row("commit", "").options(
        "-m|--message= -F|--file=load -C|--reuse-message= -c|--reedit-message= --author= --date= --fixup= --squash= -t|--template=load \
         --trailer= -n|--no-verify -a|--all --amend -S|--gpg-sign=? -u=? --dry-run:dry",
    ),
    row("push|send-pack", "remote").is(CONTAINED).options(
        "-f|--force --force-with-lease=? --force-if-includes -n|--dry-run:dry -d|--delete --mirror --prune --all --tags \
         -u|--set-upstream -o|--push-option= --repo=remote --receive-pack|--exec= --no-verify --follow-tags",
    ).then(git::push),
    row("fetch ls-remote", "remote")
        .options("--depth= --upload-pack=shell -j|--jobs= -f|--force -p|--prune --refmap=alters --stdin,-P|--prune-tags:impure")
        .is(CONTAINED)
        .then(git::fetch),
    row("pull", "remote").options("--depth= --upload-pack=shell -j|--jobs= -s|--strategy= -X= -f|--force -p|--prune"),
    row("clone", "remote create").options("-b|--branch= --depth= -o|--origin= -c|--config= --reference= -u|--upload-pack=shell --filter= -j="),
    row("checkout", "")
        .options("-b,-B,--orphan=branch -f|--force:discard --ours --theirs -p|--patch --conflict= --pathspec-from-file=load -t|--track=?")
        .then(git::checkout),
    row("switch", "").options("-c|--create,-C|--force-create,--orphan=branch -f|--force|--discard-changes:discard -t|--track=?").then(git::switch),
    row("restore", "").options("-s|--source= -S|--staged -W|--worktree -p|--patch --pathspec-from-file=load").then(git::restore),
    row("reset", "").options("--hard:discard --soft --mixed --merge --keep -q|--quiet --help:dry").then(git::forced),
    row("read-tree", "").options("-u:discard --reset").then(git::forced),
    row("checkout-index", "").options("-f|--force:discard").then(git::forced),
    row("clean", "").options("-n|--dry-run:dry -f|--force -d -x -X -e|--exclude=exclude -i|--interactive -h|--help:dry").then(git::clean),
    row("rm", "").options("-r:recursive -f|--force --cached:dry -n|--dry-run:dry").then(git::rm),
    row("mv", "").options("-n|--dry-run:dry -f|--force").then(transfer::copy),
    row("grep", "")
        .options(
            "-e= -f=rules -A= -B= -C= -m= -l|--name-only,-L,-c|--count,-q|--quiet:quiet -O|--open-files-in-pager=?impure \
             --textconv:impure --no-index --no-exclude-standard",
        )
        .is(PURE)
        .then(git::grep),
    row("rev-parse", "").is(PURE).then(output::git_rev_parse),
    row("branch", "")
        .options(
            "-d|--delete:impure -D:impure -m|--move:impure -M:impure -c|--copy,-C:impure -f|--force:impure -u|--set-upstream-to=alters \
             --unset-upstream,--edit-description:impure --contains,--no-contains,--merged,--no-merged,--points-at,--sort,--format= -l|--list",
        )
        .is(PURE),
    row("tag", "").options("-m|--message=alters -F|--file=load -d|--delete:impure -f|--force:impure -u=alters -l|--list --sort,--format,--contains,--points-at=").is(PURE),
    row("merge cherry-pick revert", "").options("-m|--message= -F|--file=load -s|--strategy= -X|--strategy-option= --no-verify --abort"),
    row("rebase", "").options("-x|--exec=shell --onto= -s|--strategy= -X|--strategy-option= -i|--interactive --root --abort"),
    row("apply am", "read*").options("-p= --check,--stat,--numstat:dry --directory=").then(text::patch),
    row("stash", "").options("-m|--message=").with(&[
        row("push save", "").options("-m|--message="),
        row("list", "").options("--output=overwrite").is(PURE),
        row("show", "").options("--output=overwrite").is(CONTAINED),
        row("pop apply drop clear", ""),
    ]),
    row("remote", "").is(PURE).with(&[row("get-url", "").is(PURE), row("remove|rm", "")]),
    row("worktree", "").with(&[
        row("list", "").is(PURE),
        row("add", "create").options("-b,-B="),
        row("remove", "").options("-f|--force").then(git::remove_worktree),
    ]),
    row("reflog", "").is(CONTAINED).with(&[row("show", "").is(CONTAINED), row("expire", "").options("-n|--dry-run --expire=? --expire-unreachable=? --all"), row("delete", ""), row("drop", "")]),
    row("gc", "").options("--prune=?"),
    row("prune", "").options("-n|--dry-run --expire="),
    row("update-ref", "").options("-d -m="),
    row("config", "").is(CONTAINED).options("-f|--file=load").then(git_settings::config),
    row("filter-branch", "").options("--tree-filter,--index-filter,--env-filter,--msg-filter,--commit-filter,--subdirectory-filter= -f|--force"),
    row("filter-repo", "").options("--analyze --dry-run"),
    row("archive", "").options("-o|--output=write --format= --prefix="),
    row("format-patch", "").options("-o|--output-directory=fill"),
    row("submodule", "").with(&[row("foreach", "shell").options("--recursive")]),
    row("bisect", "").with(&[row("run", "command")]),
];

pub const ROWS: &[Row] = &[row("git", "")
    .options(
        "-C=dir --work-tree=dir -c=gitconfig --git-dir=alters --config-env=alters --namespace=alters --exec-path=?impure \
         -P|--no-pager:neutral --no-optional-locks:neutral -p|--paginate --bare --no-replace-objects --literal-pathspecs -h|--help:dry",
    )
    .with(SUBCOMMANDS)];
