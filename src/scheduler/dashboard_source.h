#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "kube/client.h"
#include "scheduler/api_contact.h"
#include "scheduler/scheduler.h"
#include "scheduler/service.h"
#include "web/cluster_notes.h"
#include "web/dashboard.h"
#include "web/journal.h"

namespace muster {

// The dashboard's side of the live process. Loop thread only, but for the functions of its Source.
class LiveDashboard {
 public:
  // `options` must outlive it. `port` is the one that its `listen` has come to.
  LiveDashboard(ApiClient& client, const ServiceOptions& options, std::string identity, int port);

  // Fetches what the server's thread asks for from the loop's, and waits a few seconds at most for it.
  DashboardSource Source();
  // What the leader is to say on the Lease, so that standbys can send visitors to it.
  std::map<std::string, std::string> LeaseAnnotations() const;

  // Forgets all, as the scheduler is about to be replaced.
  void StandBy();
  void Observe(const Object& object, bool present) { notes_.Observe(object, present); }
  void Lead(Scheduler& scheduler);

 private:
  ReplicaStatus Status() const;
  void FindLeader(std::function<void(ReplicaStatus)> done);
  std::optional<ReplicaStatus::Leader> LeaderIn(const std::string& lease) const;

  ApiClient& client_;
  const ServiceOptions& options_;
  const std::string identity_;
  const std::string address_;  // `HOST:PORT`.
  ApiContact contact_;
  RequestGroup requests_;
  JobJournal journal_;
  ClusterNotes notes_;
  Scheduler* leading_ = nullptr;
};

}  // namespace muster
