#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "formats/json.h"
#include "kube/client.h"
#include "model/object.h"
#include "model/rescheduling.h"
#include "scheduler/complaints.h"
#include "scheduler/metrics.h"

namespace muster {

// Polls `metrics.k8s.io` and Prometheus, neither of which can be watched. A source that fails is logged, and its
// readings grow old. Loop thread only.
class LoadFeed {
 public:
  // Requires: `settings.load` is set.
  LoadFeed(ApiClient& client, const Rescheduling& settings, SchedulerMetrics& metrics, std::function<void(Object)> set);

 private:
  using Reader = std::function<std::vector<Object>(const Json& answer)>;

  void Poll();
  void Fetch(RequestGroup& from, const std::string& source, std::string_view kind, std::string path, Reader read);
  void NoteNodeReadings(const std::string& source, const std::vector<Object>& readings);

  const Rescheduling::Load load_;
  const Duration interval_;
  const std::function<void(Object)> set_;
  SchedulerMetrics& metrics_;
  std::set<std::string> lost_sources_;
  Complaints complaints_;
  int in_flight_ = 0;
  Timer timer_;
  RequestGroup to_cluster_;
  std::optional<ApiClient> prometheus_;  // Never given the cluster's credentials.
  std::optional<RequestGroup> to_prometheus_;
};

}  // namespace muster
