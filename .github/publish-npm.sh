#!/usr/bin/env bash
# Publishes the tarballs that `bindings-node/pack.js` has put in a folder. A second run takes up where one has failed.
set -euo pipefail
cd "$1"

publish() {
  if [ -z "$(npm view "$1@$version" version 2>/dev/null)" ]; then
    npm publish "./$2" --access public --tag "$tag"
  fi
}

main=$(echo hookline-[0-9]*.tgz)
version=${main#hookline-}
version=${version%.tgz}
tag=latest
if [[ $version == *-* ]]; then tag=next; fi

# npm passes over an optional package that it cannot find, so `hookline` goes last.
for tarball in hookline-[a-z]*.tgz; do
  platform=${tarball#hookline-}
  publish "@hookline/${platform%"-$version.tgz"}" "$tarball"
done
publish hookline "$main"
