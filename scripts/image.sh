#!/usr/bin/env bash
# image.sh PROGRAM ARCHIVE [TAG]
# Builds the container image muster:TAG. The tag is the program's version unless given.
set -euo pipefail

[[ $# =~ ^[23]$ && -x $1 ]] || {
  echo "Usage: image.sh PROGRAM ARCHIVE [TAG]" >&2
  exit 2
}
scripts=$(dirname "${BASH_SOURCE[0]}")
version=$("$1" --version)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# How the image is run is said once, in the Dockerfile.
setting() { sed -n "s/^$1 //p" "$scripts/../Dockerfile"; }
config=$(printf '{"User": "%s", "Env": ["%s"], "Entrypoint": %s, "Cmd": %s}' \
  "$(setting USER)" "$(setting ENV)" "$(setting ENTRYPOINT)" "$(setting CMD)")

"$scripts/image_root.sh" "$1" "$work/root"
"$scripts/oci_archive.sh" "$work/root" "muster:${3:-${version##* }}" "$config" "$2"
