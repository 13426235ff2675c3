#pragma once

#include <string>

#include "cel/expression.h"

namespace muster::cel {

// Expands macros, and ties names to variables and functions. `variable` is the only one in scope at the root.
// Throws Error for an unknown name, even in a branch that would never run.
void Resolve(Expression& root, std::string variable);

}  // namespace muster::cel
