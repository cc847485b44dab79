"""Reads the options that a program's own help lists, and those that the catalog has for it."""

import os
import re
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
OPTION = re.compile(r"(--(?:\[no-\])?[A-Za-z0-9][\w.-]*|-[^\s,=\[|-])(?![\w-])(\[?=\S+|\[[A-Z<]\S*| [^\s,-]\S*)?")
# Docker and Go programs name a value by its type.
TYPES = "list|string|strings|int|int32|int64|uint16|uint64|bytes|decimal|duration|filter|map|mount|network|ip|ulimit"


@dataclass(frozen=True)
class Option:
    names: tuple[str, ...]
    # As the catalog writes it: "" for no value, "=" for one, "=?" for one that must be attached.
    arity: str


def help_text(command: str, directory: Path | None = None) -> str:
    environment = os.environ | {"LC_ALL": "C", "COLUMNS": "400", "NO_COLOR": "1"}
    done = subprocess.run(
        command.split(),
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
        env=environment,
        cwd=directory,
        check=False,
    )
    return done.stdout + done.stderr


def arity_of(value: str) -> str:
    if value.startswith("["):
        return "=?"
    if re.fullmatch(rf"=.+| (\[?<.*|[A-Z][A-Z0-9_]+\b\S*|[A-Z]|\(.*\|.*|\{{.*|{TYPES}|gpu-request|stringArray)", value):
        return "="
    return ""


def options_in(text: str) -> list[Option]:
    """The options that start a line, each with all the names on that line."""
    options = []
    for line in text.splitlines():
        if not re.match(r" {0,8}-", line):
            continue
        head = re.split(r"(?<!,)\s{2,}(?!-)|\t", line.strip())[0]
        names, arity, at = [], "", 0
        while found := OPTION.match(head, at):
            names.append(found[1].replace("[no-]", "").rstrip("."))
            arity = arity or arity_of((found[2] or "").rstrip(","))
            separator = re.match(r"(,| or)?\s*", head[found.end() :])
            assert separator
            at = found.end() + separator.end()
        if names := [name for name in names if name != "-"]:
            options.append(Option(tuple(names), arity))
    return options


def as_list(value: Any) -> list[str]:
    return value if isinstance(value, list) else [value]


def catalog() -> dict[str, dict[str, Any]]:
    """Every entry, under each path that names it, such as `git stash list`."""
    entries = {}
    for file in sorted((ROOT / "src/catalog/programs").glob("*.toml")):
        for entry in tomllib.loads(file.read_text())["program"]:
            for scope in as_list(entry.get("of", "")):
                for name in "|".join(as_list(entry["name"])).split("|"):
                    entries[f"{scope} {name}".strip()] = entry
    return entries


def listed_options(entries: dict[str, dict[str, Any]], path: str) -> dict[str, tuple[str, str]]:
    """Each option's arity and role, with those that the entry takes from others."""
    entry, parent = entries[path], path.rpartition(" ")[0]
    options = {}
    if parent and "global-options" in as_list(entries[parent].get("traits", [])):
        options |= listed_options(entries, parent)
    if "like" in entry:
        options |= listed_options(entries, entry["like"])
    for role, text in entry.get("options", {}).items():
        for option in text.split():
            names = option.removesuffix("=?").rstrip("=")
            options |= {name: (option[len(names) :], role) for name in names.split("|")}
    return options
