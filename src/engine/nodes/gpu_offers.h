#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/base/ids.h"
#include "model/accelerators.h"
#include "model/gpu.h"
#include "model/node.h"

namespace muster {

struct GpuKind {
  std::string model_words;  // As GpuModelWords.
  int64_t memory = 0;       // 0 if it is not known.

  bool operator==(const GpuKind&) const = default;
};

// The GPUs that a pod may get on one node by asking for an accelerator's resource.
struct GpuOffer {
  ResourceId resource{};
  std::string model;           // For people.
  std::vector<GpuKind> kinds;  // Each once.
  bool exact = false;          // They are whole GPUs, and none is of another kind.

  // The pod has no say in which it gets, so every one must do.
  bool AllMatch(const GpuSelector& selector) const;
};

// How a node hands out GPUs.
struct GpuRoutes {
  bool any = false;
  bool direct = false;
  bool plugin = false;         // It serves kGpu, by a device plugin or a DeviceClass.
  bool kubelet_picks = false;  // A device plugin offers GPUs, under any name.
  bool published = false;      // NVIDIA's DRA driver does.
  std::vector<GpuOffer> offers;
  std::vector<ResourceId> exposed;  // The names under which its kubelet could hand out a GPU that is out of use.

  // Null if there is none.
  const GpuOffer* OfferOf(ResourceId resource) const;
};

// From `published` where a DeviceClass stands in for the device plugin, else from the agent's `inventory`, which may be
// null, else from the node's labels.
GpuOffer DescribeOffer(const Node& node, const GpuNode* inventory, const std::vector<GpuKind>& published,
                       const Accelerators& accelerators, const Accelerator& accelerator);

// Whether a pod that asks for `name`, one of its accelerator's, could get this GPU from the node's device plugin.
bool IsOfferedAs(const Gpu& gpu, const GpuNode& inventory, const Node& node, std::string_view name);

// It has opted in, its GPUs are NVIDIA's, and no device plugin hands them out.
bool ServesDirectRoute(const Node& node, const GpuNode& inventory, const Accelerators& accelerators);

}  // namespace muster
