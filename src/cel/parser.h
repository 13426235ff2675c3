#pragma once

#include <string_view>

#include "cel/expression.h"

namespace muster::cel {

// Throws Error, with line and column, for bad syntax or an expression that is too long or too deep to run safely.
Expression Parse(std::string_view source);

}  // namespace muster::cel
