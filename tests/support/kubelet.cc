#include "tests/support/kubelet.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "tests/support/wait.h"

namespace muster {
namespace {

Resources Amounts(const Json& list) {
  Resources amounts;
  for (const auto& [name, quantity] : list.Fields()) amounts.Set(name, ParseAmount(name, quantity.Scalar()).value());
  return amounts;
}

int64_t Revision(const ApiObject& object) {
  return std::stoll(std::string(object["metadata"]["resourceVersion"].String()));
}

}  // namespace

Resources KubeletRequests(const Json& pod) {
  const Json spec = pod["spec"];
  Resources running;
  Resources starting;
  for (const Json& container : spec["initContainers"].Items()) {
    Resources with_sidecars = running;
    with_sidecars.Add(Amounts(container["resources"]["requests"]));
    starting.Raise(with_sidecars);
    if (container["restartPolicy"].String() == "Always") running = with_sidecars;
  }
  for (const Json& container : spec["containers"].Items()) running.Add(Amounts(container["resources"]["requests"]));
  running.Raise(starting);
  for (const auto& [name, amount] : Amounts(spec["resources"]["requests"])) running.Set(name, amount);
  running.Add(Amounts(spec["overhead"]));
  // These come from a ResourceClaim, not from the node's allocatable amounts.
  for (const Json& mapping : pod["status"]["extendedResourceClaimStatus"]["requestMappings"].Items()) {
    running.Erase(mapping["resourceName"].String());
  }
  running.Set(kPods, 1);
  return running;
}

void Kubelets::Sync() {
  if (paused) return;
  std::map<std::string, Resources> used;
  std::vector<ApiObject> arrivals;
  for (const ApiObject& pod : api_.List("pods", "fieldSelector=spec.nodeName!%3D")) {
    const std::string_view phase = pod["status"]["phase"].String();
    const bool terminating = static_cast<bool>(pod["metadata"]["deletionTimestamp"]);
    if (terminating && !slow_to_stop.contains(pod.key())) {
      api_.Delete("pods", pod.key());
    } else if (phase == "Running" || (terminating && phase == "Pending")) {
      used[std::string(pod["spec"]["nodeName"].String())].Add(KubeletRequests(pod.json()));
      const bool ready = pod.Condition("Ready")["status"].String() == "True";
      if (!terminating && ready == unready.contains(pod.key())) SetRunning(pod);
    } else if (phase == "Pending") {
      arrivals.push_back(pod);
    }
  }
  std::sort(arrivals.begin(), arrivals.end(), [](const auto& a, const auto& b) { return Revision(a) < Revision(b); });
  for (const ApiObject& pod : arrivals) Admit(pod, used[std::string(pod["spec"]["nodeName"].String())]);
}

void Kubelets::Admit(const ApiObject& pod, Resources& used) {
  const auto node = api_.Find("nodes", std::string(pod["spec"]["nodeName"].String()));
  if (!node) return;
  const Resources allocatable = Amounts((*node)["status"]["allocatable"]);
  const Resources requests = KubeletRequests(pod.json());
  const bool direct = (*node)["metadata"]["labels"]["muster.dev/gpu-route"].String() == "direct";
  for (const auto& [name, amount] : requests) {
    // A real kubelet overlooks every extended resource that its node does not list. Elsewhere that would hide a fault.
    if (direct && name == kGpu && !allocatable.Find(name)) continue;
    if (amount == 0 || used.Get(name) + amount <= allocatable.Get(name)) continue;
    // The device manager refuses a pod before the kubelet's own check does.
    const std::string reason = name == kGpu ? "UnexpectedAdmissionError" : "OutOf" + name;
    api_.PatchStatus("pods", pod.key(),
                     fmt::format(R"({{"status": {{"phase": "Failed", "reason": "{}", "startTime": "{}", "message": )"
                                 R"("Pod was rejected: {} of {} wanted, {} used, capacity {}"}}}})",
                                 reason, FormatTime(WallTime()), amount, name, used.Get(name), allocatable.Get(name)));
    rejected_.push_back(pod.key());
    return;
  }
  used.Add(requests);
  SetRunning(pod);
}

void Kubelets::SetRunning(const ApiObject& pod) {
  // A merge patch replaces the list, so the others' conditions are written back.
  std::string conditions;
  for (const Json& condition : pod["status"]["conditions"].Items()) {
    if (condition["type"].String() != "Ready") conditions += condition.Dump() + ",";
  }
  const std::string now = FormatTime(WallTime());
  api_.PatchStatus("pods", pod.key(),
                   fmt::format(R"({{"status": {{"phase": "Running", "startTime": "{}", "conditions": )"
                               R"([{} {{"type": "Ready", "status": "{}", "lastTransitionTime": "{}"}}]}}}})",
                               pod["status"]["startTime"].String(now), conditions,
                               unready.contains(pod.key()) ? "False" : "True", now));
}

}  // namespace muster
