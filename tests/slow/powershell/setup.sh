#!/bin/bash
# Installs PowerShell from conda-forge, unless it is on the PATH.
set -eu
command -v pwsh >/dev/null || [ -x .venv/powershell/bin/pwsh ] ||
  micromamba create --yes --quiet --prefix "$PWD/.venv/powershell" --channel conda-forge powershell
