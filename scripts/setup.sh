# shellcheck shell=bash disable=SC2034
# Installs what `dev` needs. Sourced by it.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/muster
control_plane_packages=(kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd kubernetes-helm)
# The oldest that the chart claims, and the oldest whose DRA Muster speaks.
oldest_kubernetes=1.30.3
oldest_kubernetes_with_dra=1.32.3
node_programs=$cache/node
# The tests upgrade from this commit.
earlier_commit=b3c493b
earlier_release=$cache/release-$earlier_commit

say() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'dev: %s\n' "$*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null; }

as_root() {
  if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi
}

# any_installed 'a|b'
any_installed() {
  local name
  for name in ${1//|/ }; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$name" 2>/dev/null) =~ (^|$'\n')installed ]]; then return 0; fi
  done
  return 1
}

# first_available 'a|b'. With none, prints the last, so that apt-get names it in its error.
first_available() {
  local name
  for name in ${1//|/ }; do
    if [[ $(LC_ALL=C apt-cache policy "$name") =~ Candidate:\ [0-9] ]]; then break; fi
  done
  echo "$name"
}

update_package_lists() {
  [[ -z ${package_lists_updated:-} ]] || return 0
  package_lists_updated=true
  # One unreachable source fails the update, though the others may have all that is needed.
  as_root apt-get update -qq >&2 || true
}

need_packages() {
  if ! have dpkg-query || ! have apt-get; then
    say "This system has no apt-get. If the build fails, install its counterparts of: $*"
    return
  fi
  local choices missing=() names=()
  for choices in "$@"; do
    any_installed "$choices" || missing+=("$choices")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0

  [[ $EUID -eq 0 ]] || have sudo || die "There is no sudo. Have root install these packages: ${missing[*]}"
  say "Installing ${missing[*]}"
  update_package_lists
  for choices in "${missing[@]}"; do names+=("$(first_available "$choices")"); done
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${names[@]}" >&2 ||
    die "Could not install ${names[*]}."
}

missing_programs() {
  local program
  for program in "$@"; do have "$program" || printf '%s ' "$program"; done
}

# conda_install PREFIX PACKAGE...
conda_install() {
  local installer
  for installer in micromamba mamba conda; do
    have "$installer" || continue
    say "Installing ${*:2} in $1 with $installer"
    rm -rf "$1"
    mkdir -p "$cache"
    if "$installer" create -y -q -p "$1" --override-channels -c conda-forge "${@:2}" >&2; then return 0; fi
  done
  return 1
}

# need_control_plane PROGRAM...
# Puts the programs on PATH: from KUBEBUILDER_ASSETS, PATH itself or the cache, in that order, filling the cache if
# any is missing. Says how to get them if it cannot.
need_control_plane() {
  local prefix=$cache/control-plane missing
  export PATH=${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$PATH:$prefix/bin
  missing=$(missing_programs "$@")
  [[ -n $missing ]] || return 0

  if conda_install "$prefix" "${control_plane_packages[@]}"; then
    missing=$(missing_programs "$@")
    [[ -n $missing ]] || return 0
  fi
  cat >&2 <<END
Found no ${missing% }. To get a control plane, do one of these and run this again:
  - install micromamba, mamba or conda, which this script then uses to fetch one from conda-forge;
  - put the programs on PATH, or set KUBEBUILDER_ASSETS to a folder that holds them.
END
  return 1
}

# need_kubernetes VERSION
# Puts that version's servers in $cache/kubernetes-VERSION/bin.
need_kubernetes() {
  [[ -x $cache/kubernetes-$1/bin/kube-apiserver ]] || conda_install "$cache/kubernetes-$1" "kubernetes-server=$1"
}

# unpack_packages PREFIX 'a|b'...
# For Debian's servers, since installing them would start them. PREFIX appears only once it is complete.
unpack_packages() {
  local prefix=$1 choices names=() file
  have apt-get || return 1
  say "Unpacking ${*:2} in $prefix"
  update_package_lists
  for choices in "${@:2}"; do names+=("$(first_available "$choices")"); done
  rm -rf "$prefix" "$prefix.new"
  mkdir -p "$prefix.new"
  (cd "$prefix.new" && apt-get download -qq "${names[@]}") >&2 || return 1
  for file in "$prefix.new"/*.deb; do
    dpkg-deb -x "$file" "$prefix.new" || return 1
    rm "$file"
  done
  mv "$prefix.new" "$prefix"
}

# Puts Prometheus and promtool on PATH. Debian 13 moved promtool to a package of its own.
need_prometheus() {
  export PATH=$PATH:$cache/prometheus/usr/bin
  { have prometheus && have promtool; } || unpack_packages "$cache/prometheus" prometheus 'promtool|prometheus'
}

need_node_programs() {
  [[ -d $node_programs ]] || unpack_packages "$node_programs" containerd runc containernetworking-plugins busybox-static
}
