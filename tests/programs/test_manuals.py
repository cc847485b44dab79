#!/usr/bin/env python3
"""The catalog against each program's own help. A value that it does not expect would pass for an operand."""

import shutil
import unittest

import manuals

PROGRAMS = """cp diff du env flock grep install ionice ln ls mv nice nsenter patch rm rsync sed shred sort split stdbuf
    strace tar timeout touch uniq unshare wget xargs"""
GIT = "add checkout clean clone commit fetch merge mv pull push rebase reset restore rm switch"

# An entry, and the command that prints its options.
HELP = [
    ("curl", "curl --help all"),
    ("docker", "docker --help"),
    ("docker exec", "docker exec --help"),
    ("docker run", "docker run --help"),
    ("fd", "fd --help"),
    ("rg", "rg -h"),
    ("uv", "uv --help"),
    ("uv run", "uv run --help"),
    ("uvx", "uv tool run --help"),
    *((name, f"{name} --help") for name in PROGRAMS.split()),
    *((f"git {name}", f"git {name} -h") for name in GIT.split()),
]

# The help shows a value, but the option is whole without one, or its handler takes the words after it.
WITHOUT_VALUE = {
    "curl": "-h --help",
    "diff": "-c -u --context --unified",
    "fd": "-x --exec -X --exec-batch",
    "ls": "-p",
    "sort": "-c -C --check",
}


class Manuals(unittest.TestCase):
    def test_every_option_with_a_value_is_listed_so(self) -> None:
        entries = manuals.catalog()
        for path, command in HELP:
            with self.subTest(path):
                if not shutil.which(command.split()[0]):
                    self.skipTest(f"{command.split()[0]} is not installed")
                options = manuals.options_in(manuals.help_text(command, manuals.ROOT))
                self.assertGreater(len(options), 1, "the help was not understood")
                listed = manuals.listed_options(entries, path)
                valued = {name for option in options if option.arity == "=" for name in option.names}
                valued -= set(WITHOUT_VALUE.get(path, "").split())
                missing = [name for name in sorted(valued) if listed.get(name, ("",))[0] not in ("=", "==")]
                self.assertEqual(missing, [])


if __name__ == "__main__":
    unittest.main()
