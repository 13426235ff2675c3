#pragma once

#include <array>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "model/decision.h"
#include "tests/engine/properties/reference/placement_rules.h"
#include "tests/engine/properties/world/dice.h"

namespace muster::properties {

// The truth about the cluster. Like the real one, it accepts a bind without asking whether the pod fits, and keeps
// changes in order only within the watch of one kind. It also starts bound pods, and makes and clears their claims.
class ApiServer {
 public:
  // A midnight, so that the log's times count from the start.
  static constexpr Time kEpoch{std::chrono::days(100)};

  const ClusterState& state() const { return state_; }
  Time now() const { return now_; }
  void SetTime(Time now) { now_ = now; }

  void Apply(Object object) { Publish({std::make_shared<const Object>(std::move(object))}); }
  // These two do nothing if there is no such object.
  template <typename T, typename Change>
  void Edit(const std::string& name, Change change) {
    const T* stored = state_.Find<T>(name);
    if (!stored) return;
    T object = *stored;
    change(object);
    Apply(std::move(object));
  }
  template <typename T>
  void Remove(const std::string& name) {
    if (const T* stored = state_.Find<T>(name)) Publish({std::make_shared<const Object>(*stored), /*gone=*/true});
  }

  void CreatePod(Pod pod);
  // As if some scheduler had bound it there.
  void CreateRunningPod(const Place& place);
  // A running pod is left terminating. `grace` can only shorten its time.
  void DeletePod(const std::string& name, std::optional<Duration> grace = {});
  void RemovePod(const std::string& name);
  void FinishPod(const std::string& name, PodPhase phase);

  // These three are about a gang's workload, and do nothing if it has none.
  void SuspendAsUser(const std::string& gang, bool suspend);
  // As a Job's controller would. It ends the job if it has no failures left.
  void CountFailure(const std::string& gang);
  // By its user, or by Muster for its time limit.
  bool IsSuspendedForGood(const std::string& gang) const;

  BindOutcome Write(const Bind& bind);
  EvictionOutcome Write(const Evict& evict);
  SuspensionOutcome Write(const Suspend& suspend);
  void Write(const Resume& resume);
  // The conditions that go before an eviction.
  void Mark(const Evict& evict);
  // Any other decision.
  void WriteReport(const Decision& decision);

  bool has_news() const { return unsent_ > 0; }
  // The next event of any one watch. Requires: it has news.
  Fact NextFact(Dice& dice);
  void CloseWatches();

 private:
  void Publish(Fact fact);
  void RemoveClaimsOf(const std::string& pod);
  bool VolumesAreFree(const Grants& grants) const;

  ClusterState state_;
  Time now_ = kEpoch;
  int uids_ = 0;
  // By the workload's name. The real server shows these in its managed fields and in a label.
  std::set<std::string> suspended_by_user_;
  std::set<std::string> timed_out_;
  std::array<std::deque<Fact>, ClusterState::kKinds> watches_;
  int unsent_ = 0;
};

}  // namespace muster::properties
