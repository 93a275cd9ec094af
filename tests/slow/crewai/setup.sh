#!/bin/bash
# CrewAI is large, and needs older releases of mcp and pydantic than the other frameworks. So it has its own environment.
set -eu
cd "$(dirname "$0")"
[ .venv/.installed -nt packages.txt ] && exit
python3 -m venv .venv
.venv/bin/pip install --quiet -r packages.txt
touch .venv/.installed
