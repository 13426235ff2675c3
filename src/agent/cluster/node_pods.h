#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/cluster/events.h"
#include "agent/cluster/speedometer.h"
#include "agent/status.h"
#include "health/job_judge.h"
#include "health/monitor.h"
#include "kube/informer.h"
#include "model/labels.h"

namespace muster {

// Follows the pods of one node: which GPUs Muster gave them, and how fast those that report it are working.
class NodePods {
 public:
  NodePods(ApiClient& client, AgentEvents& events, const std::string& node_name, Duration window);

  bool synced() const { return informer_.synced(); }
  // The pods, as `namespace/name`, whose `muster.dev/gpus` annotation names this GPU.
  std::vector<std::string> AssignedTo(const std::string& uuid) const;

  // `IP:PORT` of a running pod of this namespace that has this label, with the first port that it declares.
  std::optional<std::string> FindServer(const std::string& ns, const Labels::Item& label, int default_port) const;
  // In any namespace.
  bool HasPodNamed(std::string_view name) const;

  // Measures the pods on `gpus` when that is due, and tells `monitor` which GPUs are to blame for slow ones.
  // Logs and other nodes are read in the background; scraping metrics blocks for up to 2 s in all.
  void CheckThroughput(Time now, const std::vector<GpuStatus>& gpus, HealthMonitor& monitor);
  // The present speed of the pods on this one of `gpus` becomes their standard.
  void AcceptSpeed(const std::string& uuid, const std::vector<GpuStatus>& gpus);
  // The jobs with GPUs here that other nodes may want to compare themselves with.
  JobPaces Jobs() const;

 private:
  struct LocalPod {
    ObjectRef ref;
    Labels labels;
    std::string ip;  // Only while it runs.
    std::optional<int> port;
    WorkerReport report;  // All but the throughput is kept current.
    bool in_gang = false;
    std::set<std::string> accused;  // UUIDs.
    std::vector<std::string> gpus;
    std::optional<Speedometer> meter;
    std::string problem;
    std::string reported_problem;
    Time next_measurement;
    bool awaiting_log = false;
  };

  static std::vector<std::string> GpusOf(const LocalPod& pod, const std::vector<GpuStatus>& gpus);
  void Read(const Json& object);
  void Remove(const std::string& name);
  void PassJudgement(Time now, LocalPod& pod, HealthMonitor& monitor) const;
  void Compare(Time now, const std::string& job);
  void Measure(Time now, const std::string& name, LocalPod& pod);
  void Record(Time now, const std::string& name, std::string_view text);

  AgentEvents& events_;
  std::string node_name_;
  Duration measure_every_;
  JobJudge judge_;
  std::map<std::string, LocalPod> pods_;
  RequestGroup requests_;
  Informer informer_;
};

}  // namespace muster
