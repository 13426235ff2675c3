#include "engine/base/shape.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <string>

namespace muster {

// Covers what commonly differs: amounts, and the nodes that pods such as a DaemonSet's are pinned to.
size_t ShapeTable::KeyHash::operator()(const Key& key) const {
  const Demands* demands = key.demands;
  size_t hash = boost::hash_value(demands->direct_gpus.models);
  boost::hash_combine(hash, key.claims->unallocated.get());
  for (const auto& [name, amount] : demands->requests) boost::hash_combine(hash, amount);
  boost::hash_combine(hash, demands->direct_gpus.count * kWholeGpu + demands->direct_gpus.milli);
  boost::hash_combine(hash, demands->direct_gpus.memory);
  const auto add = [&hash](const std::vector<Requirement>& requirements) {
    for (const Requirement& requirement : requirements) boost::hash_combine(hash, requirement.values);
  };
  add(demands->node_selector.requirements);
  if (!demands->node_affinity) return hash;
  for (const NodeSelectorTerm& term : demands->node_affinity->terms) {
    add(term.labels);
    add(term.fields);
  }
  return hash;
}

ShapeRef ShapeTable::Intern(const std::shared_ptr<const Demands>& demands, const ClaimDemand& claims) {
  if (const auto known = shapes_.find({demands.get(), &claims}); known != shapes_.end()) return known->second;
  if (shapes_.size() >= sweep_at_) Sweep();
  auto shape = std::make_shared<const Shape>(Compile(demands, claims));
  shapes_.emplace(Key{shape->demands.get(), &shape->claims}, shape);
  return shape;
}

Shape ShapeTable::Compile(const std::shared_ptr<const Demands>& demands, const ClaimDemand& claims) {
  Shape shape{.serial = next_serial_++, .demands = demands, .claims = claims};
  for (const auto& [name, amount] : shape.demands->requests) {
    if (amount > 0) shape.requests.push_back({resources_.Intern(name), amount});
  }
  if (claims.least_milli > 0) shape.requests.push_back({kClaimedGpuId, claims.least_milli});
  const auto extended = [this](const Need& need) { return resources_.IsExtended(need.resource); };
  std::ranges::stable_partition(shape.requests, extended);
  const GpuRequest& direct = shape.direct_gpus();
  for (const std::string& model : direct.models) shape.models.push_back(gpu_models_.Intern(model));
  shape.direct_or_named = demands->direct_or_named();
  if (shape.direct_or_named) shape.gpu_names.push_back(kGpuId);
  for (const auto& [resource, amount] : shape.requests) {
    if (resources_.AcceleratorOf(resource)) shape.gpu_names.push_back(resource);
    if (resource != kGpuId && resources_.IsGpu(resource))
      shape.other_gpu_milli += std::min<int64_t>(amount, INT32_MAX) * kWholeGpu;
  }
  shape.gpu_milli = shape.Request(kGpuId) * kWholeGpu + shape.other_gpu_milli +
                    int64_t{direct.count} * std::max(direct.milli, 1) + claims.most_milli;
  shape.uses_devices = claims.any || direct.count > 0 || std::ranges::any_of(shape.requests, extended);
  shape.needs_linked_gpus =
      direct.count > 1 && direct.milli == kWholeGpu && std::ranges::count(shape.demands->needs, "nvlink") > 0;
  shape.takes_any_gpu =
      direct.milli > 0 && direct.memory == 0 && shape.models.empty() && shape.demands->gpu_selector.empty();
  return shape;
}

void ShapeTable::Sweep() {
  boost::unordered::erase_if(shapes_, [](const auto& item) { return item.second.use_count() == 1; });
  sweep_at_ = 2 * shapes_.size() + 256;
}

}  // namespace muster
