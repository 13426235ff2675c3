#pragma once

#include <string_view>

#include "model/labels.h"

namespace muster {

// As kubectl's `-l`: `a=b,c!=d,e in (f,g),h notin (i),j,!k`. Empty text selects everything. Throws InputError.
LabelSelector ParseSelectorFlag(std::string_view text);

}  // namespace muster
