#!/usr/bin/env bash
# image_root.sh PROGRAM FOLDER
# Lays out the files of Muster's container image in FOLDER, from this machine's libraries.
set -euo pipefail
umask 022

[[ $# -eq 2 && -x $1 ]] || {
  echo "Usage: image_root.sh PROGRAM FOLDER" >&2
  exit 2
}
program=$1 root=$2
mkdir "$root"
mkdir -p "$root"/{etc/ld.so.conf.d,usr/{bin,lib,lib64},var/lib/dpkg/status.d}
mkdir -m 1777 "$root/tmp"
for folder in bin lib lib64; do ln -s "usr/$folder" "$root/$folder"; done

strip -o "$root/usr/bin/muster" "$program"
chmod 755 "$root/usr/bin/muster"
ln -s muster "$root/usr/bin/kubectl-muster"
install -D -m 644 "$(dirname "${BASH_SOURCE[0]}")/../LICENSE" "$root/usr/share/doc/muster/copyright"
install -m 644 "$(dirname "${BASH_SOURCE[0]}")/../node_modules/uplot/LICENSE" "$root/usr/share/doc/muster/copyright.uplot"

needed=$(ldd "$program" /bin/sh)
if grep 'not found' <<<"$needed" >&2; then exit 1; fi
mapfile -t files < <(grep -o '/[^ ]* (' <<<"$needed" | cut -d' ' -f1 | sort -u)
# NVIDIA's runtime adds the driver's libraries and nvidia-smi, which need these parts of the C library.
libc=$(printf '%s\n' "${files[@]}" | grep '/libc\.so')
files+=("${libc%/*}"/{libdl.so.2,libpthread.so.0,librt.so.1,libutil.so.1})
# A shell for `--burn-in-command`, and the authorities for a Prometheus behind HTTPS.
files+=(/bin/sh /etc/ssl/certs/ca-certificates.crt)
for file in "${files[@]}"; do install -D -m "$(stat -L -c %a "$file")" "$file" "$root$file"; done

# For time windows.
mkdir "$root/usr/share/zoneinfo"
tar -c -C /usr/share/zoneinfo --exclude={./right,./posix,./localtime} . | tar -x -C "$root/usr/share/zoneinfo"

printf '%s\n' 'root:x:0:0::/:/bin/sh' 'muster:x:65532:65532::/:/bin/sh' >"$root/etc/passwd"
printf '%s\n' 'root:x:0:' 'muster:x:65532:' >"$root/etc/group"
cat /etc/os-release >"$root/etc/os-release"
# NVIDIA's runtime adds its folders to the loader's cache, if the image has one.
echo 'include /etc/ld.so.conf.d/*.conf' >"$root/etc/ld.so.conf"
/sbin/ldconfig -X -r "$root"
rm -rf "$root/var/cache"

# Each package's licence, and its version where vulnerability scanners look for it.
command -v dpkg-query >/dev/null || exit 0
# dpkg may know a file by its path with or without /usr.
owners=$(realpath "${files[@]}" | sed 'p; s|^/usr||' | xargs dpkg-query --search 2>/dev/null || true)
for package in $(grep -v '^diversion' <<<"$owners" | cut -d' ' -f1 | sed 's/:$//' | sort -u) ca-certificates tzdata; do
  dpkg-query --status "$package" >"$root/var/lib/dpkg/status.d/${package%:*}"
  licence=/usr/share/doc/${package%:*}/copyright
  if [[ -f $licence ]]; then install -D -m 644 "$licence" "$root$licence"; fi
done
