//! Programs that talk to other machines.

use crate::analysis::programs::row::*;
use crate::analysis::programs::transfer;
use crate::model::{How, Target};

const GH_BODY: &str = "-b|--body= -t|--title= -F|--body-file=read -B|--base= -H|--head= -l|--label= --json= -q|--jq= -L|--limit= -s|--state=";

pub const ROWS: &[Row] = &[
    row("gh", "").options("-R|--repo= --hostname=").is(GLOBAL).with(&[
        row("api", "").is(CONTAINED).options("-X|--method= -f|--raw-field= -F|--field=data -H|--header= --input=read -q|--jq= -t|--template= --cache=").is(NETWORK),
        row("pr", "").options(GH_BODY).is(NETWORK | GLOBAL).with(&[
            row("view list create comment checks diff edit status review ready", "").is(NETWORK | CONTAINED),
            row("*", "").is(NETWORK),
        ]),
        row("run workflow", "").with(&[row("view list watch rerun cancel run", "").is(CONTAINED)]),
        row("search label", "").is(CONTAINED),
        row("issue", "").options(GH_BODY).is(NETWORK | GLOBAL).with(&[
            row("view list create comment edit status close reopen", "").is(NETWORK | CONTAINED),
            row("*", "").is(NETWORK),
        ]),
        row("gist", "").with(&[row("create|new", "read*").options("-d|--desc= -f|--filename=").is(NETWORK), row("view", "").is(NETWORK)]),
        row("release", "").with(&[
            row("create upload", "text read*").options("-t|--title= -n|--notes= -F|--notes-file=read --target=").is(NETWORK),
            row("download", "").options("-O|--output=write -p|--pattern= -D|--dir=").is(NETWORK),
        ]),
        row("secret", "").options("-f|--env-file=load -b|--body= -e|--env= -o|--org=").is(SUMMARY),
        row("repo", ""),
    ]),
    row("curl", "url*").is(CONTAINED)
        .options(
            "-o|--output=write -O|--remote-name --output-dir= -d|--data|--data-ascii,--data-binary,--data-urlencode,--json=data \
             --data-raw= -F|--form=data --form-string= -H|--header=data -T|--upload-file=read --url=url --url-query=data \
             -x|--proxy,--preproxy,--socks5,--socks5-hostname,--doh-url=url -X|--request= -u|--user= -U|--proxy-user= -A|--user-agent= \
             -e|--referer= -b|--cookie= -c|--cookie-jar=overwrite -D|--dump-header=overwrite --trace,--trace-ascii,--stderr=overwrite \
             -K|--config=load -J|--remote-header-name,--remote-name-all:impure --etag-save,--libcurl,--hsts,--alt-svc=overwrite -E|--cert,--key,--cacert,--capath,--netrc-file=load -w|--write-out= -m|--max-time= --connect-timeout= \
             --retry= --retry-delay= --retry-max-time= --max-redirs= --max-filesize= --limit-rate= -r|--range= -C|--continue-at= \
             -z|--time-cond= -y|--speed-time= -Y|--speed-limit= --resolve= --connect-to= --interface= --unix-socket= --proto= \
             --proto-redir= --proto-default= --noproxy= --oauth2-bearer= --aws-sigv4= --ciphers= --tls-max= --cert-type= --key-type= \
             --pass= -t|--telnet-option= -Q|--quote= -P|--ftp-port= --head -L|--location -k|--insecure -s|--silent -f|--fail -h|--help,-V|--version:dry",
        )
        .is(NETWORK)
        .then(transfer::download),
    row("wget wget2", "url*")
        .options(
            "-O|--output-document=write -o|--output-file=overwrite -a|--append-output=create -P|--directory-prefix= -i|--input-file=urls \
             --post-file,--body-file=read --post-data,--body-data= --header= --method= -U|--user-agent= -t|--tries= -T|--timeout= \
             -w|--wait= -e|--execute= --user= --password= --referer= -l|--level= -A|--accept= -R|--reject= -D|--domains= \
             --limit-rate= --load-cookies,--ca-certificate,--certificate,--private-key=load --save-cookies=overwrite --spider \
             -nc -nd -nv -np -nH -h|--help,-V|--version:dry",
        )
        .is(NETWORK)
        .then(transfer::download),
    row("http https xh xhs", "data*").options("-o|--output=write -a|--auth=").is(NETWORK).then(|this, call| {
        let is_method = |word: &&crate::model::Value| word.text.bytes().all(|byte| byte.is_ascii_uppercase());
        if let Some(url) = call.arguments.operands.iter().find(|word| !is_method(word)) {
            this.connect(if url.text.starts_with(':') { "localhost" } else { &url.text }, call.actor());
        }
        Ok(())
    }),
    row("aria2c lynx w3m links fetch", "url*").options("-o|--out=write -d|--dir=dir -i|--input-file=urls -x= -s= -dump -source").is(NETWORK),
    row("nc ncat netcat telnet ftp sftp", "url").options("-w= -p= -s= -q= -i= -P= -b=load -e,-c=shell -x=url").is(NETWORK),
    row("websocat", "package*").is(NETWORK),
    row("socat", "").is(NETWORK).then(|this, call| {
        for (kind, host) in call.arguments.operands.iter().filter_map(|address| address.text.split_once(':')) {
            let kind = kind.to_lowercase();
            if ["tcp", "udp", "openssl", "ssl"].iter().any(|start| kind.starts_with(start)) && !kind.contains("-l") && !kind.contains("-recv") {
                this.connect(host.split(',').next().unwrap_or(host), call.actor());
            }
        }
        Ok(())
    }),
    row("mail sendmail mutt", "").options("-a|-A=read -s=").is(NETWORK),
    row("ssh autossh", "url shell").is(CONTAINED)
        .options("-i,-F=load -E=create -J=url -p= -l= -o= -L= -R= -D= -b= -B= -c= -e= -I= -m= -M -O= -Q= -S= -W= -w= -V,-G:dry")
        .is(NETWORK | REMOTE),
    row("ssh-add", "load*").options("-t="),
    row("ssh-keygen", "").options("-f=load -t= -C= -N= -b= -F= -R= -E= -m= -P=").then(|this, call| {
        let new_key = call.arguments.value("-f").filter(|_| call.arguments.has("-t"));
        new_key.iter().try_for_each(|file| this.touch(Target::new(How::Overwrite), file, call.actor()).map(drop))
    }),
];
