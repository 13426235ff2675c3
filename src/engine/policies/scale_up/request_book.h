#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/gangs/booking.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/policies/plan.h"
#include "engine/policies/scale_up/needs.h"
#include "model/time.h"

namespace muster {

// The life of requests for nodes. In each look it is told who wants what, and Settle then withdraws all the rest.
//
// A request is named by a hash of its owner and its need. A new leader therefore finds its own again among the records,
// and a need that changes becomes a new request.
class RequestBook {
 public:
  // Cluster Autoscaler takes up one request in each of its rounds, so more would only wait.
  static constexpr size_t kMostOpen = 64;

  RequestBook(Cluster& cluster, const PlanSink& apply, const std::function<void(Gang&)>& changed)
      : cluster_(cluster), state_(cluster.node_requests), apply_(apply), changed_(changed) {}

  void ForgetWants() {
    wanted_.clear();
    needy_.clear();
  }
  // Without `may_open` it only keeps a request that exists.
  void Want(Gang& gang, const NodeNeeds& needs, bool may_open);
  void Want(const Booking& booking, const NodeNeeds& needs);

  struct Outcome {
    std::set<NodeId> no_room;  // For Karpenter, which cannot be told nodes by name.
    Time look_again_at = kNever;
    int64_t steps = 0;
  };
  Outcome Settle();

  bool RestsAfterFailure(Gang& gang);
  void Forget(const Gang& gang);
  bool full() const { return wanted_.size() >= kMostOpen; }
  bool empty() const { return state_.open.empty() && state_.failures.empty() && state_.records.empty(); }
  uint64_t opened() const { return opened_; }

 private:
  struct Owner {
    std::string key;
    std::vector<ObjectRef> representatives;
    Gang* gang = nullptr;
  };

  // What goes with an entry of NodeRequests::failures.
  struct Setback {
    Gang* gang = nullptr;
    int timeouts = 0;  // In a row.
  };

  Time RestEnd(const std::string& owner) const;
  void Want(const Owner& owner, const NodeNeeds& needs, bool may_open);
  std::string Prefix() const;
  std::string NameOf(const Owner& owner, const NodeNeeds& needs) const;
  std::optional<Time> RecordedSince(const std::string& name) const;
  std::optional<std::string> WhyFailed(const NodeRequests::Open& request) const;
  NodeRequests::Open& Open(const Owner& owner, const std::string& name, const NodeNeeds& needs);
  std::vector<NodeId> Avoided(const NeededPods& needed, const NodeRequests::Open& request);
  void Fail(const Owner& owner, const std::string& why);
  void Withdraw(const std::string& name);
  void Tell(const Owner& owner, bool warning, const std::string& reason, const std::string& message);

  Cluster& cluster_;
  NodeRequests& state_;
  const PlanSink& apply_;
  const std::function<void(Gang&)>& changed_;
  std::set<std::string> withdrawn_;          // Names whose records have yet to go.
  std::map<std::string, Setback> setbacks_;  // By owner.
  uint64_t opened_ = 0;

  // Of this look.
  std::set<std::string> wanted_;  // Owners with an open request.
  std::set<std::string> needy_;   // With those that rest after a failure.
  Plan plan_;
  Outcome outcome_;
};

}  // namespace muster
