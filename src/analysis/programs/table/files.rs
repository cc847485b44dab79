//! Programs that list, make, move and remove files.

use crate::analysis::programs::row::*;
use crate::analysis::programs::{archive, find, output, transfer};

const COPY: &str = "-r|-R|--recursive:recursive -a|--archive:recursive -t|--target-directory= -T|--no-target-directory \
    -n|--no-clobber -f|--force -S|--suffix= -b,--backup=?impure --parents:impure --help,--version:dry";

pub const ROWS: &[Row] = &[
    row("ls dir eza exa lsd", "look*").options("-I|--ignore= -w|--width= -T|--tabsize= --color=? -d|--directory").is(PURE | HERE).then(output::ls),
    row("find", "").options("-name,-iname,-path,-ipath,-regex,-printf=").is(PURE | WHOLE_WORDS).then(find::find),
    row("rm", "remove*").is(CONTAINED).options("-r|-R|--recursive:recursive -f|--force -d|--dir -v|--verbose --help,--version:dry").then(output::rm),
    row("mkdir", "create*").is(CONTAINED).options("-m|--mode= -p|--parents").then(output::mkdir),
    row("mv", "").is(CONTAINED).options(COPY).then(transfer::copy),
    row("cp", "").is(CONTAINED).options(COPY).then(transfer::copy),
    row("ditto", "").is(RECURSIVE).then(transfer::copy),
    row("install", "")
        .options("-t|--target-directory= -T|--no-target-directory -m|--mode= -o|--owner= -g|--group= -S|--suffix= -d|--directory")
        .then(transfer::copy),
    row("ln", "").is(CONTAINED)
        .options("-s|--symbolic -f|--force -r|--relative -t|--target-directory= -T|-n|--no-target-directory|--no-dereference -S= -b,--backup=?impure")
        .then(transfer::link),
    row("rename", "pattern edit*").options("-n|--no-act|--nono:dry -e=pattern"),
    row("touch mkfifo", "create*").is(CONTAINED).options("-d|--date= -t= -r|--reference=look -m"),
    row("chmod", "pattern permissions*").is(CONTAINED).options("-R|--recursive:recursive --reference=rules -r,-w,-x=?"),
    row("chown chgrp chattr", "pattern permissions*").is(CONTAINED).options("-R|--recursive:recursive --reference=rules --from="),
    row("setfacl", "permissions*").options("-R|--recursive:recursive -m|--modify= -x|--remove="),
    row("rmdir unlink", "remove*").is(CONTAINED),
    row("rimraf del-cli trash trash-put", "erase*"),
    row("shred srm", "remove*").is(CONTAINED).options("-n|--iterations= -s|--size= -r:recursive --random-source=load"),
    row("truncate", "overwrite*").is(CONTAINED).options("-s|--size= -r|--reference=look"),
    row("fallocate", "create*").options("-l|--length= -o|--offset="),
    row("dd", "").then(transfer::dd),
    row("mkfs* mke2fs mkswap newfs* blkdiscard", "overwrite*").options("-t|--type= -L= -b= -O= -E= -U= -m= -h|--help,-V|--version:dry"),
    row("wipefs", "").options("-a|--all -n|--no-act:dry"),
    row("sgdisk", "").options("-Z|-z|--zap-all|--zap"),
    row("stat", "look*").options("-c|--format= --printf=").is(PURE),
    row("file", "look*").options("-f|--files-from=read -m|--magic-file=read -C|--compile:impure").is(PURE),
    row("du", "look*").options("-d|--max-depth= --exclude= -B= -t= --files0-from=read -X|--exclude-from=load").is(PURE | HERE),
    row("df", "look*").is(PURE),
    row("tree", "look*").options("-L= -I= -P= -o=write -R:impure --fromfile:impure").is(PURE | HERE),
    row("fd fdfind", "")
        .options(
            "-e|--extension= -t|--type= -d|--max-depth= -E|--exclude=exclude -g|--glob -H|--hidden:hidden -I|--no-ignore:ignored \
             -u|--unrestricted:ignored -x|--exec -X|--exec-batch --base-directory=dir --search-path=look -l|--list-details",
        )
        .is(PURE | TIDY)
        .then(find::fd),
    row("test [", "").options("-e,-f,-d,-s,-r,-w,-x,-L,-h=look").is(PURE | WHOLE_WORDS).then(output::test),
    row("pwd", "").is(PURE).then(output::pwd),
    row("which type whereis", "").is(PURE).then(output::which),
    row("dirname basename", "").is(PURE).then(output::path_part),
    row("realpath readlink", "look*").is(PURE).then(output::path_part),
    row("mktemp", "").is(CONTAINED).options("-p= --tmpdir=? -d|--directory --suffix=").then(output::mktemp),
    row("whoami", "").is(PURE).then(output::whoami),
    row("date", "").options("-d|--date= -f|--file=read -r|--reference=look -s|--set=alters -I=?").is(PURE),
    row("ps pgrep lsof netstat ss kill pkill killall printenv hostname uptime free sw_vers wait jobs dig nslookup ping", "").is(CONTAINED),
    row("uname id nproc seq sleep expr", "").is(PURE),
    row("tar bsdtar", "")
        .options(
            "-c|--create -x|--extract|--get -t|--list -r|--append -u|--update -f|--file= -C|--directory= -O|--to-stdout \
             -T|--files-from=load -X|--exclude-from=load --exclude=exclude --exclude-vcs --remove-files -b= --strip-components= \
             --transform= -H,-K,-L,-N,-V= -g=create -F=shell -I|--use-compress-program=shell --to-command=shell",
        )
        .then(archive::tar),
    row("zip", "").options("-r|--recurse-paths:recursive -x|--exclude=exclude -m|--move -P|--password=").then(archive::zip),
    row("unzip", "read").options("-d= -P= -x=").then(archive::unzip),
    row("gzip gunzip bzip2 bunzip2 xz unxz zstd", "edit*").options("-c|--stdout|--to-stdout:keep -k|--keep:keep -t|--test,-l|--list:dry -S,-T= -D=load -o=write"),
    row("rsync", "")
        .options(
            "-r|--recursive:recursive -a|--archive:recursive -n|--dry-run,--list-only:dry -e|--rsh= --exclude=exclude --include= \
             --exclude-from,--include-from,--files-from,--password-file=load -f|--filter= --del|--delete --delete-after \
             --delete-before --delete-during --delete-excluded --remove-source-files --ignore-existing --port= --chmod= --chown= \
             --rsync-path= --bwlimit= --timeout= --backup-dir= --link-dest= --log-file=create -B= -T= -M=",
        )
        .then(transfer::copy),
    row("robocopy", "").then(transfer::robocopy),
    row("scp", "").options("-r:recursive -i,-F=load -P= -o= -J=url -c= -l= -S=").then(transfer::copy),
    row("prettier", "read*").options("-w|--write:inplace -c|--check,-l|--list-different:quiet --config,--ignore-path=load --parser= --log-level="),
    row("gofmt goimports", "read*").is(CONTAINED).options("-w:inplace -l:quiet -cpuprofile=overwrite -r= -local=").is(WHOLE_WORDS),
    row("eslint stylelint", "read*")
        .options("--fix:inplace -c|--config,--ignore-path=load -o|--output-file=overwrite -f|--format= --ext= --ignore-pattern= --rule="),
    row("clang-format", "read*").options("-i:inplace -n|--dry-run:quiet -style|--style=").is(WHOLE_WORDS),
    row("ruff", "").options("--config= --exclude= --select= --ignore=").is(GLOBAL).with(&[
        row("format", "edit*").options("--check,--diff:keep"),
        row("check", "read*").options("--fix:inplace -o|--output-file=overwrite"),
    ]),
    row("sqlfluff", "").options("-d|--dialect= -r|--rules= --config=load").is(GLOBAL).with(&[row("fix format", "edit*"), row("lint", "load*")]),
    row("black rustfmt isort", "edit*").options("--check,--diff:keep -l|--line-length= --config|--edition="),
];
