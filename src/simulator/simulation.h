#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "engine/engine.h"
#include "engine/explain/inspector.h"
#include "simulator/budgets.h"
#include "simulator/claim_controller.h"
#include "simulator/world.h"

namespace muster {

// The engine in a simulated cluster, on a clock that jumps from one event to the next. This class plays the API server
// and the kubelets, in model objects; creating pods, and creating them again, is the caller's part.
// The same calls give the same run. A change to a pod costs O(log pods), and only pods that exist take memory.
class Simulation {
 public:
  struct Options {
    Settings settings;
    Time start;
    // Called after the decision has been carried out. A bind or an eviction that was refused is left out.
    // A pod that is stopped by suspending its job is also told of as an Evict.
    std::function<void(const Decision&)> on_decision;
    std::function<void(const Pod&)> on_pod_gone;
    // How long a pod takes to stop. Unset: 30 seconds.
    std::function<Duration(const Pod&)> grace_period;
  };

  explicit Simulation(Options options);

  // Creates or replaces. The caller gives it a UID, as from NewUid. A pod that comes with a node starts running.
  void Set(Object object);
  // Keeps the budget's status current from now on.
  void SetBudgetRule(const ObjectRef& budget, BudgetRule rule);
  // At once, even a running pod. Does nothing if it is gone.
  void Remove(const ObjectRef& ref);
  // A running pod first spends its grace period terminating.
  void DeletePod(const std::string& path);
  std::string NewUid();

  // Calls `action` at that time, after those that were asked for earlier. It may use this object.
  void At(Time time, std::function<void()> action);
  bool HasActionsDue() const { return !actions_.empty(); }
  // Runs the next instant's actions and one round of decisions, and returns true; or, if nothing is due by `limit`,
  // moves the clock there (unless it is kNever) and returns false.
  bool Step(Time limit);
  void RunUntil(Time limit);
  // Moves the clock without letting anything happen, to tell apart the ages of objects.
  void Skip(Duration duration) { now_ += duration; }

  // The new engine knows only what the API server holds.
  void RestartScheduler();
  void SetSlow(const std::string& pod, Slowness what, bool slow);
  void SetBindFault(const std::string& pod, BindFault fault) { bind_faults_[pod] = fault; }
  void SetWatchesBroken(bool broken);

  Inspector Inspect() { return engine_.Inspect(); }
  Time now() const { return now_; }
  const PodsByPath& pods() const { return pods_; }
  // Any object but a pod. Null if there is none of that name.
  const Object* Find(const ObjectRef& ref) const;
  std::optional<ObjectStatus> StatusOf(const ObjectRef& ref) const;

 private:
  void Publish(const Object& object);
  void PublishRemoval(const Object& object);
  void SetPod(Pod pod);
  void RemovePod(PodsByPath::iterator pod);
  void StartIfBound(Pod& pod) const;
  void Terminate(Pod& pod, std::optional<Duration> most_grace = std::nullopt);
  void RefreshBudgets();
  bool SpendBudget(const Pod& pod);
  void GrantVolume(const VolumeGrant& grant, const std::string& node);
  void Stop(Pod& pod, const Evict& evict);
  // Null unless the UID matches too.
  Pod* FindPod(const ObjectRef& ref);
  template <typename T, typename Edit>
  void Update(const ObjectRef& ref, Edit edit);

  // Each returns whether the server accepted it.
  bool CarryOut(const Bind& bind);
  bool CarryOut(const Evict& evict);
  bool CarryOut(const Suspend& suspend);
  bool CarryOut(const Resume& resume);
  bool CarryOut(const AnnounceStop& announcement);
  bool CarryOut(const MarkBackfill& mark);
  bool CarryOut(const SaveHistory& save);
  bool CarryOut(const SaveUsage& save);
  bool CarryOut(const ExpireUsage& expiry);
  static bool CarryOut(const LogJob&) { return true; }
  bool CarryOut(const ReportWaiting& report);
  bool CarryOut(const Nominate& nominate);
  bool CarryOut(const ReportGroup& report);
  bool CarryOut(const ReportQueue& report);
  bool CarryOut(const ReportReservation& report);
  bool CarryOut(const MarkHeld& mark);
  // No autoscaler is simulated: a scenario adds the nodes, or an answer.
  bool CarryOut(const RequestNodes& ask);
  bool CarryOut(const WithdrawNodeRequest& withdrawal);
  bool CarryOut(const MarkScaleUpFailure& mark);
  bool CarryOut(const MarkForAutoscaler& mark);
  static bool CarryOut(const Withhold&) { return true; }  // There is no other scheduler.
  static bool CarryOut(const Notice&) { return true; }

  Options options_;
  Engine engine_;
  Time now_;
  bool engine_has_news_ = true;
  int64_t uids_ = 0;
  std::multimap<Time, std::function<void()>> actions_;

  PodsByPath pods_;
  // These are by ObjectRef::Key.
  std::map<std::string, Object> objects_;
  std::map<std::string, QueueStatus> queue_statuses_;
  std::map<std::string, std::optional<BudgetRule>> budgets_;
  bool budgets_stale_ = false;
  ClaimController claims_{*this};

  std::set<std::pair<std::string, Slowness>> slow_;
  std::map<std::string, BindFault> bind_faults_;
  // While the watches are broken: the last state of each changed object, and whether it still exists.
  std::optional<std::map<std::string, std::pair<Object, bool>>> unheard_;
};

}  // namespace muster
