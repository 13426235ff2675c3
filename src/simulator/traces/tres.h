#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

// Slurm's trackable resources of a whole job, as in `cpu=8,gres/gpu:a100=2,gres/gpu=2,mem=64G,node=1`.
struct Tres {
  int64_t cpu = 0;  // Millicores.
  int64_t memory = 0;
  int gpus = 0;
  int nodes = 0;
  std::vector<std::string> gpu_types;
  bool shares_gpu = false;  // Through shards or MPS, which do not say how much of one.
};

// Nothing if the text is no such list, or an amount is out of range. Other resources, such as licences, are passed
// over.
std::optional<Tres> ParseTres(std::string_view text);

}  // namespace muster
