#!/usr/bin/env bash
# Prints the packing and waiting tables of docs/performance.md.
# Usage: traces.sh MUSTER FOLDER [SEEDS]. FOLDER holds the public traces, at any depth.
set -euo pipefail

muster=$1 folder=${2:-} seeds=${3:-10}
if [[ ! -d $folder ]]; then
  echo "Name the folder that holds the traces, as in ./dev bench traces FOLDER. docs/traces.md says where to get them." >&2
  exit 2
fi

files() { find -H "$folder" -name "$1" | sort; }

nodes=$(files openb_node_list_gpu_node.csv | head -n 1)
echo "| Variant | Muster | FGD | Best fit |"
echo "|---|---|---|---|"
files 'openb_pod_list_*.csv' | while read -r pods; do
  variant=$(basename "$pods" .csv)
  "$muster" simulate --nodes "$nodes" --pods "$pods" --fill --shuffle --load 130 --seeds "$seeds" \
    --policy muster,fgd,best-fit |
    awk -v variant="${variant#openb_pod_list_}" '
      $1 ~ /^(muster|fgd|best-fit)$/ { cells = cells " | " $2 " / " $3 }
      END { print "| " variant cells " |" }'
done

echo
echo "| Trace | Nodes | Declared times | Policy | Mean wait, h | P95 wait of 16+ GPUs, h |"
echo "|---|---|---|---|---|---|"
# waits TRACE NODES FACTOR POLICIES
waits() {
  local jobs
  jobs=$(files "$1.csv" | head -n 1)
  [[ -n $jobs ]] || return 0
  "$muster" simulate --pods "$jobs" --node-count "$2" --declared-factor "$3" --policy "$4" |
    awk -v start="| $1 | $2 | $([[ $3 == 0 ]] && echo none || echo "$3 x true") | " '
      $1 ~ /^(muster|fifo|greedy)$/ { mean[$1] = $4 }
      $1 == "16+" { print start $2 " | " mean[$2] " | " $6 " |" }'
}
for cluster in cluster04:80 cluster02:16; do
  waits "${cluster%:*}" "${cluster#*:}" 2 muster
  waits "${cluster%:*}" "${cluster#*:}" 0 muster,greedy,fifo
done
