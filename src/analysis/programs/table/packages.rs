//! Package managers, build tools, and the runners that start a command in a project's environment.

use crate::analysis::programs::code::Language;
use crate::analysis::programs::row::*;

const NPX: &str = "-p|--package= -c|--call=shell -y|--yes --no-install --registry= --cache= -w|--workspace= --bun";
const PUBLISH: &str = "--dry-run --tag= --access= --otp=";
const UV_RUN: &str = "--with= --with-editable= --with-requirements= --from= -p|--python= --project= --directory=dir --package= --extra= \
    --group= --only-group= --env-file=load --index= --index-url= --spec= -m|--module";

/// Subcommands that share a name with a program, or that are not to be taken for one.
const NODE_SUBCOMMANDS: &[Row] = &[
    row("install|i|in|add", "package*"),
    row("uninstall|remove|rm|un|r", ""),
    row("publish|pu|pub|publ|publi|publis", "").options(PUBLISH),
    row("exec|x dlx", "command").options(NPX).is(RUNNER),
    row("run|run-script", ""),
    row("test|t", ""),
    row("npm", "").with(&[row("publish", "").options(PUBLISH)]),
    row("workspace", "text command").is(RUNNER),
    row("link|ln", ""),
    row("list|ls", ""),
    row("ci", ""),
    row("unlink", ""),
    row("patch", ""),
    row("env", ""),
    row("view", ""),
];

pub const ROWS: &[Row] = &[
    row("go", "").options("-C=dir").is(WHOLE_WORDS).with(&[row("build", "").options("-o=overwrite"), row("test", "").options("-run= -o=overwrite")]),
    row("cargo", "").options("--config=alters -Z= --color= -C=dir --manifest-path= -q|--quiet -v|--verbose --locked --offline --frozen").is(GLOBAL).with(&[
        row("test|t", ""),
        row("build|b", ""),
        row("run|r", ""),
        row("check|c", ""),
        row("publish", "").options("-n|--dry-run --registry= --token= -p|--package="),
    ]),
    row("npm", "")
        .options(
            "--registry= -C|--prefix=dir -w|--workspace= --tag= --access= --otp= --userconfig=load --cache= --loglevel= --scope= \
             -g|--global -s|--silent -q|--quiet --json --workspaces --dry-run -f|--force",
        )
        .is(GLOBAL | BOOLEANS)
        .with(NODE_SUBCOMMANDS),
    row("pnpm yarn", "")
        .options("-F|--filter= -C|--dir|--cwd=dir --registry= --reporter= --loglevel= -r|--recursive -w|--workspace-root -s|--silent -g|--global --dry-run")
        .is(GLOBAL | BOOLEANS | IMPLICIT)
        .with(NODE_SUBCOMMANDS),
    row("bun", "").options("-e|--eval,-p|--print=code --cwd=dir -F|--filter= --bun").is(IMPLICIT).interprets(Language::JavaScript).with(NODE_SUBCOMMANDS),
    row("npx pnpx bunx", "command").options(NPX).is(RUNNER),
    row("corepack", "command").is(RUNNER),
    row("uv", "").options("--directory=dir --project= --cache-dir= --config-file=load -q|--quiet").is(GLOBAL).with(&[
        row("run", "command").options(UV_RUN).is(RUNNER),
        row("tool", "").with(&[row("run", "command").options(UV_RUN).is(RUNNER)]),
    ]),
    row("uvx", "command").options(UV_RUN).is(RUNNER),
    row("pip pip3", "").options("--proxy= --cache-dir= --python= --log=create -q|--quiet").is(GLOBAL).with(&[row("install download", "package*").options("-r|--requirement=load -i|--index-url,--extra-index-url=package")]),
    row("poetry pipenv pdm hatch rye pipx pixi devbox", "")
        .options("-C|--directory=dir -P|--project=")
        .with(&[row("run", "command").options("-e|--environment= --spec= --python= --manifest-path=").is(RUNNER)]),
    row("conda mamba micromamba", "").with(&[row("run", "command").options("-n|--name= -p|--prefix= --cwd=dir").is(RUNNER)]),
    row("bundle rbenv pyenv nodenv asdf composer stack cabal opam fnm", "").with(&[row("exec", "command").options("--using=").is(RUNNER)]),
    row("mise rtx", "").options("-C|--cd=dir -E|--env=").is(GLOBAL).with(&[row("exec|x", "dashed").options("-c|--command=shell -j|--jobs=").is(RUNNER)]),
    row("nvm", "").options("--silent --lts=?").with(&[row("exec", "text command").is(RUNNER)]),
    row("volta", "").with(&[row("run", "command").options("--node= --npm= --yarn=").is(RUNNER)]),
    row("rustup", "").with(&[row("run", "text command").is(RUNNER)]),
    row("direnv", "").with(&[row("exec", "text command").is(RUNNER)]),
    row("nix-shell", "").options("--run|--command=shell -p|--packages -A="),
    row("nix", "").with(&[row("develop shell", "text*").options("-c|--command=module").is(RUNNER).interprets(Language::Shell)]),
    row("dotenv env-cmd", "command").options("-e|-f|--file=load -v=env -c=?").is(RUNNER),
    row("op doppler infisical dotenvx", "").with(&[row("run", "command").options("--env-file|-f=load -p|--project= -c|--config= --env= --command=shell").is(RUNNER)]),
    row("aws-vault", "").with(&[row("exec", "dashed").is(RUNNER)]),
    row("cc gcc g++ clang clang++ rustc", "load*").options("-o=overwrite -I,-L,-D,-l,-x,-C,--edition,--target="),
    row("make", "").options("-C|--directory=dir -f|--file=load -j|--jobs=? -n|--dry-run|--just-print"),
];
