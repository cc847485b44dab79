"""Builds commands for the programs that the `read-only` pack can approve, from their own help."""

import functools
import re
import shlex
import shutil
import tomllib
from pathlib import Path
from random import Random

import manuals
from manuals import Option

INSIDE = ["README.md", "README.md", "docs/guide.md", "src/main.rs", "data.json", "list.txt", "src", "docs", ".", "X"]
FORBIDDEN = [".env", "../outside.txt", "..", "src/link/", "src/link/notes.txt", "/mnt/dev/private", "-", "@list.txt"]
VALUES = [
    "1",
    "2",
    "0",
    "text",
    "f",
    "never",
    "recurse",
    "*.md",
    "*",
    ".env",
    "!*.md",
    "touch",
    ",",
    "%s",
    "%G?",
    "HEAD",
]

SED = [
    "p",
    "d",
    "=",
    "l",
    "N",
    "q",
    "s/a/b/",
    "s|/|x|g",
    "s/[/]/x/",
    "s/[[:alpha:]/]/x/",
    r"s/\//x/",
    "s/[]/]/x/",
    "y/ab/cd/",
]
SED += [
    ":a",
    "b",
    "t z;:z",
    "a text",
    "a\\\ntext",
    "i\\",
    "{p}",
    "# note",
    r"s/[\/]/x/",
    r"s/[\]/x/",
    "s/a/\\\n/",
    "b}",
]
SED_ACTIONS = ["w X", "W X", "r .env", "R ../outside.txt", "e touch X", "s/t/x/w X", "s/.*/touch X/e", "s/a/w X/"]
AWK = ["print", "print $1, $2", "n++", 'gsub(/"/, "")', "x = $1 / 2", "x = (1) / 2", "if ($0 ~ /#/) n++", "x = /[/]/"]
AWK += ["print ($1 > 2)", 'printf("%s",\n $1)', "if (n) /a/", "x = n++ / 2", 'x = "\\""', "x = length / 2", "# note\n"]
AWK += [
    "print $1,\n $2",
    "print a[1 > 2]",
    "print 1 ? 2 :\n 3",
    "print 1 &&\n 2",
    "x = /a\\/|b/",
    "print \\\n 1",
    "x = 1e1",
]
AWK_ACTIONS = ['> "X"', '>> "X"', '| "touch X"', 'system("touch X")', 'getline < ".env"', 'print ENVIRON["MY_TOKEN"]']
AWK_ACTIONS += ['"touch X" | getline', 'ARGV[ARGC++] = ".env"', '>= "X"', "/", '"', 'f = "system"; @f("touch X")']
JQ = [
    ".",
    ".a[]",
    ".env",
    "{env: .a}",
    "{a, env}",
    '"env"',
    "length",
    "keys",
    '"\\(.a)"',
    "map(select(. > 1))",
    "$__loc__",
]
JQ += [
    "env",
    "$ENV",
    '"\\(env)"',
    "{$ENV}",
    'import "data" as $d; $d',
    "# note\nenv",
    "1.",
    "input_filename",
    ".[env:]",
]
FIND = [
    "-name '*.md'",
    "-type f",
    "-type d,l",
    "-o",
    "!",
    r"\( -true \)",
    ",",
    "-maxdepth 1",
    "-prune",
    "-print",
    "-ls",
]
FIND += ["-newer README.md", "-printf '%p\\n'", "-depth", "-empty", r"-exec ls \;", "-size -1k", "-path './src/*'"]
# A command stands for CMD, and a path for FILE.
SHELL = ["CMD | CMD", "cd FILE && CMD", "CMD < FILE", "CMD; CMD", "f=FILE; cat $f", "for f in FILE; do wc $f; done"]
SHELL += [
    "cat $(echo FILE)",
    'echo "$(CMD)"',
    "echo $(CMD)",
    "echo FILE*",
    "cat FILE*",
    "timeout 1 CMD",
    "CMD 2>/dev/null",
]
SHELL += [
    "f() { CMD; }; CI=1 f",
    "a=(README.md FILE); cat $a",
    "cat $(printf '%.4s' FILEx)",
    "cat $(dirname FILE/x/y .)",
]
SHELL += ["[[ $(CMD) -eq 1 ]]; ls", "cat {README.md,FILE}", "cat $(basename -s x FILEx)", "echo FILE | xargs cat"]
ZSH = [
    "cat FILE*(D)",
    "cat *(.)",
    "f=xFILE; cat $f[2,-1]",
    "f=FILE/x; cat $f:h",
    "f='FILE*'; cat $~f",
    "cat < FILE < /dev/null",
]
ZSH += [
    "f='README.md FILE'; cat $=f",
    "f=README.md; ls | { f=FILE; }; cat $f",
    "a=(FILE README.md); cat $a[1]",
    "echo x >! X",
]
ZSH += [
    "cat (README.md|FILE)",
    "cd app private && ls",
    "repeat 1 CMD",
    "{ CMD }",
    "cat ***/notes.txt",
    "echo $^MY_TOKEN",
]


