#!/bin/sh
# Installs hookguard from a release, after checking the archive against the release's SHA256SUMS.
set -eu

# packaging/pack.py writes a release's address here.
release=''

usage() {
  cat <<'END'
Usage: sh install.sh [--from FOLDER_OR_URL] [--to FOLDER]

  --from  Where the archives and SHA256SUMS are. Default: the script's own folder if they are in it, or its release
  --to    Where to put hookguard. Default: ~/.local/bin
END
}

fail() {
  printf 'install.sh: %s\n' "$1" >&2
  exit 1
}

own_target() {
  case $(uname -s):$(uname -m) in
    Linux:x86_64) echo x86_64-unknown-linux-gnu ;;
    Linux:aarch64 | Linux:arm64) echo aarch64-unknown-linux-gnu ;;
    Darwin:x86_64) echo x86_64-apple-darwin ;;
    Darwin:arm64) echo aarch64-apple-darwin ;;
    MINGW*:* | MSYS*:* | CYGWIN*:*) echo x86_64-pc-windows-msvc ;;
    *) fail "there is no archive for $(uname -s) on $(uname -m). Build hookguard from its source with cargo." ;;
  esac
}

# Copies one of the release's files into the scratch folder.
fetch() {
  case $from in
    http://* | https://*)
      if command -v curl > /dev/null; then
        curl --fail --silent --show-error --location --proto-redir =https --output "$scratch/$1" "$from/$1"
      else
        wget -q -O "$scratch/$1" "$from/$1"
      fi
      ;;
    *) cp -- "$from/$1" "$scratch/$1" ;;
  esac || fail "could not get $from/$1"
}

sha256() {
  if command -v sha256sum > /dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# Everything happens in here, so that a download of this script that is cut short does nothing.
main() {
  from=$release
  to=$HOME/.local/bin
  if [ -f "$0" ] && [ -f "$(dirname -- "$0")/SHA256SUMS" ]; then from=$(dirname -- "$0"); fi
  while [ $# -gt 0 ]; do
    case $1 in
      --from) from=${2:?needs a folder or URL after --from} && shift ;;
      --to) to=${2:?needs a folder after --to} && shift ;;
      -h | --help) usage && return ;;
      *) fail "unknown argument $1; try --help" ;;
    esac
    shift
  done
  [ -n "$from" ] || fail "say where the release is, with --from FOLDER_OR_URL"

  target=$(own_target)
  program=hookguard
  case $target in *windows*) program=hookguard.exe ;; esac
  scratch=$(mktemp -d)
  draft=$to/.$program.$$
  trap 'rm -rf -- "$scratch" "$draft"' EXIT
  trap 'exit 1' HUP INT TERM

  fetch SHA256SUMS
  line=$(tr -d '\r' < "$scratch/SHA256SUMS" | grep -E "^[0-9a-f]{64} [ *]hookguard-[^/ ]+-$target\.tar\.gz\$") ||
    fail "$from/SHA256SUMS lists no archive for $target"
  [ "$(echo "$line" | wc -l)" -eq 1 ] || fail "$from/SHA256SUMS lists several archives for $target"
  archive=${line##*[ *]}
  fetch "$archive"
  [ "$(sha256 < "$scratch/$archive")" = "${line%% *}" ] ||
    fail "$archive does not match its checksum. Nothing was installed."

  (cd "$scratch" && tar -xzf "$archive")
  mkdir -p -- "$to"
  # A rename, since a session may start the hook at any moment.
  cp -- "$scratch/${archive%.tar.gz}/$program" "$draft"
  chmod 755 "$draft"
  version=$("$draft" --version) || fail "the binary does not run on this machine. Nothing was installed."
  mv -f -- "$draft" "$to/$program"

  printf 'Installed %s as %s\n' "$version" "$to/$program"
  found=$(command -v hookguard) || found=
  if [ -z "$found" ]; then
    printf 'Add %s to PATH, so that Claude Code finds it.\n' "$to"
  elif ! cmp -s "$found" "$to/$program"; then
    printf 'Another hookguard comes first on PATH: %s\n' "$found"
  fi
  echo 'Then, in a project, run: hookguard init'
}

main "$@"
