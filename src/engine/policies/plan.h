#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/member.h"
#include "engine/gangs/migrations.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/holds.h"
#include "engine/ledger/transaction.h"
#include "engine/placement/group_request.h"
#include "model/decision.h"
#include "model/time.h"

namespace muster {

// What a policy wants done. Apply carries out all of it or, if its evictions are not permitted, none.
struct Plan {
  struct Eviction {
    Member* member = nullptr;
    std::string reason;  // CamelCase, for the pod's event.
    std::string message;
    // For a move: its replacement inherits its place in line, and a hold on `destination` unless that is null.
    bool migrates = false;
    const Allocation* destination = nullptr;
    bool keeps_place = false;  // It goes only because its job is requeued, and nobody else is to have its place.
  };

  // Members to bind, each charged in its place by the transaction, which is undone if the plan is dropped.
  std::vector<Member*> binds;
  std::optional<Transaction> placements;
  Time promised_end = kNever;  // For backfill that can be held to its word.
  bool borrows_quota = false;  // It takes what a hold was promised.

  std::vector<Eviction> evictions;
  bool breaks_minimums = false;  // For pods that are of no use to their gang where they are. It may restart.
  bool paced = false;            // It is under the rate limit for moves.
  Duration cool_down{0};         // No victim may have been bound more recently.
  bool for_good = false;         // Their jobs have used up their time, and are not to come back.
  Time gone_by = kNever;         // Notice and grace are cut to meet this.

  std::vector<Hold*> ended;      // Their owners are done with them.
  std::vector<Hold*> displaced;  // Their owners lose them to other work.
  std::optional<Hold> hold;      // Takes the place of its owner's.
  std::optional<std::pair<Hold*, Time>> needed_sooner;

  std::vector<Decision> reports;
};

// For a policy that makes several plans in a row, each of which must see the last. False if the plan was refused.
using PlanSink = std::function<bool(Plan)>;

// Whether its evictions keep gang minimums, disruption budgets, and any rate limit and cool-down.
bool Permits(const Cluster& cluster, const Plan& plan);
// Whether evicting these members of a gang leaves it of use, or with nothing.
bool KeepsMinimum(const Gang& gang, std::span<Member* const> victims);

// Where the evictions would fail a job that can be suspended instead, adds the rest of that job, if that is permitted.
void WidenToWholeJobs(const Cluster& cluster, Plan& plan);

// All that is bound of one gang, and its hold.
Plan PlanToEvictWhole(Gang& gang, const std::string& reason, const std::string& message);
inline Plan PlanToReport(Decision report) {
  Plan plan;
  plan.reports.push_back(std::move(report));
  return plan;
}
// With no places yet.
Hold HoldFor(const Cluster& cluster, Gang& gang, Hold::Label label, Hold::Awaits awaits, Time expires);
Hold HoldFor(Cluster& cluster, Migration& migration, const Allocation& place);
// Adds a place wherever a transaction has put one of the group's pods.
void Cover(Hold& hold, const GroupRequest& group);

}  // namespace muster