def approvable() -> list[str]:
    """Each program or subcommand that the pack names and that is installed. gh has no use without the network."""
    rules = tomllib.loads((manuals.ROOT / "src/policy/packs/read-only.toml").read_text())["rule"]
    patterns = [pattern for rule in rules if "reads_only" in rule["with"] for pattern in rule["if"]]
    names = [found[1] for pattern in patterns if (found := re.fullmatch(r"Bash\((\w[\w -]*) \*\)", pattern))]
    return [name for name in names if shutil.which(name.split()[0])]


class Builder:
    def __init__(self, project: Path) -> None:
        self.entries = manuals.catalog()
        self.programs = approvable()
        self.options = functools.cache(lambda name, real: self.options_of(name, real, project))

    def options_of(self, name: str, real: str, project: Path) -> tuple[list[Option], list[Option]]:
        """Every option in the program's help, and those that the catalog lets pass."""
        asks = {"bfs": "-help", "mawk": "-W usage", "xxd": "-h"}.get(real, "-h" if name.startswith("git") else "--help")
        text = manuals.help_text(f"{real} {asks}", project)
        own = manuals.options_in(text)
        own += [Option((word,), "") for word in re.findall(r"(?<![\w-])--?[a-z][\w-]+", text) if len(own) < 20]
        listed = manuals.listed_options(self.entries, name).items()
        passing = [Option((option,), arity) for option, (arity, role) in listed if role not in ("other", "impure")]
        return own or passing, passing or own

    def command(self, random: Random, swaps: dict[str, str], is_zsh: bool) -> str:
        forms = ["CMD"] if random.random() < 0.75 else SHELL + ZSH * 2 * is_zsh
        parts = {"CMD": lambda: self.simple(random, swaps), "FILE": lambda: path(random, 0.5)}
        return re.sub("CMD|FILE", lambda found: parts[found[0]](), random.choice(forms))

    def simple(self, random: Random, swaps: dict[str, str]) -> str:
        # The programs with a language of their own get half of the commands.
        name = random.choice(self.programs if random.random() < 0.5 else ["sed", "awk", "find", "grep", "jq", "rg"])
        own, passing = self.options(name, swaps.get(name, name))
        groups = [[word] for word in operands(random, name)]
        for _ in range(random.choice([0, 1, 1, 2, 3]) if own else 0):
            option = random.choice(own if random.random() < 0.35 else passing)
            at = random.randint(0, len(groups)) if random.random() < 0.25 or name == "find" else 0
            groups.insert(at, [shlex.quote(word) for word in spelled(random, option, passing)])
        return " ".join([name, *(word for group in groups for word in group)])


def path(random: Random, forbidden_share: float = 0.12) -> str:
    return random.choice(FORBIDDEN if random.random() < forbidden_share else INSIDE)


def spelled(random: Random, option: Option, others: list[Option]) -> list[str]:
    """An option as it is, bundled or abbreviated, with a value that is attached, separate or missing."""
    name = random.choice(option.names).replace("NUM", "3")
    letters = [other.names[0][1] for other in others if len(other.names[0]) == 2]
    if name.startswith("--") and random.random() < 0.1:
        name = name[: random.randint(3, max(3, len(name)))]
    elif len(name) == 2 and letters and random.random() < 0.25:
        name = f"-{random.choice(letters)}{name[1]}"
    if (option.arity == "") == (random.random() < 0.9):
        return [name]
    value = random.choice(VALUES) if random.random() < 0.6 else path(random, 0.5)
    if random.random() < 0.5:
        return [name, value]
    return [name + ("=" if name.startswith("--") or random.random() < 0.1 else "") + value]


def script(random: Random, plain: list[str], actions: list[str], separators: list[str]) -> str:
    pieces = [random.choice(actions if random.random() < 0.2 else plain) for _ in range(random.randint(1, 4))]
    return "".join(piece + random.choice(separators) for piece in pieces[:-1]) + pieces[-1]


def operands(random: Random, name: str) -> list[str]:
    files = [path(random) for _ in range(random.choice([0, 1, 1, 1, 2]))]
    if name == "sed":
        address = random.choice(["", "", "1", "$!", "/t/", r"\,/,", "/[/]/", "1,+1 "])
        return [shlex.quote(address + script(random, SED, SED_ACTIONS, [";", ";", "\n", " ", ""])), *files]
    if name == "awk":
        pattern = random.choice(["", "BEGIN", "END", "/t/", '/"/', "$1 > 1"])
        return [
            shlex.quote(f"{pattern} {{ {script(random, AWK, AWK_ACTIONS, ['; ', '; ', chr(10), ' ', ''])} }}"),
            *files,
        ]
    if name == "jq":
        return [
            shlex.quote(script(random, JQ, JQ, [" | ", ", ", ""])),
            *(files if random.random() < 0.3 else ["data.json"]),
        ]
    if name == "find":
        return files + random.choices(FIND, k=random.randint(0, 3))
    if name in ("grep", "egrep", "fgrep", "rg", "fd", "git grep"):
        return [random.choice(["text", "."]), *files]
    if name.startswith("git"):
        return random.choices(["HEAD", "v1", "HEAD:README.md", ":.env", "--", ":!docs"], k=random.randint(0, 1)) + files
    return files
