#!/usr/bin/env bash
# Builds this platform's packages into dist/, with a wheel for each Python that it is given. Then it installs each
# outside the checkout, and runs it.
set -euo pipefail
dist=$PWD/dist

for python in "$@"; do
  # `maturin build` would bypass the build backend, and leave the command out of the wheel.
  "$python" -m pip install build
  "$python" -m build --wheel --outdir "$dist/pypi"
done
node bindings-node/build.js
node bindings-node/pack.js "$dist/npm"

refuses() {
  local code=0
  "$@" check --config hookline.yaml --shell 'cat vendor/a' || code=$?
  test "$code" = 2
}

trial=$(mktemp -d)
cp -R examples/demo/. "$trial"
cd "$trial"
for python in "$@"; do
  "$python" -m venv --clear venv
  scripts=venv/bin
  if [ -d venv/Scripts ]; then scripts=venv/Scripts; fi
  "$scripts/python" -m pip install --no-index --find-links "$dist/pypi" hookline
  "$scripts/python" demo.py | grep "deny: vendor/ is off limits."
  refuses "$scripts/hookline"
done
echo '{}' > package.json
npm install --offline --no-audit "$dist"/npm/*.tgz
node demo.mjs | grep "deny: vendor/ is off limits."
refuses npx hookline
