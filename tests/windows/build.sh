#!/usr/bin/env bash
# Builds hookguard.exe and the suite's helpers into target/wine/bin. $1 is a Rust toolchain that has rust-src.
set -euo pipefail
cd "$(dirname "$0")/../.."

toolchain=$1
target=x86_64-pc-windows-gnu
out=target/wine/bin
mkdir -p "$out" "$toolchain/lib/rustlib/$target/lib"

# The standard library is built from source, which leaves out these two objects. On x86-64 they hold nothing.
for object in rsbegin rsend; do
  x86_64-w64-mingw32-gcc -c -x c /dev/null -o "$toolchain/lib/rustlib/$target/lib/$object.o"
done
PATH=$toolchain/bin:$PATH RUSTC_BOOTSTRAP=1 CARGO_PROFILE_DEV_DEBUG=false CARGO_PROFILE_DEV_PANIC=abort \
  cargo build --locked -Zbuild-std=std,panic_abort --target $target --target-dir target/cross
cp target/cross/$target/debug/hookguard.exe "$out"

x86_64-w64-mingw32-gcc -Wall -Wextra -Werror -shared tests/windows/bcryptprimitives.c -o "$out/bcryptprimitives.dll"
x86_64-w64-mingw32-gcc -Wall -Wextra -Werror tests/windows/stand-in.c -o "$out/stand-in.exe"
x86_64-w64-mingw32-gcc -Wall -Wextra -Werror -municode tests/windows/git.c -o "$out/git.exe"
