# shellcheck shell=bash disable=SC2154
# The checks of `./dev lint`. Sourced by it; reads its $root, $cache and $jobs.

check_format() {
  say "clang-format"
  find src tests bench \( -name '*.cc' -o -name '*.h' \) -print0 |
    xargs -0 -n 50 -P "$jobs" clang-format-19 --dry-run --Werror ||
    die "Run clang-format-19 -i on the files above."
}

check_shell() {
  say "shellcheck"
  shellcheck --external-sources dev .ci/run scripts/*.sh bench/*.sh examples/tutorial/*.sh tests/node/*.sh tests/node/cluster/*.sh
}

check_pages() {
  say "ESLint and tsc"
  have npm || need_packages npm
  if [[ ! node_modules/.package-lock.json -nt package-lock.json ]]; then npm ci --silent --ignore-scripts; fi
  npm run --silent lint
}

# tidy_unit FILE
# Lints one entry of the compilation database, unless the same text has passed under the same checks before.
tidy_unit() {
  set -euo pipefail
  local unit=$1 entry compile key output
  entry=$(jq --arg unit "$unit" 'first(.[] | select(.file == $unit))' build/compile_commands.json)
  compile=$(jq -r '.command | sub(" -o [^ ]+ -c "; " ")' <<<"$entry")
  key=$({
    clang-tidy-19 --version
    cat .clang-tidy
    echo "$compile"
    # Comments and macros count: NOLINT is one, and some checks read the other.
    cd "$(jq -r .directory <<<"$entry")" && sh -c "$compile -E -C -dD -P -w"
  } | sed "s|$root||g" | sha256sum)
  local passed=$cache/tidy/${key%% *}
  if [[ ! -e $passed ]]; then
    echo "    ${unit#"$root/"}"
    if ! output=$(clang-tidy-19 --quiet -p build --config-file=.clang-tidy "$unit" 2>&1); then
      echo "$output"
      return 1
    fi
  fi
  touch "$passed"
}

check_tidy() {
  say "clang-tidy"
  mkdir -p "$cache/tidy"
  find "$cache/tidy" -type f -mtime +30 -delete
  export -f tidy_unit
  # shellcheck disable=SC2016 # The inner shell expands $1.
  jq -r '[.[].file] | unique | .[]' build/compile_commands.json |
    root=$root cache=$cache xargs -d '\n' -n 1 -P "$jobs" bash -c 'tidy_unit "$1"' tidy ||
    die "clang-tidy found the problems above."
}
