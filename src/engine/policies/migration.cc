#include "engine/policies/migration.h"

#include <chrono>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/gangs/gang.h"
#include "engine/gangs/member.h"
#include "engine/gangs/migrations.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/transaction.h"
#include "engine/nodes/node_table.h"
#include "engine/placement/group_request.h"
#include "engine/policies/shared/gang_view.h"

namespace muster {
namespace {

// Where the pod was tells which domains its gang and subgroups are in.
void FindPlace(Cluster& cluster, Migration& migration, const std::string& hint, const PlanSink& apply) {
  if (migration.hold) apply({.ended = {migration.hold}});
  Placeholder placeholder(migration.replacement, migration.shape);
  const NodeTable& nodes = cluster.ledger.nodes();
  const std::optional<NodeId> from = nodes.Find(migration.from);
  GroupRequest group;
  GroupRequest* inner = nullptr;
  for (const TopologyWish& topology : migration.topologies) {
    inner = inner ? &inner->children.emplace_back() : &group;
    inner->topology = topology;
    if (from) inner->beside = {*from};
  }
  inner->pods = {{&placeholder.allocation, nodes.Find(hint)}};
  {
    Transaction txn(cluster.ledger);
    if (Member* old = cluster.cache.Find(migration.pod)) txn.Lift(old->allocation);
    if (!cluster.placer.Place(group, txn)) return;
  }
  apply({.hold = HoldFor(cluster, migration, placeholder.allocation)});
}

bool IsOver(const Cluster& cluster, const Migration& migration) {
  if (cluster.now >= migration.expires) return true;
  const Member* old = cluster.cache.Find(migration.pod);
  if (!old) return false;
  // A companion that finishes, or that Muster itself takes off its node, is not being restarted.
  if (migration.standing_by)
    return old->pod.phase == PodPhase::kSucceeded || old->eviction != Member::Eviction::kNone || old->pending();
  // A pod that counts again is one whose eviction was given up.
  return old->counts();
}

// Some controllers create the replacement at once, so it may be waiting, or bound already.
Member* HeirOf(const Member& moved, const std::vector<Member*>& kin) {
  Member* heir = nullptr;
  const Time evicted = std::chrono::floor<std::chrono::seconds>(moved.pod.migration->since);
  for (Member* other : kin) {
    if (other->in_line_since != kNever || other->pod.created < evicted || other->pod.created <= moved.pod.created)
      continue;
    if (other->pending() || (!heir && other->bound())) heir = other;
  }
  return heir;
}

}  // namespace

void KeepMigrations(Cluster& cluster, const PlanSink& apply) {
  std::list<Migration>& all = cluster.migrations.all();
  for (auto next = all.begin(); next != all.end();) {
    Migration& migration = *next++;
    const Member* heir = migration.heir.empty() ? nullptr : cluster.cache.Find(migration.heir);
    if (!heir) migration.heir = {};
    // A hold that runs out is ended, and told of, like any other.
    if (migration.hold && cluster.now >= migration.expires) continue;
    if (IsOver(cluster, migration) || (heir && heir->placed)) {
      if (migration.hold) apply({.ended = {migration.hold}});
      cluster.migrations.Erase(migration);
      continue;
    }
    if (const Member* old = cluster.cache.Find(migration.pod); old && old->counts()) continue;
    const bool disturbed = migration.hold && cluster.ledger.last_change(
                                                 migration.hold->places.front().allocation.node) > migration.checked;
    if (std::exchange(migration.standing_by, false)) {
      FindPlace(cluster, migration, migration.from, apply);
    } else if (disturbed && !HoldStands(cluster, *migration.hold)) {
      FindPlace(cluster, migration, {}, apply);
    }
    migration.checked = cluster.ledger.version();
  }
}

void ResumeMigrations(Cluster& cluster, const PlanSink& apply) {
  const Duration timeout = cluster.settings.rescheduling.hold_timeout;
  std::vector<Member*> moved;
  std::map<std::string, std::vector<Member*>> by_controller;
  for (const auto& [serial, member] : cluster.cache.leaving()) {
    const Pod& pod = member->pod;
    if (!member->ours || pod.controller_uid.empty() || !pod.migration || pod.migration->since + timeout <= cluster.now)
      continue;
    moved.push_back(member);
    by_controller[pod.controller_uid];
  }
  if (moved.empty()) return;
  for (const Gang& gang : cluster.cache.gangs()) {
    for (Member* member : gang.members) {
      if (const auto kin = by_controller.find(member->pod.controller_uid); kin != by_controller.end())
        kin->second.push_back(member);
    }
  }
  for (const Member* member : moved) {
    Member* heir = HeirOf(*member, by_controller[member->pod.controller_uid]);
    if (heir && heir->bound()) {
      heir->in_line_since = member->gang->rank.created;
      continue;
    }
    Migration& migration = cluster.migrations.Begin(*member, member->pod.migration->since + timeout);
    if (heir) {
      cluster.migrations.Adopt(migration, *heir);
      cluster.cache.Touch(*heir->gang);
    }
    FindPlace(cluster, migration, member->pod.migration->node, apply);
    if (member->gang->partial()) cluster.migrations.CoverCompanions(*member, migration.expires);
  }
}

}  // namespace muster
