#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "engine/base/plugins.h"
#include "model/decision.h"
#include "model/object.h"
#include "model/settings.h"
#include "model/time.h"

namespace muster {

class Inspector;

// The scheduler's brain. Facts go in; decisions come out of Decide and nowhere else.
//
// It does no I/O, reads no clock and takes no lock: one thread at a time may use it, and the same calls give the same
// decisions. Facts may come in any order (a pod before its node or its PodGroup) and may repeat. Feed it everything
// that exists before the first Decide, which rebuilds holds and partial gangs from what it has been told.
class Engine {
 public:
  explicit Engine(Settings settings, Plugins plugins = {});
  Engine(Engine&&) noexcept;
  Engine& operator=(Engine&&) noexcept;
  ~Engine();

  void Configure(Settings settings);
  // Reasons that have been given are looked at again no more often than this. For a simulation of days that reads few.
  void SetReasonInterval(Duration interval);
  // Has it meter GPU time and log jobs: see SaveUsage and LogJob. Requires: Decide has not been called.
  void KeepAccounts();
  // Tells a Scorer what every pod to come will ask for. Muster's own policy does not listen.
  void Foretell(const std::vector<std::shared_ptr<const Demands>>& pods);

  // The object exists and looks like this. Give it every pod, whoever schedules it. A pod that reuses a name under a
  // new UID replaces the old one.
  void Set(Object object);
  // The object is gone. Only its type and `ref` are read. For a pod, a UID that is not the current one is ignored.
  void Remove(Object object);

  // Every Bind, Evict and Suspend needs exactly one answer, before or after the watch shows its effect. `detail` is the
  // server's reason for a failure, which the pod's owner will see.
  void BindEnded(const ObjectRef& pod, BindOutcome outcome, std::string_view detail = {});
  void EvictionEnded(const ObjectRef& pod, EvictionOutcome outcome);

  void SuspensionEnded(const ObjectRef& job, SuspensionOutcome outcome);

  // Another scheduler's claim has been given a device that this pod was bound with a moment ago.
  void DeviceConflict(const ObjectRef& pod, const DeviceId& device, const ObjectRef& rival);

  // Acts on the facts so far. `now` never goes back. Beyond taking in those facts and giving out its decisions, it does
  // a few times Settings::work_per_decide; a search that needs more goes on in a later call.
  [[nodiscard]] std::vector<Decision> Decide(Time now);
  // When Decide must be called again if no fact arrives first: kNever at rest, and no later than the last `now` while
  // work is left. Changed reasons and statuses are gathered for up to a second before they are reported.
  Time NextWake() const;

  // Decide saves usage only after pods have started or stopped, so that the engine comes to rest. This saves it up to
  // `now` while GPUs are in use too, and shows other Musters that this one is alive. It places nothing.
  [[nodiscard]] std::vector<Decision> SaveAccounts(Time now);
  // O(nodes + users).
  UsageTotals Totals();

  // In the steps of Settings::work_per_decide.
  int64_t WorkOfLastDecide() const;

  // Views of what it knows: see explain/inspector.h.
  Inspector Inspect();

 private:
  class Core;
  std::unique_ptr<Core> core_;
};

}  // namespace muster
