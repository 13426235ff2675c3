#!/usr/bin/env bash
# Stands in for NVIDIA's container runtime: runc, with the driver's library added to containers that ask for GPUs.
set -euo pipefail

for ((i = 1; i < $#; ++i)); do
  [[ ${!i} == --bundle ]] || continue
  spec=${*:i+1:1}/config.json
  jq 'def bind($from; $to): {source: $from, destination: $to, type: "bind", options: ["bind", "ro"]};
      if any(.process.env[]; startswith("NVIDIA_VISIBLE_DEVICES=") and . != "NVIDIA_VISIBLE_DEVICES=void") then
        .process.env += ["NVML_STAND_IN=/driver/gpus"] |
        .mounts += [bind("/run/driver"; "/driver"), bind("/run/driver/nvml.so"; "/usr/lib/libnvidia-ml.so.1")]
      else . end' "$spec" >"$spec.new"
  mv "$spec.new" "$spec"
done
exec runc "$@"
