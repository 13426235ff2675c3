#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/member.h"
#include "model/decision.h"
#include "model/object_ref.h"

namespace muster {

// Sends binds, and follows each until the watch shows it or it has certainly failed.
class Binder {
 public:
  Binder(Cluster& cluster, std::vector<Decision>& decisions) : cluster_(cluster), decisions_(decisions) {}

  // Requires: the member's allocation is charged.
  void Bind(Member& member);
  // Sends the gang's unsure binds again when they are due.
  void BindAgain(Gang& gang);
  void Answered(const ObjectRef& pod, BindOutcome outcome, std::string_view detail);
  // So many binds are unanswered that further decisions would be stale before they were written.
  bool saturated() const { return in_flight_ >= cluster_.settings.max_binds_in_flight; }

 private:
  void Send(Member& member);

  Cluster& cluster_;
  std::vector<Decision>& decisions_;
  int in_flight_ = 0;
  std::set<std::string> awaiting_volumes_;  // By UID. They can take minutes, so they hold up no others.
};

}  // namespace muster
