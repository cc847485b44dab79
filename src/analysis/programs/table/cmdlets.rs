//! PowerShell's cmdlets, in lower case: the full name first, then its aliases.

use crate::analysis::programs::row::*;
use crate::analysis::programs::{cmdlets, output, transfer};

const PATH: &str = "-path|-literalpath|-lp|-pspath=";
const TRANSFER: &str = "-path|-literalpath|-lp|-pspath= -destination= -recurse:recursive -container";
const WRITE: &str =
    "-path|-literalpath|-lp|-filepath= -value|-inputobject= -append -nonewline -noclobber -width= -variable=";

pub const ROWS: &[Row] = &[
    row("get-childitem gci ls dir", "look*")
        .options("-path|-literalpath|-lp|-pspath= -recurse|-s -depth= -file|-af -directory|-ad -hidden -name -attributes=")
        .binds("-path -filter")
        .is(PURE | HERE)
        .then(cmdlets::child_items),
    row("get-content gc cat type", "read*")
        .options("-path|-literalpath|-lp|-pspath= -raw -totalcount|-first|-head= -tail|-last= -wait -delimiter= -readcount= -asbytestream")
        .binds("-path")
        .is(PURE | PIPED_PATHS)
        .then(output::cat),
    row("select-string sls", "text read*")
        .options("-pattern= -path|-literalpath|-lp= -quiet:quiet -context= -simplematch -casesensitive -list -notmatch -allmatches -raw")
        .binds("-pattern -path")
        .is(PURE | SEARCHES | PIPED_PATHS),
    row("remove-item ri rm del erase rd rmdir", "remove*").is(CONTAINED)
        .options("-path|-literalpath|-lp|-pspath= -recurse:recursive")
        .binds("-path")
        .is(PIPED_PATHS),
    row("copy-item cpi copy cp", "").is(CONTAINED).options(TRANSFER).binds("-path -destination").is(PIPED_PATHS).then(transfer::copy),
    row("move-item mi move mv", "").is(CONTAINED).options(TRANSFER).binds("-path -destination").is(PIPED_PATHS).then(transfer::copy),
    row("rename-item rni ren", "").options("-path|-literalpath|-lp= -newname=").binds("-path -newname").is(PIPED_PATHS).then(cmdlets::rename),
    row("set-content sc", "").is(CONTAINED).options(WRITE).binds("-path -value").then(cmdlets::write),
    row("add-content ac", "").is(CONTAINED).options(WRITE).binds("-path -value").then(cmdlets::write),
    row("out-file", "").is(CONTAINED).options(WRITE).binds("-path -value").then(cmdlets::write),
    row("tee-object tee", "").options(WRITE).binds("-path -value").then(cmdlets::write),
    row("export-csv epcsv export-clixml", "").options(WRITE).binds("-path -value").then(cmdlets::write),
    row("clear-content clc", "overwrite*").options(PATH).binds("-path").is(PIPED_PATHS),
    row("new-item ni", "").is(CONTAINED).options("-path= -itemtype|-type= -name= -value|-target=").binds("-path").then(cmdlets::new_item),
    row("mkdir md", "").is(CONTAINED).options("-path= -name=").binds("-path").then(cmdlets::new_item),
    row("set-location sl cd chdir cd.. cd\\ cd~", "look").options(PATH).binds("-path").is(PURE),
    row("push-location pushd", "look").options(PATH).binds("-path").is(PURE),
    row("pop-location popd", "").is(PURE),
    row("get-location gl pwd", "").is(PURE).then(output::pwd),
    row("get-item gi", "look*").options(PATH).binds("-path").is(PURE | PIPED_PATHS).then(cmdlets::same_paths),
    row("resolve-path rvpa convert-path", "look*").options(PATH).binds("-path").is(PURE | PIPED_PATHS).then(cmdlets::same_paths),
    row("test-path", "look*").options("-path|-literalpath|-lp= -pathtype=").binds("-path").is(PURE),
    row("join-path", "").options("-path= -childpath= -resolve").binds("-path -childpath").is(PURE).then(cmdlets::join_path),
    row("get-filehash", "read*").options("-path|-literalpath|-lp= -algorithm=").binds("-path").is(PURE | SUMMARY | PIPED_PATHS),
    row("import-csv ipcsv format-hex fhx", "read*").options(PATH).binds("-path").is(PURE),
    row("get-command gcm", "").options("-name=").binds("-name").is(PURE).then(output::which),
    row("new-temporaryfile", "").then(output::mktemp),
    row("compress-archive", "read*")
        .options("-path|-literalpath|-lp= -destinationpath=write -update -compressionlevel=")
        .binds("-path")
        .is(RECURSIVE | PIPED_PATHS),
    row("expand-archive", "load create").options("-path|-literalpath|-lp= -destinationpath=").binds("-path -destinationpath"),
    row("set-acl", "permissions").options("-path|-literalpath|-lp= -aclobject=").binds("-path -aclobject").is(PIPED_PATHS),
    row("write-output write echo", "").options("-inputobject= -noenumerate").binds("-inputobject").is(PURE).then(cmdlets::write_output),
    row("write-host write-error write-warning", "")
        .options("-object|-message= -foregroundcolor= -backgroundcolor= -nonewline")
        .binds("-object")
        .is(PURE)
        .then(cmdlets::write_output),
    row("out-null", "").is(PURE | SUMMARY),
    row("measure-object measure", "").is(PURE | SUMMARY),
    row("where-object where ?", "").is(PURE | SELECTS),
    row("select-object select", "").is(PURE | SELECTS),
    row("sort-object sort", "").is(PURE | SELECTS),
    row("out-string", "").is(PURE).then(output::cat),
    row("format-table ft", "").is(PURE),
    row("format-list fl", "").is(PURE),
    row("foreach-object foreach %", "").then(cmdlets::for_each),
    row("invoke-webrequest iwr curl wget", "url").options(WEB).binds("-uri").is(NETWORK),
    row("invoke-restmethod irm", "url").options(WEB).binds("-uri").is(NETWORK),
    row("start-bitstransfer", "url write").options("-source= -destination=").binds("-source -destination").is(NETWORK),
    row("invoke-expression iex", "").options("-command=").binds("-command").then(cmdlets::invoke_expression),
    row("start-process saps start", "")
        .options("-filepath|-path= -argumentlist|-args= -workingdirectory=dir -wait -nonewwindow -verb= -windowstyle= -redirectstandardoutput=write")
        .binds("-filepath -argumentlist")
        .then(cmdlets::start_process),
    row("invoke-sqlcmd", "").options("-query= -inputfile=load -serverinstance= -database=").binds("-query"),
    row("format-volume", ""),
    row("clear-disk", ""),
];

const WEB: &str = "-uri= -outfile=write -infile=read -method= -body= -headers= -form= -contenttype= -usebasicparsing -useragent= \
    -timeoutsec= -proxy=url -websession= -sessionvariable= -authentication= -token= -maximumredirection=";
