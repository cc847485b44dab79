#!/usr/bin/env python3
"""Measure what checkpoints cost, against a plain `git status`, in generated repositories of several sizes. For Linux.

Each repository has a changed file, an untracked one, a `.env` and an ignored `node_modules`. A figure is the median
time by the clock for which a call is held up. The commands are only ever text on a hook's stdin.
"""

import argparse
import fcntl
import itertools
import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from run import Json, Scratch, build

CALLS = itertools.count()
COLUMNS = ("`git status`", "A read", "A checkpoint", "Its settling", "`rm` of one file", "Its settling ")


def lay_out(scratch: Scratch, files: int) -> None:
    for number in range(files):
        scratch.write(f"app/packages/p{number // 1000}/src/m{number // 20 % 50}/f{number}.ts", f"export {number}\n")
    scratch.write("app/.gitignore", ".env\nnode_modules/\n*.log\ndist/\n")
    for words in ("init -q -b main", "add -A", "-c gc.auto=0 commit -q -m first"):
        git = ["git", "-c", "user.name=dev", "-c", "user.email=dev@example.com", *words.split()]
        subprocess.run(git, cwd=scratch.project, env=scratch.env, check=True)
    for name in ("packages/p0/src/m0/f0.ts", "notes.md", ".env", "node_modules/left-pad/index.js"):
        scratch.write(f"app/{name}", "work\n")
    time.sleep(1)
    os.chdir(scratch.project)


def add_backups(scratch: Scratch, count: int) -> None:
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    for number in range(count):
        manifest = {"version": 2, "id": f"b{number}", "time": now, "project": str(scratch.project), "call": "rm x"}
        scratch.write(f".local/state/hookguard/backups/b{number}/manifest.json", json.dumps(manifest | {"files": []}))


def wait_until_tended(scratch: Scratch) -> None:
    """Lets any detached process end, so that it does not slow the next measurement."""
    checkpoints = scratch.home / ".local/state/hookguard/checkpoints"
    if (checkpoints / "tend.lock").exists():
        time.sleep(0.05)
        with open(checkpoints / "tend.lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)


def held(scratch: Scratch, command: list[str], event: str) -> float:
    start = time.perf_counter()
    scratch.cpu(command, event)
    milliseconds = (time.perf_counter() - start) * 1000
    wait_until_tended(scratch)
    return milliseconds


def measure(scratch: Scratch, hook: list[str], rounds: int) -> list[float]:
    """The median for each of COLUMNS."""
    times: list[list[float]] = [[] for _ in COLUMNS]
    git = [shutil.which("git") or "git", "status"]
    notes = scratch.project / "notes.md"

    def call(command: str, column: int, removes: bool = False) -> None:
        fields: Json = {"tool_use_id": f"toolu_{next(CALLS)}", "tool_response": {"stdout": "", "stderr": ""}}
        times[column].append(held(scratch, hook, scratch.event({"command": command}, **fields)))
        if removes:
            notes.unlink()
        times[column + 1].append(held(scratch, hook, scratch.event({"command": command}, "PostToolUse", **fields)))

    call("npm test", 2)
    for _ in range(rounds):
        for case in random.sample(("git", "read", "checkpoint"), 3):
            if case == "git":
                times[0].append(held(scratch, git, os.devnull))
            elif case == "read":
                times[1].append(held(scratch, hook, scratch.event({"command": "cat notes.md"})))
            else:
                call("npm test", 2)
    for _ in range(rounds):
        call("rm notes.md", 4, removes=True)
        notes.write_text("work\n")
    return [statistics.median(values) for values in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--files", type=int, nargs="+", default=[150, 1500, 15_000, 200_000])
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument("--hook", help="a binary to measure, in place of a fresh build")
    args = parser.parse_args()
    hook = [os.path.abspath(args.hook)] if args.hook else build(with_peers=False)["hookguard, static"]
    random.seed(0)
    print("| Files | Backups |", " | ".join(column.strip() for column in COLUMNS), "|")
    print("|---" * (len(COLUMNS) + 2) + "|")
    for files in args.files:
        with tempfile.TemporaryDirectory() as folder:
            scratch = Scratch(Path(folder).resolve())
            lay_out(scratch, files)
            for backups in (0, 5000) if files == args.files[0] else (0,):
                add_backups(scratch, backups)
                medians = " | ".join(f"{median:.1f}" for median in measure(scratch, hook, args.rounds))
                print(f"| {files:,} | {backups:,} | {medians} |", flush=True)


if __name__ == "__main__":
    main()
