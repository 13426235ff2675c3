#include "engine/ledger/shape.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>

namespace muster {

int64_t Shape::Request(ResourceId resource) const {
  const auto need = std::ranges::find(requests, resource, &Need::resource);
  return need == requests.end() ? 0 : need->amount;
}

// Covers what commonly differs: amounts, and the nodes that pods such as a DaemonSet's are pinned to.
size_t ShapeTable::HashOfPointee::operator()(const Demands* demands) const {
  size_t hash = boost::hash_value(demands->direct_gpus.models);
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

ShapeRef ShapeTable::Intern(std::shared_ptr<const Demands> demands) {
  if (const auto known = shapes_.find(demands.get()); known != shapes_.end()) return known->second;
  if (shapes_.size() >= sweep_at_) Sweep();
  auto shape = std::make_shared<const Shape>(Compile(std::move(demands)));
  shapes_.emplace(shape->demands.get(), shape);
  return shape;
}

Shape ShapeTable::Compile(std::shared_ptr<const Demands> demands) {
  Shape shape{.serial = next_serial_++, .demands = std::move(demands)};
  for (const auto& [name, amount] : shape.demands->requests) {
    if (amount > 0) shape.requests.push_back({resources_.Intern(name), amount});
  }
  const auto extended = [this](const Need& need) { return resources_.IsExtended(need.resource); };
  std::ranges::stable_partition(shape.requests, extended);
  const GpuRequest& direct = shape.direct_gpus();
  for (const std::string& model : direct.models) shape.models.push_back(gpu_models_.Intern(model));
  shape.gpu_milli = shape.Request(kGpuId) * kWholeGpu + int64_t{direct.count} * std::max(direct.milli, 1);
  shape.uses_devices = direct.count > 0 || std::ranges::any_of(shape.requests, extended);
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
