#include "health/job_judge.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <random>
#include <set>
#include <string>
#include <vector>

namespace muster {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr GpuLoad kFullLoad = {.utilization = 99, .power = 600, .clock = 1800};
constexpr GpuLoad kSpinning = {.utilization = 99, .power = 250, .clock = 1800};
constexpr GpuLoad kWaiting = {.utilization = 30, .power = 250, .clock = 1800};
constexpr GpuLoad kDownclocked = {.utilization = 99, .power = 250, .clock = 600};

// What a node's pod shows. Its GPU `b` is loaded as `a` is, unless it is given.
struct Showing {
  double throughput = 1800;  // 0 for no report.
  GpuLoad a = kFullLoad;
  std::optional<GpuLoad> b;
};

// One job with a pod on each node. Each reports every 30 s, and sees the first 8 of the others.
struct JobOnNodes {
  explicit JobOnNodes(int count) : judges(count, JobJudge(2min)) {}

  // Returns every `node/gpu` that was ever blamed.
  std::set<std::string> Run(Duration length, const std::function<Showing(int)>& show) {
    for (const Time end = now + length; now < end;) {
      now += 30s;
      for (int node = 0; node < std::ssize(judges); ++node) Step(node, show(node));
    }
    return blamed;
  }
  std::set<std::string> Run(Duration length, const Showing& second, const Showing& rest) {
    return Run(length, [&](int node) { return node == 1 ? second : rest; });
  }

  void Step(int node, const Showing& showing) {
    JobJudge& judge = judges[node];
    const std::optional<Pace> shown = judge.PaceOf("job");
    if (showing.throughput > 0) {
      judge.Report(now, {.pod = "p",
                         .job = "job",
                         .throughput = showing.throughput,
                         .gpus = {{"a", showing.a}, {"b", showing.b.value_or(showing.a)}}});
    }
    for (const std::string& job : judge.Review(now)) {
      std::vector<std::optional<Pace>> others;
      for (int other = 0; other < std::ssize(judges) && others.size() < 8; ++other) {
        if (other != node) others.push_back(judges[other].PaceOf(job));
      }
      judge.Compare(now, job, others);
      ++reads;
    }
    writes += judge.PaceOf("job") != shown;
    for (const auto& [uuid, finding] : judge.Judge(now, "p")) {
      blamed.insert(std::to_string(node) + '/' + uuid);
      evidence = finding.evidence;
    }
  }

