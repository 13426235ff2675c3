#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kube/client.h"
#include "model/gpu.h"

namespace muster {

enum class GpuCommand : uint8_t {
  kCordon,
  kUncordon,
  kRelease,  // Uncordons, and asks the agent to drop its verdict.
};

// Edits the node's GpuNode in one write that loses nobody else's. `gpus` are UUIDs or indexes; returns their UUIDs.
// Throws InputError for a GPU that the node lacks, and std::runtime_error if the server refuses.
std::vector<std::string> OrderGpus(ApiClient& client, GpuCommand order, const std::string& node,
                                   const std::vector<std::string>& gpus, const GpuNode::Cordon& cordon = {});

}  // namespace muster
