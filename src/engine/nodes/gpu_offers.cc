#include "engine/nodes/gpu_offers.h"

#include <algorithm>
#include <utility>

#include "engine/base/mig.h"

namespace muster {

bool GpuOffer::AllMatch(const GpuSelector& selector) const {
  return exact && std::ranges::all_of(
                      kinds, [&](const GpuKind& kind) { return selector.Matches(kind.model_words, kind.memory); });
}

const GpuOffer* GpuRoutes::OfferOf(ResourceId resource) const {
  const auto found = std::ranges::find(offers, resource, &GpuOffer::resource);
  return found == offers.end() ? nullptr : &*found;
}

GpuOffer DescribeOffer(const Node& node, const GpuNode* inventory, const std::vector<GpuKind>& published,
                       const Accelerators& accelerators, const Accelerator& accelerator) {
  const AdvertisedGpus labelled = accelerator.AdvertisedBy(node);
  const int64_t advertised = node.allocatable.Get(accelerator.resource);
  GpuOffer offer{.model = labelled.model};
  const auto is_named = [](const GpuKind& kind) { return kind.model_words != " "; };
  if (accelerator.resource == kGpu && advertised == 0 && std::ranges::any_of(published, is_named)) {
    offer.kinds = published;
    offer.exact = true;
    return offer;
  }
  int64_t listed = 0;
  bool in_parts = labelled.in_parts;
  for (size_t i = 0; inventory && i < inventory->gpus.size(); ++i) {
    const Gpu& gpu = inventory->gpus[i];
    if (&accelerators.Of(gpu, node) != &accelerator || !IsOfferedAs(gpu, *inventory, node, accelerator.resource))
      continue;
    ++listed;
    in_parts |= gpu.mig;
    if (offer.model == accelerator.resource && !gpu.model.empty()) offer.model = gpu.model;
    GpuKind kind{GpuModelWords(gpu.model), gpu.memory};
    if (std::ranges::count(offer.kinds, kind) == 0) offer.kinds.push_back(std::move(kind));
  }
  if (listed == 0) offer.kinds = {{GpuModelWords(labelled.model), labelled.memory}};
  offer.exact = !in_parts && (listed > 0 ? listed : labelled.count) >= std::max<int64_t>(advertised, 1);
  return offer;
}

bool IsOfferedAs(const Gpu& gpu, const GpuNode& inventory, const Node& node, std::string_view name) {
  // An agent that names no GPU in MIG mode, on a node that has slices, cannot tell.
  if (IsMigResource(name)) return gpu.mig || std::ranges::none_of(inventory.gpus, &Gpu::mig);
  // Slices go by the name of whole GPUs unless they have names of their own.
  return !gpu.mig || !node.gpus.some_partitioned;
}

bool ServesDirectRoute(const Node& node, const GpuNode& inventory, const Accelerators& accelerators) {
  const Accelerator& nvidia = *accelerators.begin();
  return node.labels.Find(kGpuRouteLabel) == "direct" && !nvidia.IsOfferedBy(node) &&
         std::ranges::all_of(inventory.gpus, [&](const Gpu& gpu) { return &accelerators.Of(gpu, node) == &nvidia; });
}

}  // namespace muster
