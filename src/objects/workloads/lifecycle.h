#pragma once

#include <optional>

#include "formats/json.h"
#include "model/group.h"

namespace muster {

// Everything here throws FieldError.

// What every kind says in the same way. The reader of each adds what only it knows.
Lifecycle ReadLifecycle(const Json& object);

// Whether a workload's `suspend` is under `spec.runPolicy`, and not in `spec`.
bool SuspendsByRunPolicy(const Json& object);

// Marks the workload as one that can be suspended, unless its owner sets that field for it.
void AllowSuspension(Group& group);

// How many more evicted pods a batch Job survives; nothing if it survives any number.
std::optional<int> FailuresLeftOfJob(const Json& spec, const Json& status);

}  // namespace muster
