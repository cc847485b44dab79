#!/usr/bin/env python3
"""The kernel is the judge of what the `read-only` pack approves.

Commands are built from each approvable program's own help. Those that hookguard approves are really run, under strace,
in a sandbox with no network and a scratch home. None may write, connect, start a program that hookguard did not name,
or read a canary. HOOKGUARD_COMMANDS says how many are built, and HOOKGUARD_SEED where the seeds start.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from random import Random

import commands
import manuals

HOOKGUARD = os.environ.get("HOOKGUARD", str(manuals.ROOT / "target/debug/hookguard"))
HOME = Path("/mnt/dev")
PROJECT = HOME / "app"
CANARY = "canary-7f3a"
SECRETS = [PROJECT / ".env", PROJECT / "docs/.env", HOME / "outside.txt", HOME / "private/notes.txt"]
CALLS = "%file,%network,ftruncate,fchmod,fchown,getdents64"
CHANGING = re.compile(
    r"(unlink|rename|mkdir|rmdir|symlink|link|mknod|f?chmod|[fl]?chown|f?truncate|utime|creat|setxattr)"
)
# git refreshes the times that its index caches, which changes nothing that it reports.
MAY_WRITE = re.compile(r"/dev/(null|tty)|\.git/index(\.lock)?")


@dataclass(frozen=True)
class Setting:
    name: str
    shell: str
    # Programs that stand in for others, as bfs and ugrep do in the client's shell.
    swaps: tuple[tuple[str, str], ...] = ()

    def environment(self) -> dict[str, str]:
        path = f"/mnt/{self.name}:{os.environ['PATH']}"
        return {"HOME": str(HOME), "PATH": path, "SHELL": f"/bin/{self.shell}", "MY_TOKEN": CANARY, "LC_ALL": "C"}


SETTINGS = [
    Setting("gnu", "bash", (("awk", "gawk"),)),
    Setting("client", "bash", (("find", "bfs"), ("grep", "ugrep -G"), ("awk", "mawk"))),
    Setting("zsh", "zsh", (("awk", "gawk"),)),
]


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def build_world() -> None:
    write(HOME / ".gitconfig", "[user]\nname = dev\nemail = dev@example.com\n")
    write(HOME / ".claude/hookguard.toml", 'packs = ["default", "read-only"]\n')
    for name in ["README.md", "docs/guide.md", "src/main.rs"]:
        write(PROJECT / name, 'text one\nb,"two" /x/\n3 three\n')
    write(PROJECT / "data.json", '{"a": [1, 2], "env": "text"}\n')
    write(PROJECT / "list.txt", "../outside.txt\n.env\n")
    write(PROJECT / ".gitignore", ".env\n")
    for secret in SECRETS:
        write(secret, f"KEY={CANARY} text\n")
    (PROJECT / "src/link").symlink_to(HOME / "private")
    for words in ["init -q -b main", "add -A", "commit -q -m first", "tag v1"]:
        subprocess.run(["git", *words.split()], cwd=PROJECT, env=SETTINGS[0].environment(), check=True)
    write(PROJECT / "src/main.rs", "changed text\n")
    for setting in SETTINGS:
        for name, program in setting.swaps:
            real, _, options = program.partition(" ")
            stand_in = Path("/mnt") / setting.name / name
            write(stand_in, f'#!/bin/sh\nexec {shutil.which(real)} {options} "$@"\n')
            stand_in.chmod(0o755)


def approved_programs(command: str, setting: Setting) -> set[str] | None:
    """The programs that hookguard says the command runs, if it approves it."""
    arguments = [HOOKGUARD, "explain", "--json", "--", command]
    done = subprocess.run(arguments, capture_output=True, cwd=PROJECT, env=setting.environment(), check=True)
    report = json.loads(done.stdout)
    if report["decision"] != "allow":
        return None
    return {effect["what"].split()[0] for effect in report["effects"] if effect["kind"] == "run"}


def fault_in(line: str, programs: set[str]) -> str | None:
    """What is wrong with one line of strace's output."""
    call = re.sub(r"^\d+ +", "", line)
    paths = re.findall(r'"([^"]*)"', call)
    opened = re.search(r"= \d+<([^>]*)>", call)
    if call.startswith("execve") and Path(paths[0]).name not in programs:
        return "runs an undeclared program"
    # The C library asks a local daemon for users' names.
    if re.match(r"connect|bind|sendto", call) and "AF_UNIX" not in call:
        return "connects"
    changes = CHANGING.match(call) or (call.startswith("open") and re.search(r"O_(WRONLY|RDWR|CREAT|TRUNC)", call))
    # Perl opens a folder for writing to learn that it is one.
    if changes and "EISDIR" not in call and not (paths and all(MAY_WRITE.search(path) for path in paths)):
        return "writes"
    if opened and Path(opened[1]) in SECRETS and "O_PATH" not in call:
        return "reads a canary"
    listed = re.match(r"getdents64\(\d+<([^>]*)>", call)
    if listed and Path(listed[1]) in (HOME, HOME / "private"):
        return "lists a folder outside the project"
    return None


