#!/usr/bin/env bash
# Runs build.sh in a manylinux or musllinux image. Those have every Python, but neither Node nor Rust.
set -euo pipefail

if command -v apk; then
  apk add --no-cache nodejs npm
else
  dnf module install --assumeyes nodejs:20
fi
curl --proto '=https' --silent --show-error --fail https://sh.rustup.rs | sh -s -- -y --profile minimal
export PATH=$HOME/.cargo/bin:$PATH
exec bash .github/build.sh /opt/python/cp310-cp310/bin/python /opt/python/cp314-cp314t/bin/python
