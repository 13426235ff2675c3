#include "tests/e2e/faults_load.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "tests/support/manifests.h"

namespace muster {

void FaultLoad::Furnish() {
  api_.Apply(GpuNodes(kPluginNodes) + R"(
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 100}
---
{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}
---
{apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a}, spec: {guarantee: {nvidia.com/gpu: 16}}}
---
{apiVersion: muster.dev/v1, kind: Queue, metadata: {name: b}, spec: {guarantee: {nvidia.com/gpu: 16}}})");
  for (const std::string& node : PodNames(kDraNodes, "dra")) {
    api_.Apply(NodeManifest({.name = node, .gpus = 0}));
    api_.Apply(
        fmt::format("{{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {{name: {0}}}, spec: {{driver: "
                    "gpu.example.com, "
                    "nodeName: {0}, pool: {{name: {0}, generation: 1, resourceSliceCount: 1}}, devices: [{{{1}}}]}}}}",
                    node, fmt::join(PodNames(kDevicesPerNode, "name: gpu"), "}, {")));
  }
  for (const auto& [name, job] : jobs_) ApplyPodGroup(name, job.spec);
}

void FaultLoad::ApplyPodGroup(const std::string& name, const Job& job) {
  if (!job.pod_group) return;
  api_.Apply(fmt::format(
      "{{apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {{name: {}}}, spec: {{minMember: {}}}}}",
      name, job.size));
}

std::string FaultLoad::Submit(const Job& job) {
  std::string name = fmt::format("job{:06}", ++serial_);
  jobs_[name] = {.spec = job, .present = job.size};
  ApplyPodGroup(name, job);
  for (const std::string& member : PodNames(job.size, name)) {
    TestPod pod{.name = member,
                .gpus = job.gpus,
                .gang = job.pod_group ? "" : name,
                .min_members = job.size,
                .labels = {{"job", name}, {"muster.dev/queue", job.queue}},
                .spec = job.urgent ? "priorityClassName: urgent, " : ""};
    if (job.pod_group) pod.labels["scheduling.x-k8s.io/pod-group"] = name;
    if (job.gpus == 0) {
      api_.Apply(fmt::format(
          "{{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {{name: {}}}, spec: {{devices: {{requests: "
          "[{{name: gpu, exactly: {{deviceClassName: gpu}}}}]}}}}}}",
          member));
      pod.spec += fmt::format("resourceClaims: [{{name: c, resourceClaimName: {}}}]", member);
    }
    api_.Apply(PodManifest(pod));
  }
  return name;
}

void FaultLoad::TopUp(const std::string& queue) {
  constexpr size_t kJobs = 12;
  while (jobs_.size() < kJobs) {
    Submit({.size = 1 + Draw(4),
            .gpus = Draw(4) == 0 ? 0 : 1 << Draw(4),
            .urgent = Draw(5) == 0,
            .pod_group = Draw(3) == 0,
            .queue = !queue.empty() ? queue
                     : Draw(2) == 0 ? "a"
                                    : "b"});
  }
}

void FaultLoad::End(const std::string& name) {
  const Job job = jobs_.extract(name).mapped().spec;
  for (const std::string& member : PodNames(job.size, name)) {
    api_.Delete("pods", member);
    if (job.gpus == 0) api_.Delete("resourceclaims.resource.k8s.io", member);
  }
  if (job.pod_group) api_.Delete(kPodGroups, name);
}

void FaultLoad::Finish(int count) {
  for (const auto& [name, job] : std::map(jobs_)) {
    if (!Runs(name) || count-- <= 0) continue;
    End(name);
    ++finished_;
  }
}

void FaultLoad::FailJobsOn(const std::string& node) {
  Sync();
  for (const auto& [name, job] : std::map(jobs_)) {
    if (std::ranges::count(job.nodes, node) > 0) End(name);
  }
}

void FaultLoad::Sync() {
  for (auto& [name, job] : jobs_) job = {.spec = job.spec};
  const std::vector<ApiObject> pods = api_.List("pods", "labelSelector=job");
  for (const ApiObject& pod : pods) {
    if (pod["metadata"]["deletionTimestamp"]) continue;
    Submitted& job = jobs_.at(std::string(pod["metadata"]["labels"]["job"].String()));
    ++job.present;
    if (const Json node = pod["spec"]["nodeName"]) {
      ++job.bound;
      job.nodes.emplace_back(node.String());
    }
  }
  CheckClaims(pods);
  for (const auto& [name, job] : std::map(jobs_)) {
    if (job.bound == 0 && job.present < job.spec.size) End(name);
  }
}

// A claim is named as its pod. Only the load removes pods, so one that was bound when listed still has its claim.
void FaultLoad::CheckClaims(const std::vector<ApiObject>& pods) {
  std::set<std::string> bound;
  for (const ApiObject& pod : pods) {
    if (pod["spec"]["nodeName"]) bound.insert(pod.name());
  }
  std::map<std::string, std::string> holders;
  claims_of_unbound_pods_.clear();
  for (const ApiObject& claim : api_.List("resourceclaims.resource.k8s.io")) {
    const std::vector<Json> devices = claim["status"]["allocation"]["devices"]["results"].Items();
    if (!bound.contains(claim.name())) {
      if (!devices.empty()) claims_of_unbound_pods_.push_back(claim.name());
      continue;
    }
    if (devices.empty()) throw std::runtime_error(claim.name() + " is bound without a device");
    const std::string device = fmt::format("{}/{}", devices[0]["pool"].String(), devices[0]["device"].String());
    if (!holders.emplace(device, claim.name()).second) {
      throw std::runtime_error(fmt::format("{} and {} both have {}", holders[device], claim.name(), device));
    }
  }
}

std::vector<std::string> FaultLoad::PartialGangs() const {
  std::vector<std::string> partial;
  for (const auto& [name, job] : jobs_) {
    if (job.bound > 0 && job.bound < job.spec.size) partial.push_back(name);
  }
  return partial;
}

}  // namespace muster
