#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/shape.h"
#include "model/object_ref.h"
#include "model/reason_code.h"
#include "model/time.h"

namespace muster {

struct QueueNode;

// Why a queue has no room for something.
struct QuotaRefusal {
  enum class Kind : uint8_t {
    kLimit,
    kUserLimit,
    kPinned,              // Work that cannot be preempted would pass its queue's guarantee,
    kGuaranteedToOthers,  // or would take what other queues may ask back. That is `withheld`.
  };

  Kind kind = Kind::kLimit;
  const QueueNode* queue = nullptr;  // The root stands for the whole cluster.
  ResourceId resource{};
  int64_t wanted = 0;
  int64_t taken = 0;
  int64_t withheld = 0;  // Idle, but reserved for other queues or of no use to them.
  int64_t bound = 0;
  int64_t promised = 0;        // The part of `taken` that is not in use yet.
  int64_t out_of_service = 0;  // The part of `withheld` that is on nodes which take no work.

  bool for_good() const { return wanted > bound; }
};

// The nodes have room for fewer pods of a shape than are wanted.
struct Shortage {
  ShapeRef shape;
  int64_t wanted = 0;
  int64_t room = 0;
};

// A part of a gang that has too few pods to be complete.
struct MemberLack {
  enum class Of : uint8_t { kMembers, kRole, kSubgroups, kStarter };

  Of of = Of::kMembers;
  std::string name;  // Of the role or the subgroups.
  int64_t have = 0;
  int64_t need = 0;
};

// A Reason as it is shown: the rest of a sentence that begins `gang train` or `pod`.
struct WaitingMessage {
  ReasonCode code = ReasonCode::kNone;
  std::string text;
  bool cluster_is_too_small = false;  // For kQuotaExceeded: the bound is what the nodes have, and not a queue's.

  bool operator==(const WaitingMessage&) const = default;
};

// Why a gang waits. Its message, its remedies and the events that wake it are all worked out from this.
struct Reason {
  ReasonCode code = ReasonCode::kNone;

  // For what keeps a gang from being tried at all.
  ObjectRef culprit;    // The PodGroup, queue or pod at fault.
  std::string problem;  // What a reader or the API server found wrong with it, in their words.
  MemberLack lack;
  int gated = 0;

  // For a gang that was tried. Quota and room may both be lacking.
  std::optional<QuotaRefusal> quota;
  bool by_min_resources = false;  // The quota is what its PodGroup asks for, not its pods.
  std::optional<Shortage> shortage;
  std::vector<ShapeRef> unarranged;  // With no shortage: each of these has room, but they found no place together.
  bool constrained = false;          // Other pods or objects have a say in where its pods go.
  bool needs_company = false;        // By affinity or spread, a pod that arrives could help.
  // Why it could not preempt.
  std::vector<const QueueNode*> spent_guarantees;  // It could reclaim if one of these used less.
  bool steered = false;          // A limit on a class of GPUs keeps it off some nodes, but room on others would do.
  std::optional<int64_t> reach;  // Of the shortage's pods, how many fit with every victim gone.
  bool budgets_in_the_way = false;
  Time retry_at = kNever;  // When time alone will change the answer.
};

}  // namespace muster
