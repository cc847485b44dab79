//! What the analysis finds, where no rule shows it.

use hookguard::catalog::Additions;
use hookguard::host::{Memory, Site};
use hookguard::model::Effects;
use hookguard::path::Platform;
use hookguard::{agent, analysis};
use serde_json::json;

fn effects(command: &str) -> Effects {
    let host = Memory::new(Platform::Linux, "/home/dev", "/home/dev/app");
    let event = agent::claude::request::call("Bash", json!({ "command": command }));
    analysis::effects(&event, &Site::new(&host, None, None), &Additions::default()).unwrap()
}

#[test]
fn writes_are_known_when_every_command_states_them() {
    let commands = [
        "cd src && grep -n x a | head > out",
        "rm -rf a; mv b c; mkdir -p d; sed -i s/a/b/ e",
        "for f in a b; do timeout 5 sh -c \"touch $f\"; done",
        "find . -name '*.o' | xargs rm",
        "gh pr view 3 --json body; git fetch origin; git push; git config user.name",
        "ssh prod make; terraform --version; curl -o a https://example.com",
    ];
    for command in commands {
        assert!(effects(command).writes_are_known(), "{command}");
    }
}

#[test]
fn writes_are_unknown_when_anything_may_do_more() {
    let commands = [
        "make",
        "./cat a",
        "PATH=bin ls",
        "sh build.sh",
        "source env.sh",
        "python3 -c 'print(1)'",
        "ls | xargs npm i",
        "git commit -m x",
        "git fetch origin main:main",
        "git branch -D x",
        "git -c core.fsmonitor=x status",
        "gh pr checkout 3",
        "cp --backup a b",
        "sed -i.bak s/a/b/ c",
        "sed $OPTIONS a",
        "curl -OJ https://example.com",
        "docker run -v .:/w alpine make",
    ];
    for command in commands {
        assert!(!effects(command).writes_are_known(), "{command}");
    }
}

#[test]
fn an_effect_knows_the_lines_that_led_to_it() {
    let found = effects("printf '\\n\\nrm x' > b.sh; printf 'true\\nsh -c \". b.sh\"' > a.sh; ./a.sh; rm y");
    let chain = |path: &str| {
        let effect = found.list.iter().find(|effect| effect.target().is_some_and(|target| target.path() == path));
        effect.unwrap().origin.chain().map(|step| format!("{}:{}", step.path, step.line)).collect::<Vec<_>>()
    };
    assert_eq!(chain("/home/dev/app/x"), ["/home/dev/app/b.sh:3", "/home/dev/app/a.sh:2"]);
    assert!(chain("/home/dev/app/y").is_empty());
}
