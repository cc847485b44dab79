//! Shells and interpreters, and the builtins whose options matter.

use crate::analysis::analyzer::{Analyzer, Followed};
use crate::analysis::powershell;
use crate::analysis::programs::Call;
use crate::analysis::programs::code::Language;
use crate::analysis::programs::row::*;

pub const ROWS: &[Row] = &[
    row("python python2 python2.* python3 python3.* pypy pypy3 py ipython", "script")
        .options("-c=code -m=module -W= -X= -V|--version,-h|--help:dry")
        .interprets(Language::Python),
    row("bash sh zsh dash ksh ash mksh fish", "script").is(CONTAINED)
        .options("-c:inline -o,-O= --rcfile|--init-file=load -n:dry -s -e --version,--help:dry")
        .interprets(Language::Shell),
    row("node nodejs tsx ts-node", "script")
        .options("-e|--eval|-pe=code -p|--print:inline -r|--require,--import,--loader= --env-file=load --input-type= -c|--check,-v|--version:dry")
        .interprets(Language::JavaScript),
    row("deno", "").with(&[row("eval", "code").interprets(Language::JavaScript), row("run", "script").interprets(Language::JavaScript)]),
    row("perl", "script").options("-e|-E=code -i=?inplace -n,-p,-a:lines -I= -M,-m,-F,-x,-C=? -c,-v:dry").interprets(Language::Perl),
    row("ruby", "script").options("-e=code -i=?inplace -n,-p:lines -I,-r,-E= -C=dir -F=? -c,--version:dry").interprets(Language::Ruby),
    row("php", "script").options("-r=code -d,-c,-S,-t= -l,-v:dry").interprets(Language::Php),
    row("pwsh powershell", "").is(WHOLE_WORDS).then(|this, call| foreign(this, call, powershell::launch)),
    row("cmd", "").then(|this, call| foreign(this, call, powershell::cmd)),
    row("read", "").options("-a= -d= -n= -N= -p= -t= -u= -i="),
    row("mapfile readarray", "").options("-d= -n= -O= -s= -u= -C= -c="),
    row("exec", "script").options("-a="),
    row("command builtin noglob nocorrect source . trap", "script"),
];

/// Hands a Windows shell's command line to the module that reads it.
fn foreign(this: &mut Analyzer, call: &mut Call, follow: powershell::Launcher) -> Followed<()> {
    let output = follow(this, call.command, call.arguments.rest(), &call.env)?;
    call.prints(output);
    Ok(())
}
