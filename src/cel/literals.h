#pragma once

#include <string_view>

#include "cel/value.h"

namespace muster::cel {

// The values of tokens that the grammar has accepted. They throw Error for a number out of range or a bad escape.
Value WholeLiteral(std::string_view token);
Value RealLiteral(std::string_view token);
Value TextLiteral(std::string_view token);

}  // namespace muster::cel
