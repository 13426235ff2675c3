#!/usr/bin/env bash
# oci_archive.sh FOLDER NAME:TAG CONFIG ARCHIVE
# Packs FOLDER as an image of one layer, in OCI's layout. CONFIG is the JSON that says how to run it.
# The same files give the same archive.
set -euo pipefail
umask 022

[[ $# -eq 4 && -d $1 && $2 == ?*:?* ]] || {
  echo "Usage: oci_archive.sh FOLDER NAME:TAG CONFIG ARCHIVE" >&2
  exit 2
}
folder=$1 name=$2 config=$3 archive=$4
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/image/blobs/sha256"

case $(uname -m) in
  x86_64) architecture=amd64 ;;
  aarch64) architecture=arm64 ;;
  *) architecture=$(uname -m) ;;
esac

pack() { tar --create --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner "$@"; }

hash_of() { sha256sum <"$work/$1" | cut -d' ' -f1; }

# add_blob FILE MEDIA_TYPE
# Prints the fields by which other parts of the image refer to it.
add_blob() {
  cp "$work/$1" "$work/image/blobs/sha256/$(hash_of "$1")"
  printf '"mediaType": "application/vnd.oci.image.%s", "digest": "sha256:%s", "size": %s' \
    "$2" "$(hash_of "$1")" "$(stat -c %s "$work/$1")"
}

pack -f "$work/layer" -C "$folder" .
gzip --no-name --keep "-${GZIP_LEVEL:-6}" "$work/layer"
cat >"$work/config" <<END
{"architecture": "$architecture", "os": "linux", "config": $config,
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$(hash_of layer)"]}}
END
cat >"$work/manifest" <<END
{"schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json",
 "config": {$(add_blob config config.v1+json)}, "layers": [{$(add_blob layer.gz layer.v1.tar+gzip)}]}
END
cat >"$work/image/index.json" <<END
{"schemaVersion": 2, "manifests": [{$(add_blob manifest manifest.v1+json), "annotations":
 {"io.containerd.image.name": "docker.io/library/$name", "org.opencontainers.image.ref.name": "${name#*:}"}}]}
END
echo '{"imageLayoutVersion": "1.0.0"}' >"$work/image/oci-layout"
# What `docker load` reads.
cat >"$work/image/manifest.json" <<END
[{"Config": "blobs/sha256/$(hash_of config)", "RepoTags": ["$name"], "Layers": ["blobs/sha256/$(hash_of layer.gz)"]}]
END
pack -f "$archive" -C "$work/image" blobs index.json manifest.json oci-layout
