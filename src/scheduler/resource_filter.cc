#include "scheduler/resource_filter.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace muster {

void ResourceFilter::Set(Object object) {
  if (Pod* pod = std::get_if<Pod>(&object)) return SetPod(std::move(*pod));
  const bool offers_more = LearnOffers(object);
  pass_on_(std::move(object));
  if (offers_more) ReviewTrimmed();
}

void ResourceFilter::Remove(const Object& object) {
  if (const Pod* pod = std::get_if<Pod>(&object)) trimmed_.erase(pod->ref.Path());
}

bool ResourceFilter::LearnOffers(const Object& object) {
  const size_t before = admitted_.size();
  if (const auto* node = std::get_if<Node>(&object)) {
    for (const auto& [name, amount] : node->allocatable) admitted_.insert(name);
  } else if (const auto* gpus = std::get_if<ResourceClass>(&object)) {
    admitted_.insert(gpus->resource_name);
  } else if (const auto* devices = std::get_if<DeviceClass>(&object)) {
    admitted_.insert({devices->extended_resource, "deviceclass.resource.kubernetes.io/" + devices->ref.name});
  }
  return admitted_.size() > before;
}

bool ResourceFilter::Admit(const std::string& name) {
  if (admitted_.contains(name)) return true;
  if (unoffered_ == kMostUnoffered) return false;
  ++unoffered_;
  admitted_.insert(name);
  return true;
}

void ResourceFilter::SetPod(Pod pod) {
  if (!trimmed_.empty()) trimmed_.erase(pod.ref.Path());
  if (std::ranges::all_of(pod.demands->requests, [this](const Resources::Item& item) { return Admit(item.first); })) {
    return pass_on_(std::move(pod));
  }
  Pod trimmed = Trimmed(pod);
  trimmed_[trimmed.ref.Path()] = {.whole = std::move(pod), .names_passed = trimmed.demands->requests.size()};
  pass_on_(std::move(trimmed));
}

Pod ResourceFilter::Trimmed(Pod pod) const {
  std::vector<Resources::Item> kept;
  for (const Resources::Item& item : pod.demands->requests) {
    if (admitted_.contains(item.first)) {
      kept.push_back(item);
    } else if (pod.node_name.empty() && pod.problem.empty()) {
      pod.problem = fmt::format("it asks for {}, which no node offers", item.first);
    }
  }
  Demands demands = *pod.demands;
  demands.requests = Resources(std::move(kept));
  pod.demands = std::make_shared<const Demands>(std::move(demands));
  return pod;
}

// A cluster seldom gains a kind of resource, so it can afford to look at every trimmed pod then.
void ResourceFilter::ReviewTrimmed() {
  for (auto at = trimmed_.begin(); at != trimmed_.end();) {
    auto& [whole, names_passed] = at->second;
    Pod pod = Trimmed(whole);
    const size_t names = pod.demands->requests.size();
    if (std::exchange(names_passed, names) != names) pass_on_(std::move(pod));
    at = names == whole.demands->requests.size() ? trimmed_.erase(at) : std::next(at);
  }
}

}  // namespace muster
