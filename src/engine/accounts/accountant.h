#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/accounts/job_log.h"
#include "engine/accounts/meter.h"
#include "engine/accounts/usage_book.h"
#include "engine/gangs/cluster.h"
#include "model/decision.h"
#include "model/usage.h"

namespace muster {

// Takes the accounts over from the stored UsageRecords, keeps them, and says when to store them again.
// Until it is enabled it only reads: fair share's past, and who the other Musters are.
class Accountant {
 public:
  Accountant(Cluster& cluster, std::vector<Decision>& decisions) : cluster_(cluster), decisions_(decisions) {}

  void Enable() { enabled_ = true; }
  void Take(UsageRecord&& record, bool present);
  // Pods that now become ours may have been charged to someone else so far.
  void NamesChanged() { names_changed_ = true; }

  // These three in each Decide: first of all, once gangs have been synced, and last.
  void Tick();
  void RecallShares();
  void SaveIfDue();

  // After each Sync of the gang, and before it is retired.
  void Follow(Gang& gang);
  // Also if nothing has changed but the time, where that matters.
  void SaveIfBusy();
  Time NextWake() const;
  UsageTotals Totals();

 private:
  void TakeOver();
  void Save();
  void Expire();
  std::vector<UsageRecord::Share> LargestShares() const;
  bool HasCompany() const { return !cluster_.settings.node_pool.requirements.empty() || cluster_.peers.any_live(); }

  Cluster& cluster_;
  std::vector<Decision>& decisions_;
  UsageBook book_;
  Meter meter_{cluster_, book_};
  JobLog job_log_{cluster_};

  std::map<std::string, UsageRecord> found_;  // By name, until it takes over.
  std::optional<UsageRecord> last_stored_;    // Until its shares are recalled.
  std::map<std::string, Day> to_expire_;      // By name: its own records, and those that it had under another pool.
  Time since_;
  Time logged_until_;  // By earlier leaders.
  Time saved_at_;
  bool enabled_ = false;
  bool took_over_ = false;
  bool recalled_ = false;
  bool has_news_ = false;
  bool names_changed_ = false;
};

}  // namespace muster
