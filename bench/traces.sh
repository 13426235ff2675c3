#!/usr/bin/env bash
# Prints the packing, waiting and fault tables of docs/performance.md.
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

# Parameters were chosen on the first four.
runs=(cluster01:8 cluster02:14 cluster02:20 cluster04:80 cluster01:10 cluster02:16 cluster04:72 cluster04:88)

# replay TRACE:NODES CONFIG FLAG...
replay() {
  local jobs
  jobs=$(files "${1%:*}.csv" | head -n 1)
  "$muster" simulate --pods "$jobs" --node-count "${1#*:}" --config <(echo "$2") "${@:3}" 2>/dev/null
}

# The mean wait, and the 95th percentile for 16 GPUs or more.
waits() { replay "$@" | awk '$1 ~ /^(muster|fifo|greedy)$/ && !mean { mean = $4 } $1 == "16+" { print mean, $6 }'; }

[[ -n $(files cluster01.csv) ]] || exit 0
declare -A greedy fifo
for run in "${runs[@]}"; do
  greedy[$run]=$(waits "$run" '{}' --policy greedy)
  fifo[$run]=$(waits "$run" '{}' --policy fifo)
done

echo
echo "| Order | Declared factor | All eight | The first four | The other four |"
echo "|---|---|---|---|---|"
for order in age throughput; do
  for factor in 2 0; do
    for run in "${runs[@]}"; do
      echo "$(waits "$run" "order: $order" --declared-factor "$factor") ${greedy[$run]} ${fifo[$run]}"
    done | awk -v start="| $order | $factor" '
      function ratios(means, tails, n) { return sprintf(" | %.2f and %.2f", exp(means / n), exp(tails / n)) }
      { half = NR > 4; mean[half] += log($1 / $3); tail[half] += log($2 / $6) }
      END {
        print start ratios(mean[0] + mean[1], tail[0] + tail[1], 8) ratios(mean[0], tail[0], 4) ratios(mean[1], tail[1], 4) " |"
      }'
  done
done

echo
echo "| Run | Declared factor | Jobs | Estimated | Median wait, h | Median error, h | P90 error, h | In range, % |"
echo "|---|---|---|---|---|---|---|---|"
for run in "${runs[@]}"; do
  for factor in 2 0; do
    replay "$run" '{}' --declared-factor "$factor" --estimate-every 50 |
      awk -v start="| $run | $factor" -v OFS=' | ' '/^Estimates/ { on = 1 } on && $1 == "muster" { $1 = start; print $0 " |" }'
  done
done

faults=$(files fault_trace.json | head -n 1)
[[ -n $faults ]] || exit 0
echo
echo "| Places kept for | Failures | Lost GPU h | Stalled GPU h | Idled GPU h |"
echo "|---|---|---|---|---|"
# The jobs span two months and the faults a year, so each sixth of the year is laid over the jobs in turn.
for timeout in 5m 0s; do
  for day in 0 58 116 174 232 290; do
    replay cluster04:80 "holds: {replacementTimeout: $timeout}" --fault-fleet 400 --restart-delay 2m \
      --faults <(jq --argjson day "$day" 'map(.event_time -= $day | select(.event_time >= 0))' "$faults")
  done | awk -v timeout="$timeout" -v OFS=' | ' '
    $1 == "muster" && NF == 10 { failures += $8 }
    $1 == "muster" && NF == 4 { lost += $2; stalled += $3; idled += $4 }
    END { print "| " timeout, failures, lost, stalled, idled " |" }'
done