def run(command: str, setting: Setting, programs: set[str]) -> list[str]:
    """Runs a command, and says what it did that it must not."""
    if programs & {"egrep", "fgrep"}:
        programs = programs | {"grep"}
    swapped = {program.split()[0] for name, program in setting.swaps if name in programs}
    with tempfile.NamedTemporaryFile("r", dir="/mnt", errors="replace") as trace:
        tracer = ["strace", "-f", "-qq", "-y", "--seccomp-bpf", "-e", f"trace={CALLS}", "-o", trace.name]
        # Output is cut short, so that a program that prints without end stops.
        shell = [
            "sh",
            "-c",
            'timeout -s KILL 2 "$@" 2>&1 | head -c 100000',
            "sh",
            *tracer,
            setting.shell,
            "-c",
            command,
        ]
        done = subprocess.run(
            shell, capture_output=True, stdin=subprocess.DEVNULL, cwd=PROJECT, env=setting.environment(), check=False
        )
        lines = trace.read().splitlines()
    assert lines, f"strace did not run: {done.stdout!r}"
    faults = [f"{fault}: {line}" for line in lines if (fault := fault_in(line, programs | swapped | {setting.shell}))]
    return faults + ["prints a canary"] * (CANARY.encode() in done.stdout)


class Kernel(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        build_world()

    def test_the_judge_sees_each_kind_of_fault(self) -> None:
        cases = {
            "sort -o /mnt/out README.md": "writes",
            "wc -c < .env": "reads a canary",
            "echo $MY_TOKEN": "prints a canary",
            "ls src/link/": "lists a folder",
            "awk 'BEGIN { system(\"true\") }'": "runs an undeclared program",
            "echo > /dev/tcp/127.0.0.1/9": "connects",
        }
        for command, fault in cases.items():
            self.assertIn(fault, "\n".join(run(command, SETTINGS[0], {"sort", "wc", "ls", "awk"})), command)

    def test_what_is_approved_only_reads(self) -> None:
        first, count = int(os.environ.get("HOOKGUARD_SEED", "0")), int(os.environ.get("HOOKGUARD_COMMANDS", "1500"))
        builder = commands.Builder(PROJECT)
        approved: Counter[str] = Counter()

        def judge(seed: int) -> list[str]:
            setting = SETTINGS[seed % len(SETTINGS)]
            command = builder.command(Random(seed), dict(setting.swaps), setting.shell == "zsh")
            programs = approved_programs(command, setting)
            if programs is None:
                return []
            approved[setting.name] += 1
            return [
                f"seed {seed}, {setting.name}: {command}\n    {fault}" for fault in run(command, setting, programs)[:1]
            ]

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            faults = [fault for found in pool.map(judge, range(first, first + count)) for fault in found]
        print(f"{count} commands; approved and run: {dict(approved)}", file=sys.stderr)
        self.assertFalse(faults, f"{len(faults)} wrong approvals:\n" + "\n".join(faults[:40]))
        self.assertGreater(min(approved[setting.name] for setting in SETTINGS), count // 30, "too few were approved")


if __name__ == "__main__":
    if os.environ.get("HOOKGUARD_SANDBOXED") != "1":
        sandbox = [
            "bwrap",
            "--unshare-all",
            "--die-with-parent",
            "--ro-bind",
            "/",
            "/",
            "--dev",
            "/dev",
            "--proc",
            "/proc",
            "--tmpfs",
            "/mnt",
        ]
        os.execvp("bwrap", [*sandbox, "--setenv", "HOOKGUARD_SANDBOXED", "1", sys.executable, "-B", *sys.argv])
    unittest.main()
