#include "health/throughput.h"

#include <gtest/gtest.h>

#include <vector>

namespace muster {
namespace {

using namespace std::chrono_literals;

TEST(Throughput, OnlyALastingFallThatPeersDoNotShareCounts) {
  using Reports = std::vector<double>;  // 30 s apart.
  const Reports steady = {1800, 1800, 1800, 1800, 1800, 1800, 1800, 1800, 1800, 1800};
  const Reports falls = {1800, 1800, 1800, 1800, 1800, 400, 400, 400, 400, 400};
  const struct {
    const char* name;
    Reports own, peer;
    const char* evidence;
  } cases[] = {
      {"steady", steady, {}, ""},
      {"falls alone", falls, {}, "the throughput of a fell from 1800 to 400"},
      {"falls behind its peer", falls, steady,
       "the throughput of a fell from 1800 to 400 while its peers kept 100% of theirs"},
      {"the whole job falls", falls, falls, ""},
      {"a dip", {1800, 1800, 1800, 1800, 1800, 1800, 1800, 400, 400, 400}, {}, ""},
      {"an early spike sets no standard", {9000, 400, 400, 400, 400, 400, 400, 400, 400, 400}, {}, ""},
      {"a pause is no fall", {1800, 1800, 1800, 1800, 1800, 0, 0, 0, 0, 0}, {}, ""},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    ThroughputJudge judge(2min);
    Time now;
    for (size_t i = 0; i < c.own.size(); ++i) {
      now += 30s;
      judge.Report(now, "a", "job", c.own[i]);
      if (!c.peer.empty()) judge.Report(now, "b", "job", c.peer[i]);
      judge.Report(now, "stranger", "another job", falls[i]);
    }
    EXPECT_EQ(judge.Judge(now, "a").value_or(Finding{}).evidence, c.evidence);
    EXPECT_FALSE(judge.Judge(now + 3min, "a")) << "old reports are no evidence";
  }
}

TEST(Throughput, TheLastPodOfAJobThatSlowedIsJudgedFromThere) {
  ThroughputJudge judge(2min);
  Time now;
  auto run = [&](double speed, const std::vector<std::string>& pods) {
    for (int i = 0; i < 6; ++i) {
      now += 30s;
      for (const std::string& pod : pods) judge.Report(now, pod, "job", speed);
    }
    return judge.Judge(now, "a").has_value();
  };
  run(1800, {"a", "b"});
  run(400, {"a", "b"});
  judge.Forget("b");
  EXPECT_FALSE(run(400, {"a"}));
  EXPECT_TRUE(run(100, {"a"}));
}

}  // namespace
}  // namespace muster
