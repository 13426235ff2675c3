#include "engine/ledger/limited_classes.h"

#include <algorithm>
#include <string>

#include "engine/ledger/ledger.h"

namespace muster {

bool LimitedClasses::Has(const Class& gpu_class, NodeId node, const Shape& shape) const {
  const Node* object = ledger_.nodes().Get(node);
  if (!object || !gpu_class.spec.node_labels.Matches(object->labels)) return false;
  const GpuSelector& selector = gpu_class.spec.gpus;
  if (gpu_class.accelerator != kGpuId) {
    const GpuOffer* offer = ledger_.state(node).routes.OfferOf(gpu_class.accelerator);
    return offer && shape.Request(gpu_class.accelerator) > 0 &&
           std::ranges::any_of(offer->kinds,
                               [&](const GpuKind& kind) { return selector.Matches(kind.model_words, kind.memory); });
  }
  if (shape.other_gpu_milli > 0 && shape.other_gpu_milli == shape.gpu_milli && !shape.claims.any) return false;
  const auto matches = [&](const std::string& model, int64_t memory) {
    const std::string words = GpuModelWords(model);
    return selector.Matches(words, memory) && shape.demands->gpu_selector.Matches(words, memory);
  };
  if (selector.empty()) return true;
  if (const GpuNode* inventory = ledger_.state(node).inventory; inventory && !inventory->gpus.empty())
    return std::ranges::any_of(inventory->gpus, [&](const Gpu& gpu) { return matches(gpu.model, gpu.memory); });
  if (matches(object->gpus.model, object->gpus.memory)) return true;
  return std::ranges::any_of(ledger_.devices().On(node), [&](const DeviceState* device) {
    const auto* model = std::get_if<std::string>(device->spec->Attribute(device->slice->driver + "/productName"));
    return model && matches(*model, static_cast<int64_t>(device->memory / kNanosPerUnit));
  });
}

int64_t LimitedClasses::MilliOf(const Class& gpu_class, const Allocation& allocation, int64_t milli) const {
  if (allocation.shape->demands->gpu_class == gpu_class.spec.resource_name) return milli;
  const bool placed = allocation.charged || allocation.held || (allocation.pod && !allocation.pod->node_name.empty());
  if (!placed || !Has(gpu_class, allocation.node, *allocation.shape)) return 0;
  // Only on the direct route is it known which of a mixed node's GPUs the pod has.
  const std::vector<DirectGpu>& devices = ledger_.state(allocation.node).devices;
  for (const GpuGrant& gpu : allocation.grants.gpus) {
    if (gpu.index < 0 || gpu.index >= std::ssize(devices)) continue;
    if (!gpu_class.spec.gpus.Matches(devices[gpu.index].model_words, devices[gpu.index].memory)) milli -= gpu.milli;
  }
  return milli;
}

void LimitedClasses::AddQuota(const Allocation& allocation, int64_t milli, Quota& quota) const {
  for (const Class& gpu_class : classes_) {
    const ResourceId accelerator = gpu_class.accelerator;
    const int64_t all = accelerator == kGpuId
                            ? milli
                            : InQuotaUnits(accelerator, allocation.shape->Request(accelerator), ledger_.resources());
    if (const int64_t part = all > 0 ? MilliOf(gpu_class, allocation, all) : 0; part > 0)
      quota.Add(gpu_class.resource, part);
  }
}

}  // namespace muster
