#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "formats/json.h"
#include "model/decision.h"
#include "model/time.h"
#include "objects/writes/write.h"

namespace muster {

// What remains to be done to an object, judged from how it looks now.
struct Change {
  enum class Need : uint8_t {
    kNothing,
    kPatch,
    kWait,        // For someone else to act.
    kImpossible,  // Someone else got there first.
  };
  Need need = Need::kNothing;
  // A merge patch that fails with 409 if the object has changed since it was read, and so undoes nobody's write.
  std::string patch;
  bool status_subresource = false;
  std::string why;  // For kWait and kImpossible.
};

// A change that depends on the object's state: read it, ask `plan`, send the patch, and start again after a conflict.
struct Amendment {
  ObjectRef object;
  std::function<Change(const Json& current)> plan;  // Throws FieldError.
  std::string if_missing;                           // The object to create where there is none, as JSON. Usually empty.
};

// Requires: `change.need` is kPatch.
Write PatchWrite(const std::string& object_path, const Change& change);

Amendment AmendmentFor(const ReportWaiting& report, Time now);
// Sets kGangEvictionCondition, kMigrationCondition or both.
Amendment AmendmentFor(const Evict& evict, Time now);
// The same for a pod whose job is about to be suspended. It also gets the `DisruptionTarget` that an eviction gives.
Amendment DisruptionMarkFor(const Evict& evict, Time now);
// Of the job alone.
Amendment AmendmentFor(const Suspend& suspend, Time now);
Amendment AmendmentFor(const Resume& resume, Time now);
Amendment AmendmentFor(const AnnounceStop& announcement, Time now);
Amendment AmendmentFor(const MarkBackfill& mark, Time now);
Amendment AmendmentFor(const SaveHistory& save, Time now);
Amendment AmendmentFor(const Nominate& nominate, Time now);
Amendment AmendmentFor(const ReportGroup& report, Time now);
Amendment AmendmentFor(const ReportQueue& report, Time now);
Amendment AmendmentFor(const ReportReservation& report, Time now);
Amendment AmendmentFor(const MarkHeld& mark, Time now);
Amendment AmendmentFor(const MarkScaleUpFailure& mark, Time now);
Amendment AmendmentFor(const MarkForAutoscaler& mark, Time now);

// What must be true, in this order, before the Binding is written.
std::vector<Amendment> PreparationsFor(const Bind& bind);

}  // namespace muster
