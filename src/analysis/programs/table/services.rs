//! Containers, clusters, clouds and databases.

use crate::analysis::programs::row::*;
use crate::analysis::programs::transfer;

const CONTAINER: &str = "-e|--env=env --env-file=load -v|--volume,--mount=mount -p|--publish= -w|--workdir=workdir -u|--user= --name= --network|--net= \
    --entrypoint= --platform= -l|--label= -h|--hostname= -m|--memory= --cpus= --gpus= --restart= --pull= --add-host= --cap-add= \
    --cap-drop= --device= --dns= --expose= --link= --log-driver= --log-opt= --security-opt= --shm-size= --tmpfs= --ulimit= \
    --volumes-from= --pid= --ipc= --index= --health-cmd= --rm -d|--detach -i|--interactive -t|--tty";

const COMPOSE: &str =
    "-f|--file=load --env-file=load -p|--project-name= --project-directory= --profile= --progress= --ansi=";

const COMPOSE_SUBCOMMANDS: &[Row] = &[
    row("exec", "text command").options(CONTAINER).is(REMOTE),
    row("run", "text command").options(CONTAINER).is(REMOTE),
    row("ps logs", "").is(CONTAINED),
    row("down", "").options("-v|--volumes --rmi= -t|--timeout= --dry-run"),
    row("rm", "").options("-v|--volumes -f|--force"),
    row("up", "").options("-V|--renew-anon-volumes"),
];

const CONTAINER_SUBCOMMANDS: &[Row] = &[
    row("exec", "text command").options(CONTAINER).is(REMOTE),
    row("run", "text command").options(CONTAINER).is(REMOTE),
    row("compose", "").options(COMPOSE).with(COMPOSE_SUBCOMMANDS),
    row("container", "").with(&[row("exec run", "text command").options(CONTAINER).is(REMOTE), row("rm|remove", "")]),
    row("volume", "").with(&[row("rm|remove", ""), row("prune", "")]),
    row("system", "").with(&[row("prune", "").options("--volumes -a|--all -f|--force --filter=")]),
    row("cp", "").is(RECURSIVE).then(transfer::copy),
    row("ps logs images inspect", "").is(CONTAINED),
    row("login secret", "").is(SUMMARY),
];

const BUCKET_COPY: Row = row("cp sync rsync mv", "")
    .options("--recursive|-r|-R:recursive --exclude=exclude --include= --dryrun:dry --acl=")
    .then(transfer::copy);

pub const ROWS: &[Row] = &[
    row("docker podman nerdctl", "").options("-H|--host= -c|--context= --config= -l|--log-level= -D|--debug").with(CONTAINER_SUBCOMMANDS),
    row("docker-compose podman-compose", "").options(COMPOSE).with(COMPOSE_SUBCOMMANDS),
    row("kubectl oc", "")
        .options(
            "-n|--namespace= --context= --cluster= --user= --kubeconfig=load -s|--server= --token= --as= -o|--output= -l|--selector= \
             --request-timeout= -v= --dry-run=? --all -A|--all-namespaces",
        )
        .is(GLOBAL)
        .with(&[
            row("exec run debug", "dashed").options("-c|--container= --image=").is(REMOTE),
            row("delete", "").options("-f|--filename=load -k|--kustomize= --grace-period= --force"),
            row("apply", "").options("-f|--filename=load -k|--kustomize= --prune"),
            row("get", "").is(CONTAINED),
            row("describe", "").is(CONTAINED),
            row("logs", "").is(CONTAINED),
        ]),
    row("helm", "")
        .options("-n|--namespace= --kube-context= --kubeconfig=load --dry-run=?")
        .is(GLOBAL)
        .with(&[row("uninstall|delete|del|un", "")]),
    row("terraform tofu terragrunt", "").options("-chdir=dir -var= -var-file=load -target= -out=overwrite").is(GLOBAL | WHOLE_WORDS | SUBCOMMANDS),
    row("pulumi", "").options("-C|--cwd=dir -s|--stack=").is(GLOBAL).with(&[row("destroy|down|dn", ""), row("stack", "").with(&[row("rm|remove", "")])]),
    row("aws", "")
        .options("--profile= --region= --output= --endpoint-url= --query= --ca-bundle=load --color= --debug --no-cli-pager --dry-run")
        .is(GLOBAL)
        .with(&[row("s3", "").with(&[BUCKET_COPY])]),
    row("gsutil rclone", "").options("-m -o= -h=").with(&[BUCKET_COPY]),
    row("gcloud", "").options("--project= --account= --configuration= --zone= --region= --format= --filter= -q|--quiet").is(GLOBAL | SUBCOMMANDS),
    row("az", "").options("--subscription= -g|--resource-group= -n|--name= -o|--output= --query=").is(GLOBAL | SUBCOMMANDS),
    row("psql pgcli", "").options("-c|--command= -f|--file=load -d|--dbname= -h|--host= -p|--port= -U|--username= -v|--set= -o|--output=write -L|--log-file=create -F,-R,-T,-P="),
    row("mysql mariadb mycli", "").options("-e|--execute= -h|--host= -P|--port= -u|--user= -D|--database= -p|--password=?"),
    row("pg_dump pg_dumpall", "").options("-f|--file=write -d= -h= -p= -U= -F= -t= -n="),
    row("sqlite3 duckdb", "load").options("-cmd|-c= -init=load").is(WHOLE_WORDS),
    row("sqlcmd", "").options("-Q|-q= -i=load -S= -d= -U= -P="),
    row("redis-cli valkey-cli", "").options("-h= -p= -a= -n= -u= -s= --user= --pass= -r= -i= --pattern="),
    row("mongo mongosh", "text load*").options("--eval= -f|--file=load --host= --port= -u|--username= -p|--password="),
    row("hookguard", "").options("--policy= --deny-with= -h|--help").is(GLOBAL | SUBCOMMANDS),
    row("claude", "").options("--settings=load --setting-sources= -p|--print --model= --permission-mode= --append-system-prompt= --system-prompt= --bare"),
];
