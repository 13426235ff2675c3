#pragma once

#include "formats/json.h"
#include "simulator/scenario/run.h"

namespace muster {

// The value of an `expect` or `always` step, which must outlive the result. Throws FieldError.
Expectation ReadExpectation(const Json& mapping);

}  // namespace muster
