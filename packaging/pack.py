#!/usr/bin/env python3
"""Build hookguard's release files. Nothing is published.

`platform` builds one target's binary and packs it as an archive and as an npm package. `common` adds what all
platforms share: the npm package `hookguard`, install.sh and SHA256SUMS. With neither, both are done for this machine.
"""

import argparse
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path

PACKAGING = Path(__file__).resolve().parent
ROOT = PACKAGING.parent
CRATE = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]
VERSION: str = CRATE["version"]
# With no dynamic loader and no relocations to apply, the binary starts sooner, and on any distribution.
STATIC_LINUX = "-Ctarget-feature=+crt-static -Crelocation-model=static"


@dataclass(frozen=True)
class Platform:
    """A platform, by npm's names for it."""

    os: str
    cpu: str
    rustflags: str = ""

    @property
    def package(self) -> str:
        return f"@hookguard/{self.os}-{self.cpu}"

    @property
    def program(self) -> str:
        return "hookguard.exe" if self.os == "win32" else "hookguard"


PLATFORMS = {
    "x86_64-unknown-linux-gnu": Platform("linux", "x64", STATIC_LINUX),
    "aarch64-unknown-linux-gnu": Platform("linux", "arm64", STATIC_LINUX),
    "x86_64-apple-darwin": Platform("darwin", "x64"),
    "aarch64-apple-darwin": Platform("darwin", "arm64"),
    "x86_64-pc-windows-msvc": Platform("win32", "x64", "-Ctarget-feature=+crt-static"),
}


def output_of(*words: str | Path) -> bytes:
    return subprocess.run(words, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout


def build(target: str) -> Path:
    platform = PLATFORMS[target]
    command = ["cargo", "build", "--release", "--locked", "--target", target]
    subprocess.run(command, cwd=ROOT, env=os.environ | {"RUSTFLAGS": platform.rustflags}, check=True)
    return ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / target / "release" / platform.program


def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def pack_archive(target: str, binary: Path, scratch: Path, out: Path) -> None:
    folder = scratch / f"hookguard-v{VERSION}-{target}"
    shutil.copytree(ROOT / "docs", folder / "docs")
    shutil.copy(binary, folder / PLATFORMS[target].program)
    for name in ("README.md", "LICENSE", "CHANGELOG.md"):
        shutil.copy(ROOT / name, folder)
    (folder / "hookguard.1").write_bytes(output_of(binary, "man"))
    (folder / "hookguard.schema.json").write_bytes(output_of(binary, "schema"))
    (folder / "completions").mkdir()
    for shell in ("bash", "zsh", "fish", "powershell"):
        (folder / "completions" / f"hookguard.{shell}").write_bytes(output_of(binary, "completions", shell))
    with tarfile.open(out / f"{folder.name}.tar.gz", "w:gz") as archive:
        archive.add(folder, folder.name, filter=without_owner)


def npm_pack(folder: Path, manifest: dict[str, object], out: Path) -> None:
    shared = {"version": VERSION, "description": CRATE["description"], "license": CRATE["license"]}
    (folder / "package.json").write_text(json.dumps(manifest | shared, indent=2) + "\n", encoding="utf-8")
    shutil.copy(ROOT / "LICENSE", folder)
    npm = shutil.which("npm") or sys.exit("pack.py: npm is not on PATH")
    output_of(npm, "pack", "--loglevel=error", "--pack-destination", out, folder)


def pack_platform(target: str, binary: Path, scratch: Path, out: Path) -> None:
    pack_archive(target, binary, scratch, out)
    platform, folder = PLATFORMS[target], scratch / "platform"
    (folder / "bin").mkdir(parents=True)
    shutil.copy(binary, folder / "bin" / platform.program)
    # Windows on Arm runs x64 programs.
    cpus = [platform.cpu, "arm64"] if platform.os == "win32" else [platform.cpu]
    npm_pack(folder, {"name": platform.package, "os": [platform.os], "cpu": cpus, "preferUnplugged": True}, out)


def pack_common(url: str, scratch: Path, out: Path) -> None:
    folder = shutil.copytree(PACKAGING / "npm", scratch / "common")
    shutil.copy(ROOT / "README.md", folder)
    manifest = json.loads((folder / "package.json").read_bytes())
    manifest["keywords"] = CRATE["keywords"]
    manifest["optionalDependencies"] = {platform.package: VERSION for platform in PLATFORMS.values()}
    npm_pack(folder, manifest, out)

    script = (PACKAGING / "install.sh").read_text(encoding="utf-8")
    (out / "install.sh").write_bytes(script.replace("release=''", f"release={shlex.quote(url)}", 1).encode())
    files = [*out.glob(f"hookguard-v{VERSION}-*.tar.gz"), *out.glob(f"hookguard*-{VERSION}.tgz"), out / "install.sh"]
    lines = [f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in sorted(files)]
    (out / "SHA256SUMS").write_bytes("".join(lines).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", nargs="?", choices=["platform", "common"])
    parser.add_argument("--target", choices=PLATFORMS, help="default: this machine's. It must run on this machine")
    parser.add_argument("--binary", type=Path, help="pack this binary instead of building one")
    parser.add_argument("--url", default="", help="where install.sh will find the files, once they are published")
    parser.add_argument("--out", type=Path, default=ROOT / "target" / "dist", help="default: target/dist")
    args = parser.parse_args()
    out = args.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        if args.part != "common":
            target = args.target or output_of("rustc", "--print", "host-tuple").decode().strip()
            if target not in PLATFORMS:
                parser.error(f"there is no release for {target}")
            pack_platform(target, args.binary.resolve() if args.binary else build(target), Path(scratch), out)
        if args.part != "platform":
            pack_common(args.url, Path(scratch), out)
    print(f"The files are in {out}")


if __name__ == "__main__":
    main()
