//! Programs that show, search and filter text.

use crate::analysis::programs::row::*;
use crate::analysis::programs::{output, search, text};

pub const ROWS: &[Row] = &[
    row("grep egrep fgrep zgrep ugrep", "pattern read*")
        .options(
            "-e|--regexp=pattern -f|--file=rules -r|--recursive,-R|--dereference-recursive:recursive -q|--quiet|--silent:quiet \
             -c|--count:quiet -l|--files-with-matches:quiet -L|--files-without-match:quiet -A|--after-context= \
             -B|--before-context= -C|--context= -m|--max-count= --include=include --exclude=exclude --exclude-dir=exclude \
             --exclude-from=load -d|--directories= -D|--devices= -o|--only-matching -v|--invert-match --label= --binary-files= --color|--colour=? \
             --filter=shell --pager=shell --view=shell --save-config=?impure --config=?impure",
        )
        .is(PURE | SELECTS | SEARCHES | HERE)
        .then(search::search),
    row("head tail", "read*").options("-n|--lines= -c|--bytes= -s|--sleep-interval= --pid=").is(PURE | SELECTS),
    row("sed", "").is(CONTAINED)
        .options("-e|--expression=pattern -f|--file=rules -i|-I|--in-place=?inplace -l|--line-length= -n|--quiet|--silent")
        .is(PURE)
        .then(text::sed),
    row("echo", "").is(PURE).then(output::echo),
    row("cat", "read*").options("-n|-b|--number|--number-nonblank").is(PURE).then(output::cat),
    row("nl", "read*").options("-b= -d= -f= -h= -i= -l= -n= -s= -v= -w=").is(PURE),
    row("jq gojq jaq", "pattern read*")
        .options("-f|--from-file=rules --arg,--argjson== --slurpfile,--rawfile==read --indent= -L= --args --jsonargs")
        .is(PURE)
        .then(text::jq),
    row("yq", "pattern read*").options("-i|--inplace|--in-place:inplace -o|--output-format= -p|--input-format= -I|--indent="),
    row("wc", "read*").options("--files0-from=read").is(PURE | SUMMARY),
    row("sort", "read*")
        .options("-o|--output=write -k|--key= -t|--field-separator= -T|--temporary-directory=create -S|--buffer-size= --compress-program=shell --files0-from=read")
        .is(PURE | SELECTS),
    row("uniq", "read write").options("-f|--skip-fields= -s|--skip-chars= -w|--check-chars=").is(PURE | SELECTS),
    row("cut", "read*").options("-d|--delimiter= -f|--fields= -c|--characters= -b|--bytes= --output-delimiter= --complement").is(PURE).then(text::cut),
    row("tr", "").is(PURE | SELECTS),
    row("awk gawk mawk nawk", "")
        .options("-F|--field-separator= -v|--assign= -f|--file=rules -e|--source=pattern -i|--include=alters -l|--load=alters -E|--exec=rules -o,-p,-d,-D=?impure")
        .is(PURE)
        .then(text::awk),
    row("rg ag", "pattern read*")
        .options(
            "-e|--regexp=pattern -f|--file=rules -g|--glob,--iglob=include -q|--quiet:quiet -c|--count,--count-matches:quiet \
             -l|--files-with-matches:quiet --files-without-match:quiet --files:quiet -A|--after-context= -B|--before-context= \
             -C|--context= -m|--max-count= -t|--type= -T|--type-not= --type-add= -r|--replace= -j|--threads= -M|--max-columns= \
             -d|--max-depth= --max-filesize= -E|--encoding= --color= --colors= --sort= --sortr= --engine= --ignore-file=load \
             --pre=shell --pre-glob= --hostname-bin=shell -z|--search-zip:impure -.|--hidden:hidden -u|--unrestricted:ignored \
             --no-ignore,--no-ignore-vcs:ignored -o|--only-matching -v|--invert-match --pager=shell",
        )
        .is(PURE | SELECTS | SEARCHES | HERE | RECURSIVE | TIDY)
        .then(search::search),
    row("printf", "script").options("-v=").is(PURE).then(output::printf),
    row("tee", "").is(CONTAINED).options("-a|--append").then(output::tee),
    row("diff sdiff colordiff", "read*")
        .options("-r|--recursive:recursive -q|--brief:quiet -x|--exclude=exclude -X|--exclude-from=load -U,-C,-I,-D,-F,-S= -W|--width= -L|--label= --from-file,--to-file=read")
        .is(PURE | SEARCHES),
    row("cmp", "read read").options("-i= -n= -s|--quiet|--silent:quiet").is(PURE),
    row("base64 base32 basenc", "read*").options("-d|-D|--decode -w|--wrap= -o|--output=write --input=read").is(PURE).then(output::decoder),
    row("xxd", "read write").options("-r|-revert|-d -c|-cols= -g|-groupsize= -l|-len= -s|-seek= -o= -n= -ps").is(PURE).then(output::decoder),
    row("openssl", "")
        .options("-in=read -out=write -key,-inkey,-CAkey,-signkey,-config=load -keyout=overwrite -connect=url -d|-decrypt -noout,-pubout:quiet")
        .is(WHOLE_WORDS)
        .then(output::decoder),
    row("tac rev comm paste join fold fmt expand unexpand column pr od hexdump hd strings zcat bzcat xzcat zstdcat", "read*").is(PURE),
    row("less more most bat batcat zless view glow pygmentize highlight pbcopy xclip", "read*"),
    row("shuf iconv", "read*").is(CONTAINED).options("-o|--output=write -n= -f= -t= -i="),
    row("md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum cksum shasum md5", "read*").options("-a= -c|--check:impure").is(PURE | SUMMARY),
    row("patch", "edit read").options("-i|--input=read -p|--strip= -d|--directory=dir -o|--output=overwrite --dry-run:dry").then(text::patch),
    row("vi vim nvim nano emacs ed ex dos2unix unix2dos", "edit*").options("-c= -u="),
    row("sd", "text text edit*").options("-p|--preview:keep -f|--flags= -n="),
    row("sponge", "write"),
    row("split", "load create").options("-l|--lines= -b|--bytes= -n|--number= -a|--suffix-length= -C= -t= --filter=shell"),
    row("csplit", "load").options("-f|--prefix=create -b|--suffix-format= -n|--digits="),
    row("pandoc", "read*").options("-o|--output=write -f|--from= -t|--to= -V= -M="),
    row("pdftotext", "read write").options("-f= -l= -r= -enc=").is(WHOLE_WORDS),
    row("gpg gpg2 age", "load*").options("-o|--output=overwrite -r|--recipient= -u|--local-user= -i|--identity=load"),
];
