#include "agent/cluster/node_pods.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "agent/fetch.h"
#include "objects/fields.h"
#include "objects/kinds.h"

namespace muster {
namespace {

constexpr Duration kScrapeTimeout = std::chrono::seconds(1);

// Members of one gang in one role do the same work, as do the pods of one controller.
std::string JobOf(const Pod& pod) {
  if (!pod.membership) return pod.controller_uid;
  return fmt::format("{}/{}/{}", pod.membership->group.Key(), pod.membership->instance, pod.membership->role);
}

}  // namespace

NodePods::NodePods(ApiClient& client, AgentEvents& events, const std::string& node_name, Duration window)
    : events_(events),
      measure_every_(window / 4),
      judge_(window),
      log_requests_(client),
      informer_(client,
                {.plural = "pods", .field_selector = "spec.nodeName=" + node_name, .optional = true, .page_size = 50},
                {.changed = [this](const Json& object) { Read(object); },
                 .removed = [this](auto ns, auto name, auto /*uid*/) { Remove(fmt::format("{}/{}", ns, name)); }}) {}

void NodePods::Read(const Json& object) {
  const Pod read = std::get<Pod>(ReadLeniently(*FindKind("Pod"), object));
  if (read.finished()) return Remove(read.ref.Path());
  LocalPod& pod = pods_[read.ref.Path()];
  pod.ref = read.ref;
  pod.job = JobOf(read);
  pod.gpus = read.gpus;
  std::optional<Speedometer> meter;
  try {
    if (read.phase == PodPhase::kRunning && !read.terminating) meter = Speedometer::Of(object);
  } catch (const FieldError& error) {
    pod.problem = error.Describe(object);
  }
  if (meter && pod.meter && meter->SameAs(*pod.meter)) return;
  pod.meter = std::move(meter);
  judge_.Forget(read.ref.Path());
}

void NodePods::Remove(const std::string& name) {
  pods_.erase(name);
  judge_.Forget(name);
}

std::vector<std::string> NodePods::AssignedTo(const std::string& uuid) const {
  std::vector<std::string> names;
  for (const auto& [name, pod] : pods_) {
    if (std::ranges::count(pod.gpus, uuid) > 0) names.push_back(name);
  }
  return names;
}

std::vector<std::string> NodePods::GpusOf(const LocalPod& pod, const std::vector<GpuStatus>& gpus) {
  std::vector<std::string> uuids = pod.gpus;
  const std::string name = pod.ref.Path();
  for (const GpuStatus& status : gpus) {
    if (status.gpu.users && std::ranges::count(*status.gpu.users, name) > 0) uuids.push_back(status.gpu.uuid);
  }
  return uuids;
}

void NodePods::AcceptSpeed(const std::string& uuid, const std::vector<GpuStatus>& gpus) {
  for (const auto& [name, pod] : pods_) {
    if (std::ranges::count(GpusOf(pod, gpus), uuid) > 0) judge_.Forget(name);
  }
}

void NodePods::CheckThroughput(Time now, const std::vector<GpuStatus>& gpus, HealthMonitor& monitor) {
  const auto deadline = SteadyClock::now() + kScrapeTimeout;
  for (auto& [name, pod] : pods_) {
    if (pod.problem != pod.reported_problem) {
      pod.reported_problem = pod.problem;
      events_.Post(now, {.about = pod.ref, .warning = true, .reason = "ThroughputUnreadable", .message = pod.problem});
    }
    if (!pod.meter) continue;
    const std::vector<std::string> uuids = GpusOf(pod, gpus);
    if (uuids.empty()) continue;
    if (now >= pod.next_measurement && !pod.awaiting_log && SteadyClock::now() < deadline) Measure(now, name, pod);
    if (std::optional<Finding> slow = judge_.Judge(now, name)) {
      for (const std::string& uuid : uuids) monitor.Warn(now, uuid, *slow);
    }
  }
}

// A pod that is starting or restarting cannot be read for a while, so only a refusal is worth reporting.
void NodePods::Measure(Time now, const std::string& name, LocalPod& pod) {
  pod.next_measurement = now + measure_every_;
  if (!pod.meter->reads_log()) {
    try {
      Record(now, name, FetchText(pod.meter->address(), kScrapeTimeout));
    } catch (const std::runtime_error&) {
      pod.next_measurement += measure_every_;
    }
    return;
  }
  pod.awaiting_log = true;
  log_requests_.Send({.path = pod.meter->address(), .accept = "*/*"}, [this, now, name](const ApiResponse& response) {
    auto found = pods_.find(name);
    if (found == pods_.end()) return;
    found->second.awaiting_log = false;
    if (response.status == 403) found->second.problem = response.Message();
    if (response.ok()) Record(now, name, response.body);
  });
}

void NodePods::Record(Time now, const std::string& name, std::string_view text) {
  LocalPod& pod = pods_.at(name);
  if (!pod.meter) return;
  if (std::optional<double> throughput = pod.meter->Measure(now, text)) judge_.Report(now, name, pod.job, *throughput);
}

}  // namespace muster
