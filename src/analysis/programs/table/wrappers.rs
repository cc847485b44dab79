//! Programs that run another command on this machine.

use crate::analysis::programs::row::*;
use crate::analysis::programs::wrappers;

pub const ROWS: &[Row] = &[
    row("xargs", "script").is(CONTAINED)
        .options(
            "-I= -J= -i|--replace=? -n|--max-args= -L|--max-lines= -P|--max-procs= -d|--delimiter= -0|--null -a|--arg-file=read \
             -s|--max-chars= -E= -R= -S= -e,-l=?",
        )
        .then(wrappers::xargs),
    row("env", "command").options("-u|--unset=alters -C|--chdir=dir -S|--split-string=words -P=alters -a|--argv0= -i|--ignore-environment").is(TRANSPARENT),
    row("timeout", "text command").options("-s|--signal= -k|--kill-after=").is(TRANSPARENT),
    row("time", "command").options("-f|--format= -o|--output=overwrite").is(TRANSPARENT),
    row("nice", "command").options("-n|--adjustment=").is(TRANSPARENT),
    row("stdbuf", "command").options("-i|--input= -o|--output= -e|--error=").is(TRANSPARENT),
    row("nohup", "command").is(TRANSPARENT),
    row("sudo doas pkexec run0", "command").is(CONTAINED).options(
        "-u|--user= -g|--group= -h|--host= -p|--prompt= -C|--close-from= -D|--chdir=dir -R|--chroot= -r|--role= -t|--type= \
         -T|--command-timeout= -U|--other-user= -s|--shell,-i|--login:login --preserve-env=? -l|--list,-v|--validate:dry",
    ),
    row("su runuser sg", "dashed").options("-c|--command=shell -s|--shell= -u|--user= -g|--group="),
    row("setsid unbuffer chronic busybox toybox fakeroot eatmydata torsocks proxychains proxychains4 cross-env dbus-run-session winpty shx", "command"),
    row("ionice", "command").options("-c|--class= -n|--classdata="),
    row("chrt taskset chroot faketime gosu setuidgid", "text command").options("--userspec= --groups="),
    row("flock", "text command").options("-w|--timeout= -E|--conflict-exit-code= -c|--command=shell"),
    row("caffeinate", "command").options("-t= -w="),
    row("arch", "command").options("-arch=").is(WHOLE_WORDS),
    row("strace ltrace", "command").options("-o|--output=overwrite -e= -p= -s= -u= -E=env -P,-a,-I,-O,-S,-U,-X,-b="),
    row("valgrind firejail prlimit", "command"),
    row("systemd-run", "command").options("-p|--property= -u|--unit= -E|--setenv=env"),
    row("unshare", "command").options("-w|--wd=dir -R|--root= -S|--setuid= -G|--setgid="),
    row("nsenter", "command").options("-t|--target= -S= -G="),
    row("xvfb-run", "command").options("-n|--server-num= -s|--server-args= -e|--error-file= -f|--auth-file="),
    row("sshpass", "command").options("-p= -f=load -d= -P="),
    row("script", "text command").options("-c|--command=shell"),
    row("watch", "shell").options("-n|--interval= -d|--differences=? -q|--equexit="),
    row("watchexec", "shell").options("-e|--exts= -w|--watch= -i|--ignore= -f|--filter= -d|--debounce="),
    row("nodemon", "").options("-x|--exec=shell -w|--watch= -e|--ext= -i|--ignore= -d|--delay="),
    row("entr", "command"),
    row("parallel", "script")
        .options("-j|--jobs|-P= -I= -n|--max-args= -N= -a|--arg-file=read -S|--sshlogin= --delay= --timeout= --halt= --joblog=overwrite --colsep= --dry-run:dry")
        .then(wrappers::parallel),
    row("hyperfine", "")
        .options("-w|--warmup= -r|--runs= -m|--min-runs= -p|--prepare=shell -s|--setup=shell -c|--cleanup=shell -n|--command-name= --export-json,--export-markdown=overwrite")
        .then(wrappers::each_is_code),
    row("concurrently", "").options("-n|--names= -c|--prefix-colors= -p|--prefix= -s|--success=").then(wrappers::each_is_code),
    row("at batch", "").options("-f=read").then(wrappers::input_is_code),
    row("tmux", "").options("-L= -S= -f=").with(&[
        row("new-session new new-window neww split-window splitw run-shell", "shell").options("-s= -n= -t= -c=dir -x= -y= -e=env -l= -F="),
        row("send-keys|send", "").options("-t=").then(wrappers::send_keys),
    ]),
    row("screen", "command").options("-S= -X= -p= -c="),
    row("wsl", "shell").options("-d|--distribution= -u|--user= --cd=dir -e|--exec -l|--list,--status,--version,--shutdown:dry"),
    row("rtk", "").is(IMPLICIT).with(&[row("proxy err test summary", "command").is(RUNNER), row("read", "read*").options("-l|--level=")]),
];