  std::vector<JobJudge> judges;
  Time now{1000h};
  std::set<std::string> blamed;
  std::string evidence;
  int reads = 0, writes = 0;
};

TEST(JobJudge, BlamesOnlyWhatStandsOutAcrossNodes) {
  const struct {
    const char* name;
    Showing second, rest;
    std::set<std::string> blamed;
    const char* evidence = "";
  } cases[] = {
      {"all fall alike", {400}, {400}, {}},
      {"all wait for their data", {400, kWaiting}, {400, kWaiting}, {}},
      {"the others wait", {400}, {400, kWaiting}, {"1/a", "1/b"}, "100% of its usual load, they have 30%"},
      {"the others spin", {400, kFullLoad, kSpinning}, {400, kSpinning}, {"1/a"}, "waits for this GPU"},
      {"a clock fell", {400, kDownclocked, kFullLoad}, {400}, {"1/a"}, "clock to 33%"},
      {"a slow GPU draws less than those that wait", {400, kDownclocked}, {400}, {"1/a", "1/b"}, "clock to 33%"},
      {"every clock fell", {400, kDownclocked}, {400, kDownclocked}, {}},
      {"one node's data comes late", {400, kWaiting}, {400, kSpinning}, {}},
      {"one falls alone", {400}, {}, {"1/a", "1/b"}, "from 1800 to 400 while the rest of its job kept 100%"},
      {"the others are just short of a fall", {1250}, {1270}, {}},
      {"only one still reports", {400}, {0}, {}},
      {"no sensors", {400, {}}, {400, {}}, {}},
  };
  for (const auto& c : cases) {
    for (const int nodes : {2, 12}) {
      SCOPED_TRACE(std::string(c.name) + " on " + std::to_string(nodes));
      JobOnNodes job(nodes);
      job.Run(10min, {}, {});
      EXPECT_EQ(job.Run(5min, c.second, c.rest), c.blamed);
      EXPECT_EQ(job.Run(1h, c.second, c.rest), c.blamed);
      EXPECT_THAT(job.evidence, testing::HasSubstr(c.evidence));
    }
  }
}

TEST(JobJudge, ASlowJobThatFallsFurtherIsNotJudgedByWhatTheOthersShowedBefore) {
  for (Duration slow_for = 5min; slow_for < 9min; slow_for += 30s) {
    for (Duration load_leads = 0s; load_leads <= 2min; load_leads += 30s) {
      JobOnNodes job(4);
      job.Run(10min, {}, {});
      job.Run(slow_for, {1000}, {1000});
      job.Run(load_leads, {1000, kSpinning}, {1000, kSpinning});
      EXPECT_THAT(job.Run(20min, {400, kSpinning}, {400, kSpinning}), IsEmpty())
          << FormatDuration(slow_for) << ", " << FormatDuration(load_leads) << ": " << job.evidence;
    }
  }
}

TEST(JobJudge, AJobOnOneNodeIsJudgedOnItsHistoryAtOnce) {
  JobOnNodes job(1);
  job.Run(10min, {}, {});
  EXPECT_THAT(job.Run(150s, {}, {400}), ElementsAre("0/a", "0/b"));
  EXPECT_FALSE(job.judges[0].KeepsUp(job.now, "p"));
  job.Run(2min, {}, {});
  EXPECT_THAT(job.judges[0].Judge(job.now, "p"), IsEmpty());
  EXPECT_TRUE(job.judges[0].KeepsUp(job.now, "p"));
}

TEST(JobJudge, ComparesThePodsOfOneNodeWithEachOther) {
  JobJudge judge(2min);
  Time now{1000h};
  for (int step = 0; step < 40; ++step) {
    now += 30s;
    for (const std::string pod : {"a", "b", "c"}) {
      judge.Report(now, {.pod = pod,
                         .job = "job",
                         .throughput = step < 20 ? 1800.0 : 400.0,
                         .gpus = {{pod, step < 20 || pod == "b" ? kFullLoad : kSpinning}}});
    }
    for (const std::string& job : judge.Review(now)) judge.Compare(now, job, {});
  }
  for (const std::string pod : {"a", "b", "c"}) EXPECT_EQ(judge.Judge(now, pod).contains(pod), pod == "b") << pod;
}

TEST(JobJudge, AGpuThatTheJobNeverUsedDoesNotStandOut) {
  constexpr GpuLoad kUnused = {.utilization = 2, .power = 70};
  JobOnNodes job(3);
  job.Run(10min, {1800, kFullLoad, kUnused}, {});
  EXPECT_THAT(job.Run(1h, {400, kWaiting, kUnused}, {400, kWaiting}), IsEmpty());
}

TEST(JobJudge, NeitherARestartedPeerNorBeingLeftAloneBringsBlame) {
  JobOnNodes job(2);
  job.Run(10min, {}, {});
  job.Run(10min, {400}, {400});
  job.judges[1] = JobJudge(2min);
  EXPECT_THAT(job.Run(2h, {400}, {400}), IsEmpty());
  job.judges.pop_back();
  EXPECT_THAT(job.Run(2h, {}, {400}), IsEmpty());
}

TEST(JobJudge, FindsAStragglerInAJobThatHadSlowedAsAWhole) {
  JobOnNodes job(4);
  job.Run(10min, {}, {});
  ASSERT_THAT(job.Run(3h, {1000}, {1000}), IsEmpty());
  EXPECT_THAT(job.Run(8min, {300}, {300, kSpinning}), ElementsAre("1/a", "1/b"));
}

TEST(JobJudge, FindsOneOfAThousandNoisyNodesWithFewRequests) {
  JobOnNodes job(1000);
  std::mt19937 random(1);
  auto noisy = [&](Showing showing) {
    auto factor = [&] { return 0.97 + static_cast<double>(random() % 61) / 1000; };
    showing.throughput *= factor();
    *showing.a.power *= factor();
    return showing;
  };
  job.Run(10min, [&](int /*node*/) { return noisy({}); });
  EXPECT_EQ(job.writes, 1000);
  EXPECT_EQ(job.reads, 0);
  EXPECT_THAT(job.Run(1h, [&](int node) { return noisy({400, node == 700 ? kFullLoad : kSpinning}); }),
              ElementsAre("700/a", "700/b"));
  EXPECT_EQ(job.writes, 2000);
  EXPECT_EQ(job.reads, 5000);
}

}  // namespace
}  // namespace muster
