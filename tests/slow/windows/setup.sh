#!/bin/bash
# Installs Wine, a C compiler for Windows, and Rust's standard library for Windows.
set -eu
missing=()
command -v wine >/dev/null || missing+=(wine wine64)
command -v x86_64-w64-mingw32-gcc >/dev/null || missing+=(gcc-mingw-w64-x86-64)
if [ ${#missing[@]} -gt 0 ]; then
  as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
fi
bash tests/slow/powershell/setup.sh

# Where rustup cannot fetch the library, the tests build it from conda-forge's copy of its source.
version=$(rustc --version | cut -d' ' -f2)
source=$PWD/.venv/rust-src-$version
[ -d "$(rustc --print target-libdir --target x86_64-pc-windows-gnu)" ] || [ -d "$source/lib" ] ||
  rustup target add x86_64-pc-windows-gnu ||
  micromamba create --yes --quiet --no-deps --prefix "$source" --channel conda-forge "rust-src=$version"
