#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "formats/csv_cell.h"
#include "formats/document.h"
#include "objects/writes/usage.h"
#include "simulator/simulation.h"
#include "simulator/traces/reading.h"
#include "tests/simulator/traces/trace_file.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;
using testing::ThrowsMessage;

struct Accounts : testing::Test {
  static constexpr Time kMidnight = std::chrono::sys_days(std::chrono::year(2026) / 3 / 1);

  Accounts() {
    simulation.Set(Node{.ref = {.kind = "Node", .name = "n1"}, .allocatable = {{kGpu, 8000}, {kPods, 8000}}});
  }

  void Record(const Decision& decision) {
    if (const auto* save = std::get_if<SaveUsage>(&decision)) stored[save->record.ref.name] = save->record;
    if (const auto* expiry = std::get_if<ExpireUsage>(&decision)) stored.erase(expiry->record.name);
    if (const auto* ended = std::get_if<LogJob>(&decision)) log += JobLogLine(*ended->job, simulation.now());
  }
  void Submit(const std::string& name, int gpus, const std::string& user = {}) {
    simulation.Set(Pod{.ref = {"Pod", "ml", name, simulation.NewUid()},
                       .created = simulation.now(),
                       .scheduler_name = "muster",
                       .demands = std::make_shared<const Demands>(Demands{.requests = {{kGpu, gpus}, {kPods, 1}}}),
                       .wishes = std::make_shared<const Wishes>(Wishes{.user = user})});
  }
  void Succeed(const std::string& name, Duration ago = {}) {
    Pod pod = simulation.pods().at("ml/" + name);
    pod.phase = PodPhase::kSucceeded;
    pod.finished_at = simulation.now() - ago - 1s;  // A status names the second in which it ended.
    simulation.Set(pod);
  }
  void Wait(Duration duration) { simulation.RunUntil(simulation.now() + duration); }
  // By `day user`.
  std::map<std::string, Duration> GpuTime() const {
    std::map<std::string, Duration> sums;
    for (const auto& [name, record] : stored) {
      for (const auto& [key, time] : record.rows) sums[FormatDay(record.day).substr(5) + ' ' + key.user] += time;
    }
    return sums;
  }
  std::vector<TraceJob> Replay(const std::string& text) {
    return ReadTraceJobs(TraceFile(text).path, {.timed = true}, [](const std::string&) {}).jobs;
  }

  std::map<std::string, UsageRecord> stored;
  std::string log;
  Simulation simulation{{.start = kMidnight + 20h, .on_decision = [this](const Decision& each) { Record(each); }}};
};

TEST_F(Accounts, SplitsAtMidnightAndCountsNothingTwiceAcrossRestarts) {
  Submit("a", 2, "alice");
  Submit("b", 1);
  Wait(1h);
  simulation.Remove({"Pod", "ml", "b"});
  for (int i = 0; i < 3; ++i) {
    Wait(2h);
    simulation.RestartScheduler();
  }
  Wait(1h);
  Succeed("a");
  Wait(1h);
  simulation.RestartScheduler();
  Submit("c", 0);
  simulation.RunUntil(kNever);
  EXPECT_THAT(GpuTime(), ElementsAre(Pair("03-01 alice", 8h), Pair("03-01 ml", 1h), Pair("03-02 alice", 8h)));
  EXPECT_EQ(std::ranges::count(log, '\n'), 2) << log;
}

TEST_F(Accounts, APodIsChargedToItsOwnEndHoweverLateThatIsSeen) {
  Submit("slow-watch", 1, "alice");
  Submit("no-leader", 1, "bob");
  Wait(2h);
  Succeed("slow-watch", 1h);
  Wait(1h);
  Succeed("no-leader", 30min);
  simulation.RestartScheduler();
  simulation.RunUntil(kNever);
  EXPECT_THAT(GpuTime(), ElementsAre(Pair("03-01 alice", 1h), Pair("03-01 bob", 150min)));
  EXPECT_THAT(log, HasSubstr(R"("name":"no-leader","user":"bob")"));
}

TEST_F(Accounts, AFullRecordFoldsItsSmallestRowsAndKeepsItsTotal) {
  constexpr int kUsers = 1000;
  for (int i = 0; i < kUsers; ++i) Submit(fmt::format("p{}", i), 1, fmt::format("{:<>100}", i));
  Submit("large", 4, "zoe");
  Wait(1h);
  Succeed("large");
  Wait(1s);
  Duration total{};
  for (const auto& [name, time] : GpuTime()) total += time;
  EXPECT_EQ(total, (kUsers + 4) * 1h);
  EXPECT_THAT(GpuTime(), testing::AllOf(testing::Contains(Pair("03-01 zoe", 4h)),
                                        testing::Contains(testing::Key("03-01 (other)"))));
  EXPECT_LT(UsageRecordWrite(stored.begin()->second).body.size(), 400'000);
}

TEST_F(Accounts, OldDaysAreDeleted) {
  Submit("a", 1);
  Wait(1h);
  Succeed("a");
  Wait(Settings{}.usage_retention + 24h);
  simulation.RestartScheduler();
  Submit("b", 1);
  Wait(1s);
  EXPECT_THAT(stored, ElementsAre(testing::Key("muster-2026-06-10")));
}

TEST_F(Accounts, TheLogReplaysAsItIs) {
  Submit("a", 2, "alice");
  Submit("never", 9000);
  Wait(1h);
  Submit("b", 1);
  Wait(1h);
  for (const char* name : {"a", "b", "never"}) simulation.Remove({"Pod", "ml", name});
  Wait(1s);
  EXPECT_THAT(log, HasSubstr(R"("state":"Deleted","submitted":"2026-03-01T20:00:00Z","started":null)"));
  const std::string chatter = R"(2026-03-01T20:00:00.000Z info    Pod x: {"message":"job ended","job":{}})"
                              "\n";
  const std::vector<TraceJob> jobs = Replay(chatter + log + "[pod/muster-0/muster] " + log);
  ASSERT_EQ(jobs.size(), 2);
  EXPECT_EQ(jobs[0], (TraceJob{.name = "ml/a",
                               .history_name = "a",
                               .user = "alice",
                               .queue = "default",
                               .gpus = {.count = 2},
                               .duration = 2h}));
  EXPECT_EQ(jobs[1].submitted, 1h);
  EXPECT_THAT([&] { Replay(chatter); }, ThrowsMessage<InputError>(HasSubstr("this log has no")));
  EXPECT_THAT([&] { Replay(chatter + log.substr(0, 120)); },
              ThrowsMessage<InputError>(HasSubstr(":2: the job's record is cut short")));
}

TEST(UsageCsv, NamesStayText) {
  const std::pair<const char*, const char*> cases[] = {{"alice@example.com", "alice@example.com"},
                                                       {"mark-2", "mark-2"},
                                                       {"=1+1", "'=1+1"},
                                                       {"@SUM(A1)", "'@SUM(A1)"},
                                                       {"007", "'007"},
                                                       {"1e5", "'1e5"},
                                                       {"2026-03-01", "'2026-03-01"},
                                                       {"sept-2", "'sept-2"},
                                                       {"TRUE", "'TRUE"},
                                                       {"'a", "''a"},
                                                       {"a,\"b\"", R"("a,""b""")"},
                                                       {"a;=1", R"("a;'=1")"}};
  for (const auto& [name, cell] : cases) EXPECT_EQ(CsvCellOfName(name), cell);
}

}  // namespace
}  // namespace muster
