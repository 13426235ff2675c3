#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/lifecycle.h"
#include "model/links.h"
#include "model/pod.h"

namespace muster {

struct Role {
  std::string name;
  int min_members = 0;
  // Set when the operator creates this role's pods only after others have started. Until `min_members` of them
  // exist, the gang starts without them and holds a place for each that is missing, shaped like this pod.
  std::optional<Pod> late_template;
};

// Members that start, stay and go as a unit, under a topology of their own. A pod is in the first subgroup that selects
// it or has a descendant that does, as deep as it can go.
struct SubgroupPolicy {
  std::string name;
  LabelSelector selector;                     // Not read if it has children.
  std::vector<std::string> match_label_keys;  // Selected pods with equal values for these form one subgroup.
  int size = 1;                               // The minimum of pods of each subgroup, with those of its children.
  int min_subgroups = 0;                      // How many such subgroups the parent needs. 0 makes them optional.
  TopologyWish topology;
  bool exclusive = false;  // No two of these subgroups share a domain of the required level.
  std::vector<SubgroupPolicy> children;
  int min_children = 0;        // How many of `children` must be complete, counting those that are required.
  bool evicted_whole = false;  // As for a group.
};

enum class GroupPhase : uint8_t {
  kPending,    // Not admitted to its queue.
  kAdmitted,   // May create its pods; fewer than its minimum are bound.
  kRunning,    // Its minimum is bound.
  kSucceeded,  // Its minimum was bound, and all have finished.
  kFailed,
};

// What a scheduler keeps in a PodGroup's status, whichever the API.
struct GroupStatus {
  GroupPhase phase = GroupPhase::kPending;
  int members = 0;
  int running = 0;
  int succeeded = 0;
  int failed = 0;
  std::string waiting_message;  // Why its minimum is not bound; empty when it is, or when it has no pods to place.
  bool lacks_members = false;   // The cause is too few pods rather than too little room.

  bool has_run = false;  // Its minimum has been bound at some time.

  bool operator==(const GroupStatus&) const = default;
};

// What defines a gang: a PodGroup of any API, or an operator's workload.
struct Group {
  ObjectRef ref;
  Time created;
  int min_members = 0;  // Counts late members. 0 or 1 places pods one by one.
  std::vector<Role> roles;
  // Sets of roles that count only in a gang that has an unfinished pod of one of them. They then add to `roles`, and
  // their minimums to `min_members`. For a step that follows another's completion, and for unlike gangs of one object.
  std::vector<std::vector<Role>> stages;
  std::vector<SubgroupPolicy> subgroups;
  int min_children = 0;     // As for a subgroup.
  Resources min_resources;  // Plain resource names only.
  std::string priority_class;
  std::optional<Duration> timeout;
  Wishes wishes;
  std::string problem;  // Why it could not be read. Its pods wait with this reason.

  // Set for a PodGroup, whose status is the scheduler's to write.
  std::optional<GroupStatus> status;
  // Its operator creates no pod until it is admitted. It is admitted with no pods only by a scheduler of this name.
  std::string admitted_by;
  bool evicted_whole = false;  // Its spare members are not evicted without the rest.
  // The name and template of each ResourceClaim that is made once for all its pods.
  std::vector<std::pair<std::string, std::string>> claim_templates;
  GroupLinks links;
  Lifecycle lifecycle;
};

}  // namespace muster
