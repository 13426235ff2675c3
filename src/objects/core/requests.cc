#include "objects/core/requests.h"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "objects/fields.h"

namespace muster {
namespace {

// A bound pod is counted however many containers and names it has, so no step here may cost their product.
// The keys point into the document.
using AmountsByName = std::map<std::string_view, int64_t>;

AmountsByName ReadAmounts(const Json& mapping) {
  AmountsByName amounts;
  for (const auto& [name, value] : mapping.Fields()) amounts[name] = ReadAmount(name, value);
  return amounts;
}

void AddAmounts(AmountsByName& to, const AmountsByName& more) {
  for (const auto& [name, amount] : more) {
    int64_t& sum = to[name];
    sum = std::min(sum + amount, kMaxAmount);
  }
}

void RaiseAmounts(AmountsByName& to, const AmountsByName& least) {
  for (const auto& [name, amount] : least) {
    int64_t& most = to[name];
    most = std::max(most, amount);
  }
}

// A limit stands in for a missing request, as the API server would have it.
AmountsByName ContainerRequests(const Json& container) {
  const Json resources = container["resources"];
  AmountsByName requests = ReadAmounts(resources["requests"]);
  for (const auto& [name, limit] : resources["limits"].Fields()) {
    if (!requests.contains(name)) requests[name] = ReadAmount(name, limit);
  }
  return requests;
}

bool IsResizeRefused(const Json& pod_status) {
  return FindCondition(pod_status, "PodResizePending")["reason"].String() == "Infeasible";
}

// While a container is being resized it takes the most of what it asks for, was granted, and runs with.
class RunningContainers {
 public:
  RunningContainers(const Json& pod_status, std::string_view list) {
    for (const Json& status : pod_status[list].Items()) {
      if (status["resources"]) statuses_[status["name"].String()] = status;
    }
    resize_refused_ = !statuses_.empty() && IsResizeRefused(pod_status);
  }

  AmountsByName RequestsOf(const Json& container) const {
    AmountsByName requests = ContainerRequests(container);
    const auto found = statuses_.find(container["name"].String());
    if (found == statuses_.end()) return requests;
    if (resize_refused_) requests.clear();
    RaiseAmounts(requests, ReadAmounts(found->second["resources"]["requests"]));
    RaiseAmounts(requests, ReadAmounts(found->second["allocatedResources"]));
    return requests;
  }

 private:
  std::map<std::string_view, Json> statuses_;
  bool resize_refused_ = false;
};

AmountsByName AllContainerRequests(const Json& spec, const Json& status) {
  AmountsByName running;   // At first, only the sidecars that have started.
  AmountsByName starting;  // The most that an init container takes, with the sidecars before it.
  const RunningContainers sidecars(status, "initContainerStatuses");
  for (const Json& container : spec["initContainers"].Items()) {
    if (IsSidecar(container)) {
      AddAmounts(running, sidecars.RequestsOf(container));
      continue;
    }
    // What only the sidecars ask for peaks later, so this container's own names are enough.
    AmountsByName step = ContainerRequests(container);
    for (auto& [name, amount] : step) amount = std::min(amount + running[name], kMaxAmount);
    RaiseAmounts(starting, step);
  }
  const RunningContainers containers(status, "containerStatuses");
  for (const Json& container : spec["containers"].Items()) AddAmounts(running, containers.RequestsOf(container));
  RaiseAmounts(running, starting);
  return running;
}

// A pod that is being resized as a whole is counted as its containers are.
AmountsByName PodLevelRequests(const Json& resources, const Json& status) {
  AmountsByName requests = ReadAmounts(resources["requests"]);
  if (requests.empty() || !status["resources"]) return requests;
  if (IsResizeRefused(status)) requests.clear();
  RaiseAmounts(requests, ReadAmounts(status["resources"]["requests"]));
  RaiseAmounts(requests, ReadAmounts(status["allocatedResources"]));
  return requests;
}

void ApplyPodLevelResources(const Json& resources, const Json& status, AmountsByName& requests) {
  const auto is_huge_pages = [](std::string_view name) { return name.starts_with("hugepages-"); };
  const auto is_shared = [](std::string_view name) { return name == kCpu || name == kMemory; };
  // A missing pod-level request defaults to the containers' where they have one, and otherwise to the limit.
  for (const auto& [name, limit] : ReadAmounts(resources["limits"])) {
    if (is_huge_pages(name) || (is_shared(name) && !requests.contains(name))) requests[name] = limit;
  }
  for (const auto& [name, amount] : PodLevelRequests(resources, status)) {
    if (is_huge_pages(name) || is_shared(name)) requests[name] = amount;
  }
}

// The engine keeps the result for each pod, so it has no room to spare.
template <typename Amounts>
Resources RequestsOfOnePod(const Amounts& amounts) {
  std::vector<Resources::Item> items;
  items.reserve(amounts.size() + 1);
  for (const auto& [name, amount] : amounts) {
    if (amount != 0) items.emplace_back(name, amount);
  }
  Resources requests(std::move(items));
  requests.Set(kPods, 1);
  return requests;
}

}  // namespace

bool IsSidecar(const Json& init_container) { return init_container["restartPolicy"].String() == "Always"; }

Resources AsPodRequests(const Resources& amounts) { return RequestsOfOnePod(amounts); }

Resources ReadPodRequests(const Json& spec, const Json& status) {
  AmountsByName requests = AllContainerRequests(spec, status);
  ApplyPodLevelResources(spec["resources"], status, requests);
  AddAmounts(requests, ReadAmounts(spec["overhead"]));
  return RequestsOfOnePod(requests);
}

}  // namespace muster
