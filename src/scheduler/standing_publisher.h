#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "kube/client.h"
#include "scheduler/scheduler.h"

namespace muster {

// Keeps a Standing in each namespace that has jobs, for those who may not list the cluster: the jobs' places in line,
// estimates and remedies, and the figures of their queues. However far the line moves, a round costs at most one write
// for each namespace. Scheduling does not depend on it. The references must outlive it.
class StandingPublisher {
 public:
  StandingPublisher(ApiClient& client, Scheduler& scheduler, const Settings& settings, std::function<bool()> may_write);

 private:
  void FindEarlierOnes();
  void Poll();
  void Publish(const Inspector& inspector);
  // An empty body deletes it.
  void Write(const std::string& ns, const std::string& body);

  Scheduler& scheduler_;
  const Settings& settings_;
  const std::string name_;
  const std::function<bool()> may_write_;
  std::map<std::string, size_t> written_;  // By namespace: a hash of its content, or 0 if that is not known.
  std::optional<uint64_t> seen_news_;
  int in_flight_ = 0;
  bool complained_ = false;
  RequestGroup requests_;
  Timer timer_;
};

}  // namespace muster
