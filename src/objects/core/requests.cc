#include "objects/core/requests.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "objects/fields.h"

namespace muster {
namespace {

// A limit stands in for a missing request, as the API server would have it.
Resources ContainerRequests(const Json& container) {
  const Json resources = container["resources"];
  Resources requests = ReadResources(resources["requests"]);
  for (const auto& [name, limit] : resources["limits"].Fields()) {
    if (!requests.Find(name)) requests.Set(name, ReadAmount(name, limit));
  }
  return requests;
}

// While a container is being resized it takes the most of what it asks for, was granted, and runs with.
Resources RunningRequests(const Json& container, const Json& statuses, const Json& pod_status) {
  Resources requests = ContainerRequests(container);
  for (const Json& status : statuses.Items()) {
    if (!status["resources"] || status["name"].String() != container["name"].String()) continue;
    if (FindCondition(pod_status, "PodResizePending")["reason"].String() == "Infeasible") requests = {};
    requests.Raise(ReadResources(status["resources"]["requests"]));
    requests.Raise(ReadResources(status["allocatedResources"]));
  }
  return requests;
}

Resources AllContainerRequests(const Json& spec, const Json& status) {
  Resources running;
  for (const Json& container : spec["containers"].Items()) {
    Resources requests = RunningRequests(container, status["containerStatuses"], status);
    if (running.empty()) {
      running = std::move(requests);
    } else {
      running.Add(requests);
    }
  }
  Resources sidecars;
  Resources starting;
  for (const Json& container : spec["initContainers"].Items()) {
    if (IsSidecar(container)) {
      sidecars.Add(RunningRequests(container, status["initContainerStatuses"], status));
    } else {
      Resources step = ContainerRequests(container);
      step.Add(sidecars);
      starting.Raise(step);
    }
  }
  running.Add(sidecars);
  running.Raise(starting);
  return running;
}

void ApplyPodLevelResources(const Json& resources, Resources& requests) {
  const auto is_huge_pages = [](std::string_view name) { return name.starts_with("hugepages-"); };
  const auto is_shared = [](std::string_view name) { return name == kCpu || name == kMemory; };
  // A missing pod-level request defaults to the containers' where they have one, and otherwise to the limit.
  for (const auto& [name, limit] : ReadResources(resources["limits"])) {
    if (is_huge_pages(name) || (is_shared(name) && !requests.Find(name))) requests.Set(name, limit);
  }
  for (const auto& [name, amount] : ReadResources(resources["requests"])) {
    if (is_huge_pages(name) || is_shared(name)) requests.Set(name, amount);
  }
}

}  // namespace

bool IsSidecar(const Json& init_container) { return init_container["restartPolicy"].String() == "Always"; }

Resources AsPodRequests(Resources amounts) {
  const auto find_zero = [&] { return std::ranges::find(amounts, 0, &Resources::Item::second); };
  for (auto zero = find_zero(); zero != amounts.end(); zero = find_zero()) amounts.Erase(std::string(zero->first));
  amounts.Set(kPods, 1);
  return amounts;
}

Resources ReadPodRequests(const Json& spec, const Json& status) {
  Resources requests = AllContainerRequests(spec, status);
  ApplyPodLevelResources(spec["resources"], requests);
  requests.Add(ReadResources(spec["overhead"]));
  return AsPodRequests(std::move(requests));
}

}  // namespace muster
