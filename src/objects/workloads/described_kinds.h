#pragma once

#include <vector>

#include "model/described_kind.h"

namespace muster {

// From now on this process reads these kinds, and knows their pods, as it does the built-in ones. A kind that is
// described again is replaced. Not thread-safe: call it before anything is watched or read.
void DescribeKinds(const std::vector<DescribedKind>& kinds);

}  // namespace muster
