#include <gtest/gtest.h>

#include "tests/health/synthetic_node.h"

namespace muster {
namespace {

TEST(SyntheticCurves, OnlyTheGpuWhoseCoolingFailsIsQuarantined) {
  for (CoolingFault fault : {CoolingFault::kNone, CoolingFault::kSudden, CoolingFault::kGradual}) {
    const uint64_t seed = 1000 + static_cast<int>(fault);
    SCOPED_TRACE(seed);
    const SyntheticOutcome outcome = SyntheticNode(seed, fault).Run({.interval = std::chrono::seconds(10)});
    EXPECT_EQ(outcome.false_quarantines, 0);
    ASSERT_EQ(outcome.quarantined.has_value(), fault != CoolingFault::kNone);
    if (fault != CoolingFault::kGradual) continue;
    EXPECT_LT(*outcome.suspect, *outcome.throttled);
  }
}

}  // namespace
}  // namespace muster
