#include "agent/burn_in/burn_ins.h"

#include <gtest/gtest.h>

#include "agent/burn_in/cuda_load.h"
#include "tests/support/wait.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using enum BurnInResult::Outcome;

TEST(BurnIn, ReadsTheCommandsOutcome) {
  const struct {
    const char* command;
    BurnInResult::Outcome outcome;
    const char* detail;
    std::optional<double> throughput;
  } cases[] = {
      {"echo $CUDA_VISIBLE_DEVICES throughput: $BURN_IN_SECONDS", kFinished, "exit status 0, GPU-a throughput: 30", 30},
      {"echo one; echo bad memory >&2; exit 3", kFailed, "exit status 3, bad memory"},
      {"kill -KILL $$", kFailed, "exit status 137"},
      {"exit 127", kInconclusive, "exit status 127"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.command);
    BurnIns burn_ins({"sh", "-c", c.command}, 30s);
    burn_ins.Start({}, "GPU-a");
    std::map<std::string, BurnInResult> results;
    WaitUntil("it ends", [&] { return !(results = burn_ins.Collect({})).empty(); });
    EXPECT_EQ(results["GPU-a"].outcome, c.outcome);
    EXPECT_EQ(results["GPU-a"].detail, c.detail);
    EXPECT_EQ(results["GPU-a"].throughput, c.throughput);
  }
}

TEST(BurnIn, IsBounded) {
  BurnIns burn_ins({"sleep", "600"}, 30s);
  burn_ins.Start({}, "GPU-a");
  EXPECT_TRUE(burn_ins.Collect(Time(59s)).empty());
  EXPECT_EQ(burn_ins.Collect(Time(61s)).at("GPU-a").outcome, kInconclusive);
  EXPECT_TRUE(burn_ins.empty());
}

TEST(BurnIn, WithoutCudaBlamesNoGpu) { EXPECT_EQ(RunCudaLoad(1s, "./no-such-library.so"), kBurnInCannotRun); }

}  // namespace
}  // namespace muster
