#pragma once

#include "formats/json.h"
#include "model/usage.h"

namespace muster {

// A UsageRecord, or a NamespaceUsage, which has the same fields. Throws FieldError.
UsageRecord ReadUsageRecord(const Json& object);

}  // namespace muster
