#!/bin/bash
# Installs the browsers that the approvals page is tested in, and a reverse proxy.
set -eu
missing=()
command -v chromium >/dev/null || missing+=(chromium fonts-dejavu-core)
command -v firefox-esr >/dev/null || command -v firefox >/dev/null || missing+=(firefox-esr)
PATH=$PATH:/usr/sbin command -v nginx >/dev/null || missing+=(nginx-light)
[ ${#missing[@]} -gt 0 ] || exit 0
as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
as_root apt-get update -qq
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
