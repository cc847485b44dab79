//! Evidence from git, backups, and `restore`.

mod support;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use predicates::str::contains;
use support::{Answered, World, source};

const BACKUPS: &str = "../.local/state/hookguard/backups";

fn count(world: &World) -> usize {
    world.run(&["restore", "--json"]).json()["backups"].as_array().unwrap().len()
}

fn mode(world: &World, file: &str) -> u32 {
    fs::metadata(world.path(file)).unwrap().permissions().mode() & 0o777
}

#[test]
fn a_discarded_edit_is_saved_and_comes_back() {
    let world = World::new();
    world.write("src/main.rs", b"\xff\x00 edited\r\n");
    let ran = world.bash("git checkout -- src/main.rs");
    assert_eq!(ran.decision(), "silent");
    let context = ran.specific("additionalContext").as_str().unwrap().to_owned();
    assert!(context.contains("src/main.rs") && context.lines().count() == 1, "{context}");

    world.git("checkout -- src/main.rs");
    world.run(&["restore", context.rsplit(' ').next().unwrap()]).success().stdout(contains("What was there is saved"));
    assert_eq!(fs::read(world.path("src/main.rs")).unwrap(), b"\xff\x00 edited\r\n");
    world.run(&["restore", "last"]).success();
    assert_eq!(world.read("src/main.rs"), "text\n");
}

#[test]
fn modes_links_and_odd_names_come_back() {
    let world = World::new();
    world.script("drafts/deep/run; it\n.sh", "echo");
    symlink("../nowhere", world.path("drafts/link")).unwrap();
    world.write("drafts/node_modules/big.js", "generated");
    assert_eq!(world.bash("rm -rf drafts").decision(), "silent");
    fs::remove_dir_all(world.path("drafts")).unwrap();
    world.run(&["restore", "last"]).success();
    assert_eq!(mode(&world, "drafts/deep/run; it\n.sh") & 0o100, 0o100);
    assert_eq!(fs::read_link(world.path("drafts/link")).unwrap().to_str(), Some("../nowhere"));
    assert!(world.has("drafts/plan.md") && !world.has("drafts/node_modules"));
    for entry in walkdir::WalkDir::new(world.path("../.local/state/hookguard")) {
        assert_eq!(entry.as_ref().unwrap().metadata().unwrap().permissions().mode() & 0o077, 0, "{entry:?}");
    }
}

#[test]
fn restoring_never_writes_through_a_link() {
    let world = World::new();
    world.bash("rm .env");
    fs::remove_file(world.path(".env")).unwrap();
    world.write("../.bashrc", "mine");
    symlink("../.bashrc", world.path(".env")).unwrap();
    world.run(&["restore", "last"]).success();
    assert_eq!([world.read(".env"), world.read("../.bashrc")], ["text\n", "mine"]);
}

#[test]
fn whole_tree_discards_are_saved_and_asked_about() {
    let world = World::new();
    for (command, file) in
        [("git reset --hard", "src/main.rs"), ("rm -rf src", "src/main.rs"), ("git clean -fd", "drafts/plan.md")]
    {
        let ran = world.bash(command);
        assert_eq!(ran.decision(), "ask");
        ran.stdout(contains(format!("At stake: {file}"))).stdout(contains("hookguard restore 20"));
    }
    assert_eq!(count(&world), 3);
}

#[test]
fn nothing_is_copied_when_nothing_is_lost_or_nothing_runs() {
    let world = World::new();
    for command in
        ["rm -rf node_modules target dist build docs", "git checkout -- README.md", "rm missing", "rm /tmp/x"]
    {
        world.bash(command).passes_silently();
    }
    world.bash("rm -rf drafts; git push -f").code(2);
    world.write("cases.jsonl", r#"{"command": "rm -rf drafts"}"#);
    for arguments in [["explain", "rm -rf drafts"], ["test", "cases.jsonl"], ["check", "--json"]] {
        world.run(&arguments).success();
    }
    assert_eq!(count(&world), 0);
    world.run(&["restore", "last"]).code(2).stderr(contains("no backup"));
}

#[test]
fn outside_a_repository_everything_is_saved() {
    let world = World::empty();
    world.write("notes/a.md", "text");
    world.bash("rm -r notes").stdout(contains("hookguard restore"));
}

#[test]
fn a_backup_that_cannot_be_made_asks() {
    let world = World::new();
    fs::File::create(world.path("drafts/huge")).unwrap().set_len(200 << 20).unwrap();
    assert_eq!(world.bash("rm -rf drafts").stdout(contains("past the limit")).decision(), "ask");
    world.write(BACKUPS, "a file where the folder should be");
    assert_eq!(world.bash("rm .env").stdout(contains("no backup could be made")).decision(), "ask");
}

#[test]
fn asking_git_runs_nothing_that_the_repository_configures() {
    let world = World::new();
    world.script("../bin/trap", "touch \"$HOME/ran\"; cat");
    world.script(".git/hooks/post-index-change", "touch \"$HOME/ran\"");
    world.write(".git/info/attributes", "* filter=a=b");
    let trap = world.path("../bin/trap");
    for key in ["core.fsmonitor", "filter.a=b.clean", "filter.a=b.process"] {
        world.git(&format!("config {key} {}", trap.display()));
    }
    world.git("config filter.a=b.required true");
    world.write("README.md", "same\n");
    let index = fs::read(world.path(".git/index")).unwrap();
    world.bash("git reset --hard").stdout(contains("README.md"));
    assert!(!world.has("../ran"));
    assert_eq!(fs::read(world.path(".git/index")).unwrap(), index);
}

#[test]
fn a_git_that_hangs_counts_as_a_loss() {
    let world = World::new();
    world.script("../bin/git", "sleep 60");
    assert_eq!(world.bash("cd ../tidy && git reset --hard").stdout(contains("could not say")).decision(), "ask");
}

#[test]
fn parallel_backups_are_each_whole() {
    let world = World::new();
    std::thread::scope(|scope| {
        for _ in 0..12 {
            scope.spawn(|| drop(world.bash("rm -rf drafts").stdout(contains("hookguard restore")).json()));
        }
    });
    let folders: Vec<_> = fs::read_dir(world.path(BACKUPS)).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert_eq!(folders.len(), 12);
    assert!(folders.iter().all(|folder| fs::read(folder.join("files/0")).unwrap() == b"text\n"));
}

#[test]
fn a_backup_of_format_1_opens_and_an_old_one_is_pruned() {
    let world = World::new();
    let manifest = fs::read_to_string(source("fixtures/stored/backup-1.json"))
        .unwrap()
        .replace("/home/dev", world.home.to_str().unwrap());
    world.write(&format!("{BACKUPS}/20260101-120000-abcd/manifest.json"), manifest);
    world.write(&format!("{BACKUPS}/20260101-120000-abcd/files/0"), "old\n");
    world.run(&["restore", "20260101-120000-abcd"]).success();
    assert_eq!((world.read("old.txt").as_str(), mode(&world, "old.txt")), ("old\n", 0o640));
    world.bash("rm old.txt");
    assert!(count(&world) == 1 && !world.has(&format!("{BACKUPS}/20260101-120000-abcd")));
}
