// The simulator's report in a real browser. It needs no cluster.

#include <gtest/gtest.h>

#include <cstdlib>

#include "tests/support/control_plane.h"
#include "tests/support/process.h"

namespace muster {
namespace {

TEST(SimulatorReport, WorksOnADesktopOnAPhoneByKeyboardAndInPrint) {
  if (!FindProgram("chromium") || !FindProgram("node")) {
    ASSERT_EQ(std::getenv("CI"), nullptr) << "CI needs chromium and node";
    GTEST_SKIP() << "no chromium or node; `./dev test` installs them";
  }
  const CommandResult result =
      RunCommand({*FindProgram("node"), "tests/browser/report.test.js"}, {"MUSTER_PROGRAM=" + BuiltProgram("muster")});
  EXPECT_EQ(result.status, 0) << result.output;
}

}  // namespace
}  // namespace muster
