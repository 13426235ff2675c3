# shellcheck shell=bash disable=SC2154
# Installs what `dev` needs. Sourced by it; reads its $cache.

control_plane_packages=(kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd kubernetes-helm)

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
  # One unreachable source fails the update, though the others may have all that is needed.
  as_root apt-get update -qq >&2 || true
  for choices in "${missing[@]}"; do names+=("$(first_available "$choices")"); done
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${names[@]}" >&2 ||
    die "Could not install ${names[*]}."
}

missing_programs() {
  local program
  for program in "$@"; do have "$program" || printf '%s ' "$program"; done
}

# need_control_plane PROGRAM...
# Puts the programs on PATH: from KUBEBUILDER_ASSETS, PATH itself or the cache, in that order, filling the cache if
# any is missing. Says how to get them if it cannot.
need_control_plane() {
  local prefix=$cache/control-plane missing installer
  export PATH=${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$PATH:$prefix/bin
  missing=$(missing_programs "$@")
  [[ -n $missing ]] || return 0

  for installer in micromamba mamba conda; do
    have "$installer" || continue
    say "Installing a Kubernetes control plane in $prefix with $installer"
    rm -rf "$prefix"
    mkdir -p "$cache"
    if "$installer" create -y -q -p "$prefix" --override-channels -c conda-forge "${control_plane_packages[@]}" >&2; then
      missing=$(missing_programs "$@")
      [[ -n $missing ]] || return 0
    fi
  done
  cat >&2 <<END
Found no ${missing% }. To get a control plane, do one of these and run this again:
  - install micromamba, mamba or conda, which this script then uses to fetch one from conda-forge;
  - put the programs on PATH, or set KUBEBUILDER_ASSETS to a folder that holds them.
END
  return 1
}

# Puts Debian's Prometheus server and promtool on PATH. They are unpacked into the cache, as installing them would start
# a service that listens on every interface.
need_prometheus() {
  local prefix=$cache/prometheus package
  export PATH=$PATH:$prefix/usr/bin
  have prometheus && have promtool && return 0
  have apt-get || return 1
  say "Unpacking Prometheus in $prefix"
  mkdir -p "$prefix"
  as_root apt-get update -qq >&2 || true
  # Debian 13 moved promtool to a package of its own.
  for package in prometheus "$(first_available 'promtool|prometheus')"; do
    (cd "$prefix" && rm -f ./*.deb && apt-get download -qq "$package" && dpkg-deb -x ./*.deb . && rm ./*.deb) >&2 || return 1
    have promtool && break
  done
}
