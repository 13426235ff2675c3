#pragma once

#include "cel/expression.h"

namespace muster::cel {

// Runs a resolved expression, with `variable` as the value of its one free name. Throws Error, also when the cost
// limit is reached, which bounds time and memory. `cost` starts at 0 and counts the work done.
Value Evaluate(const Expression& root, Value variable, int64_t& cost);

}  // namespace muster::cel
