#include "agent/cluster/node_pods.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <stdexcept>

#include "agent/cluster/job_paces.h"
#include "agent/fetch.h"
#include "objects/fields.h"
#include "objects/kinds.h"

namespace muster {
namespace {

constexpr Duration kScrapeTimeout = std::chrono::seconds(1);

// Members of one gang work together, as do the pods of one controller.
std::string JobOf(const Pod& pod) {
  if (pod.membership) return JobId(fmt::format("{}/{}", pod.membership->group.Key(), pod.membership->instance));
  return pod.controller_uid.empty() ? "" : JobId(pod.controller_uid);
}

std::optional<int> FirstPortOf(const Json& pod) {
  for (const Json& container : pod["spec"]["containers"].Items()) {
    for (const Json& port : container["ports"].Items()) {
      if (const auto number = port["containerPort"].Int()) return static_cast<int>(*number);
    }
  }
  return std::nullopt;
}

}  // namespace

NodePods::NodePods(ApiClient& client, AgentEvents& events, const std::string& node_name, Duration window)
    : events_(events),
      node_name_(node_name),
      measure_every_(window / 4),
      judge_(window),
      requests_(client),
      informer_(client,
                {.plural = "pods", .field_selector = "spec.nodeName=" + node_name, .optional = true, .page_size = 50},
                {.changed = [this](const Json& object) { Read(object); },
                 .removed = [this](auto ns, auto name, auto /*uid*/) { Remove(fmt::format("{}/{}", ns, name)); }}) {}

void NodePods::Read(const Json& object) {
  const Pod read = std::get<Pod>(ReadLeniently(*FindKind("Pod"), object));
  if (read.finished()) return Remove(read.ref.Path());
  LocalPod& pod = pods_[read.ref.Path()];
  pod.ref = read.ref;
  const bool running = read.phase == PodPhase::kRunning && !read.terminating;
  pod.labels = read.labels;
  pod.ip = running ? object["status"]["podIP"].String() : "";
  pod.port = FirstPortOf(object);
  pod.report.pod = read.ref.Path();
  pod.report.job = JobOf(read);
  pod.report.role = read.membership ? read.membership->role : "";
  pod.in_gang = read.membership != nullptr;
  pod.gpus = read.gpus;
  std::optional<Speedometer> meter;
  try {
    if (running) meter = Speedometer::Of(object);
  } catch (const FieldError& error) {
    pod.problem = error.Describe(object);
  }
  if (meter && pod.meter && meter->SameAs(*pod.meter)) return;
  pod.meter = std::move(meter);
  pod.accused.clear();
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

std::optional<std::string> NodePods::FindServer(const std::string& ns, const Labels::Item& label,
                                                int default_port) const {
  for (const auto& [name, pod] : pods_) {
    if (pod.ref.ns == ns && !pod.ip.empty() && pod.labels.Find(label.first) == label.second)
      return HostAndPort(pod.ip, pod.port.value_or(default_port));
  }
  return std::nullopt;
}

bool NodePods::HasPodNamed(std::string_view name) const {
  return std::ranges::any_of(pods_, [&](const auto& pod) { return pod.second.ref.name == name; });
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
    const std::vector<std::string> uuids = GpusOf(pod, gpus);
    if (uuids.empty()) continue;
    pod.report.gpus.clear();
    for (const std::string& uuid : uuids) pod.report.gpus[uuid] = monitor.LoadOf(now, uuid);
    if (!pod.meter) continue;
    if (now >= pod.next_measurement && !pod.awaiting_log && SteadyClock::now() < deadline) Measure(now, name, pod);
    PassJudgement(now, pod, monitor);
  }
  for (const std::string& job : judge_.Review(now)) Compare(now, job);
}

// Only the pod that accused a GPU can speak for it: any other may never have seen it at full speed.
void NodePods::PassJudgement(Time now, LocalPod& pod, HealthMonitor& monitor) const {
  const WorkerReport& report = pod.report;
  for (const auto& [uuid, finding] : judge_.Judge(now, report.pod)) {
    monitor.Accuse(now, uuid, report.job.empty() ? JobId(report.pod) : report.job, finding);
    pod.accused.insert(uuid);
  }
  if (!judge_.KeepsUp(now, report.pod)) return;
  for (const std::string& uuid : pod.accused) monitor.Vouch(uuid);
}

// Without an answer nothing is blamed, and the judge asks again later.
void NodePods::Compare(Time now, const std::string& job) {
  requests_.Send({.path = JobNodesPath(job)}, [this, now, job](const ApiResponse& response) {
    try {
      if (!response.ok()) throw std::runtime_error(response.Message());
      JsonParser parser;
      judge_.Compare(now, job, ReadOtherNodes(parser.Parse(response.body), job, node_name_));
    } catch (const std::runtime_error& error) {
      spdlog::warn("cannot compare a slow job with its other nodes: {}", error.what());
    }
  });
}

// A member that reports nothing counts too, or a gang's only reporter would seem to be alone, and take the blame.
JobPaces NodePods::Jobs() const {
  JobPaces jobs;
  for (const auto& [name, pod] : pods_) {
    const std::string& job = pod.report.job;
    if (!job.empty() && !pod.report.gpus.empty() && (pod.meter || pod.in_gang)) jobs[job] = judge_.PaceOf(job);
  }
  return jobs;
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
  requests_.Send({.path = pod.meter->address(), .accept = "*/*"}, [this, now, name](const ApiResponse& response) {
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
  const std::optional<double> throughput = pod.meter->Measure(now, text);
  if (!throughput) return;
  pod.report.throughput = *throughput;
  judge_.Report(now, pod.report);
}

}  // namespace muster
