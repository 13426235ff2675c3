#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/shape.h"
#include "engine/gangs/cache.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/member.h"
#include "engine/ledger/holds.h"
#include "model/object_ref.h"
#include "model/pod.h"
#include "model/time.h"
#include "model/wishes.h"

namespace muster {

// A move under way. It keeps a place in line, and perhaps a hold, from the eviction of a pod until its replacement is
// bound or time runs out.
struct Migration final : HoldOwner {
  ObjectRef pod;
  Pod replacement;
  ShapeRef shape;
  std::string from;  // A node.
  std::string gang_key;
  std::string queue;
  std::vector<TopologyWish> topologies;  // Of the pod's gang, and then of each subgroup that it is in.
  std::optional<int32_t> priority;       // Unset for a gang that cannot be preempted.
  Time in_line_since;
  uint64_t first_serial = 0;  // Only a pod that comes later can be the replacement.
  Time expires;
  bool standing_by = false;  // For a member of the gang that runs.
  uint64_t checked = 0;      // The ledger's version when the hold was last known to stand.
  ObjectRef heir;

  std::string Title() const override { return "the replacement of pod " + pod.Path(); }
  std::vector<ObjectRef> Representatives() const override { return {pod}; }
};

// A pod as its controller will create it again, with no node and no devices.
Pod ReplacementFor(const Member& member);

// The moves under way, and which new pod is the replacement for each.
class Migrations {
 public:
  explicit Migrations(Cache& cache) : cache_(cache) {}

  // For a pod that has just been evicted.
  Migration& Begin(const Member& member, Time expires);
  // The evicted pod's operator may answer by restarting its gang, even after the replacement is bound; all then keep
  // their places.
  void CoverCompanions(const Member& evicted, Time expires);
  // Hands moves to the gang's new pods.
  void Match(Gang& gang);
  void Adopt(Migration& migration, Member& heir);
  // The heir is bound, on this node. Each of these two requires that it has no hold.
  void Arrive(Migration& migration, const std::string& node);
  void Erase(Migration& migration);

  std::list<Migration>& all() { return migrations_; }
  Time NextWake() const;

 private:
  Migration& Record(const Member& member, Time expires);
  Migration* FindFor(const Member& member);

  Cache& cache_;
  std::list<Migration> migrations_;
};

}  // namespace muster
