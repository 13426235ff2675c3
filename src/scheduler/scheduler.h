#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/engine.h"
#include "engine/explain/inspector.h"
#include "scheduler/claims/claim_view.h"
#include "scheduler/cluster_feed.h"
#include "scheduler/executor.h"
#include "scheduler/load_feed.h"
#include "scheduler/metrics.h"

namespace muster {

class JobJournal;

// An engine kept current by watches. It starts as a warm standby and leads at most once: an engine whose decisions
// may not have been carried out is thrown away. Loop thread only.
class Scheduler {
 public:
  // `readiness_changed` is told whether the engine knows the whole cluster.
  Scheduler(ApiClient& client, Settings settings, SchedulerMetrics& metrics,
            std::function<void(bool synced)> readiness_changed);

  // From now on it decides whenever it is synced and something has changed.
  void Lead(std::unique_ptr<Executor> executor);
  // Saves usage, and makes no further decisions; those already made go on.
  void StopDeciding();
  void Configure(Settings settings);
  // Has `observer` told of every object too. `present` is false for one that is gone.
  void Tell(std::function<void(const Object& object, bool present)> observer) { observer_ = std::move(observer); }
  // Has `journal` told of what is decided, and of what comes of it.
  void KeepJournal(JobJournal& journal) { journal_ = &journal; }
  // For a dry run: the engine hears no more of this pod.
  void PretendGone(const ObjectRef& pod);

  // Calls `look` after the next round of decisions; drops it instead if this scheduler is not deciding.
  void Inspect(std::function<void(const Inspector&)> look);

  // Rises with every fact, and every round that decides something.
  uint64_t news() const { return news_; }

  Answers answers();
  ClaimView& claims() { return claims_; }
  ClusterFeed& feed() { return feed_; }
  Executor::Backlog backlog() const { return executor_ ? executor_->backlog() : Executor::Backlog::kNone; }

 private:
  void FollowLoad();
  void DecideSoon();
  void Decide();
  void RefreshGauges();
  void SaveAccounts();

  ApiClient& client_;
  SchedulerMetrics& metrics_;
  const std::function<void(bool synced)> readiness_changed_;
  std::function<void(const Object& object, bool present)> observer_;
  JobJournal* journal_ = nullptr;
  ClaimView claims_;
  Rescheduling rescheduling_;
  Engine engine_;
  std::set<std::string> pretended_gone_;  // UIDs.
  Time now_;
  uint64_t news_ = 0;
  bool synced_ = false;
  bool deciding_ = false;
  SteadyClock::time_point resting_until_;
  Timer soon_;
  Timer wake_;
  Timer gauges_due_;
  Timer gauges_expire_;
  Timer accounts_due_{client_.loop()};
  SteadyClock::time_point gauges_read_;
  std::vector<std::function<void(const Inspector&)>> looks_;
  ClusterFeed feed_;
  std::optional<LoadFeed> load_;  // Only while leading, with the load strategy on.
  std::unique_ptr<Executor> executor_;
};

}  // namespace muster
