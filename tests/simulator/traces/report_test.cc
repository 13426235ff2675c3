// What a comparison tells its reader. tests/browser/report.test.js looks at the page.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "formats/json.h"
#include "simulator/report/unfinished.h"
#include "simulator/traces/comparison.h"
#include "simulator/traces/reading.h"
#include "simulator/traces/sizes.h"
#include "tests/simulator/traces/trace_file.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Comparing : testing::Test {
  // `jobs` are rows of name, queue, GPUs, arrival in seconds and duration. Nodes have 8 GPUs.
  RunReport Compare(const std::string& jobs, const std::vector<std::string>& policies, const std::vector<int>& counts) {
    Trace trace = ReadTraceJobs(TraceFile("name,queue,gpus,submit,duration\n" + jobs).path, {.timed = !fill},
                                [](const std::string&) {});
    trace.queues = queues;
    Comparison comparison;
    for (const std::string& name : policies)
      comparison.policies.push_back(*std::ranges::find(TracePolicies(), name, &TracePolicy::name));
    std::vector<TraceSize> sizes;
    for (int count : counts) {
      sizes.push_back({.faults = faults});
      for (int i = 0; i < count; ++i) sizes.back().nodes.push_back({.name = fmt::format("n{}", i), .gpus = 8});
    }
    const CompareOnTrace compare = [&](const Trace& sized, const RunProgress& progress) {
      return fill ? CompareFills(sized, comparison, progress) : CompareReplays(sized, comparison, progress);
    };
    return CompareSizes(trace, sizes, compare, [](double) {});
  }

  // These fields of each row of a table in the JSON output.
  static std::string Fields(const RunReport& report, const char* table, const std::vector<const char*>& fields) {
    JsonParser parser;
    std::string text;
    for (const Json& row : parser.Parse(ReportAsJson(report))[table].Items()) {
      for (const char* field : fields) {
        const Json value = row[field];
        text += value.type() == Json::Type::kNumber ? fmt::to_string(*value.Number()) : value.String("-");
        text += field == fields.back() ? "; " : " ";
      }
    }
    return text;
  }

  static std::vector<std::string> MarkedInSummary(const RunReport& report) {
    const std::string html = ReportAsHtml(report);
    const std::string mark = "<mark title=\"Best\">";
    std::vector<std::string> marked;
    for (size_t at = 0; (at = html.find(mark, at)) < html.find("</table>");) {
      at += mark.size();
      marked.push_back(html.substr(at, html.find("</mark>", at) - at));
    }
    return marked;
  }

  bool fill = false;
  std::vector<NodeFault> faults;
  std::vector<Queue> queues;
};

// Under fifo the last job waits behind the second, although there is room for it.
constexpr const char* kBlockedHead = "a,x,4,0,4h\nb,x,8,3600,1h\nc,y,4,7200,1h\n";
constexpr const char* kOneTooLarge = "a,x,8,0,2h\nb,x,8,0,2h\nhuge,y,16,3600,1h\n";

TEST_F(Comparing, AnswersInASentence) {
  const struct {
    const char* jobs;
    std::vector<std::string> policies;
    std::vector<int> sizes;
    bool fill;
    const char* answer;
  } cases[] = {
      {kBlockedHead, {"fifo"}, {1}, false, "Jobs wait 2h on average under fifo."},
      {kBlockedHead,
       {"fifo", "greedy"},
       {1},
       false,
       "Jobs wait least under greedy: 1h on average, against 2h under fifo."},
      {"a,x,4,0,4h\nb,x,8,1,1h\nc,y,4,2,1h\nd,y,4,10800,9h\n",
       {"fifo", "muster", "greedy"},
       {1},
       false,
       "Jobs wait least under muster: 1h 30m on average, against 2h 45m under fifo and 3h under greedy."},
      {kBlockedHead, {"fifo", "greedy"}, {2}, false, "Jobs start at once under every policy."},
      {kBlockedHead,
       {"fifo", "greedy"},
       {4, 1, 2},
       false,
       "Jobs wait 1h on average on 1 node under greedy, and not at all on 2 nodes under every policy."},
      {kBlockedHead, {"fifo"}, {2, 3}, false, "Jobs start at once on 2 nodes under fifo, and more nodes do no better."},
      {kOneTooLarge, {"muster"}, {1}, false, "1 job never finishes; the others wait 1h on average under muster."},
      {kOneTooLarge,
       {"muster"},
       {1, 2},
       false,
       "Of these sizes, it takes 2 nodes to finish every job; there, jobs wait 20m on average under muster."},
      {"huge,y,64,0,1h\n", {"muster"}, {1, 2}, false, "No job can run to its end."},
      {kBlockedHead,
       {"muster", "spread"},
       {4},
       true,
       "Every job is placed under every policy, using 50.00% of the GPUs."},
      {kBlockedHead, {"muster"}, {1}, true, "Not every job fits, and 100.00% of the GPUs are allocated under muster."},
      {"a,x,4,0,1\nb,x,4,0,1\nc,x,8,0,1\nd,x,16,0,1\n",
       {"spread", "muster"},
       {2},
       true,
       "The most GPUs are allocated under muster: 100.00%, against 50.00% under spread."},
      {kBlockedHead,
       {"muster"},
       {1, 2, 3},
       true,
       "On 2 nodes, the smallest of these sizes that is enough, every job is placed under muster, using 100.00% of the "
       "GPUs."},
  };
  for (const auto& c : cases) {
    fill = c.fill;
    EXPECT_EQ(Compare(c.jobs, c.policies, c.sizes).answer, c.answer);
  }
}

TEST_F(Comparing, CountsIdleGpusOnlyWhileAJobWaitsForThem) {
  // Under fifo, 4 GPUs are free for the 3 hours that b waits. Under greedy, c uses them for one of those.
  EXPECT_EQ(Fields(Compare(kBlockedHead, {"fifo", "greedy"}, {1}), "policies", {"idle_while_waiting_gpu_hours"}),
            "12; 8; ");
  // The queue's limit keeps b, of 2 GPUs, waiting for an hour, and c for ever.
  queues = {{.ref = {.kind = "muster.dev/Queue", .name = "x"}, .limit = {{"nvidia.com/gpu", 2}}}};
  const RunReport limited = Compare("a,x,2,0,1h\nb,x,2,0,1h\nc,x,4,0,1h\n", {"muster"}, {4});
  EXPECT_EQ(Fields(limited, "policies", {"idle_while_waiting_gpu_hours", "unfinished"}), "2 1; ");
  EXPECT_THAT(limited.unfinished.at(0).reason, HasSubstr("limit"));
}

TEST_F(Comparing, ANodeThatIsDownIsNotIdleAndALaterFaultIsNotCounted) {
  using std::chrono::hours;
  faults = {{hours(1), 1, true}, {hours(3), 1, false}, {hours(100), 0, true}, {hours(101), 0, false}};
  const RunReport report = Compare("a,x,16,0,2h\n", {"muster"}, {2});
  EXPECT_EQ(Fields(report, "policies", {"idle_while_waiting_gpu_hours"}), "16; ");
  EXPECT_THAT(ParametersInWords(report.parameters), HasSubstr("faults: 1,"));
  EXPECT_THAT(report.provenance.notes, ElementsAre(HasSubstr("over after 5h, which leaves out 1 of the 2 faults")));

  faults = {{hours(1), 1, true}};
  const RunReport stopped = Compare("a,x,16,0,2h\n", {"muster"}, {2});
  EXPECT_THAT(ParametersInWords(stopped.parameters), HasSubstr("faults: 1,"));
  EXPECT_THAT(stopped.unfinished.at(0).reason,
              testing::AllOf(HasSubstr("was stopped"), HasSubstr("down with a fault")));
}

TEST_F(Comparing, AJobThatNeverRanIsNamedAndKeepsItsRows) {
  const RunReport report = Compare(kOneTooLarge, {"muster", "fifo"}, {1, 2});
  EXPECT_EQ(Fields(report, "unfinished_jobs", {"nodes", "policy", "job", "queue", "gpus"}),
            "1 muster huge y 16; 1 fifo huge y 16; ");
  EXPECT_THAT(Fields(report, "waits_by_size", {"nodes", "gpus", "jobs", "mean_hours", "unfinished"}),
              HasSubstr("1 16+ 0 - 1; "));
  EXPECT_THAT(Fields(report, "waits_by_queue", {"nodes", "queue", "jobs", "unfinished"}), HasSubstr("1 y 0 1; "));
  const std::vector<UnfinishedGroup> groups = GroupUnfinished(report);
  ASSERT_EQ(groups.size(), 1U);
  EXPECT_EQ(groups[0].runs, "1 node");
  EXPECT_THAT(ReportAsTables(report), testing::ContainsRegex("huge +y +16 +1 node +it would not fit"));
}

TEST_F(Comparing, TeamsComeInOrderOfTheirWait) {
  const char* jobs = "1,a,8,0,1h\n2,b,8,1,1h\n3,c,8,2,1h\n4,z,64,3,1h\n";
  EXPECT_EQ(Fields(Compare(jobs, {"fifo"}, {1}), "waits_by_queue", {"queue"}), "z; c; b; a; ");
}

TEST_F(Comparing, TheBestIsMarkedUnlessItLeftJobsOutOrAllAreEqual) {
  EXPECT_THAT(MarkedInSummary(Compare(kBlockedHead, {"fifo", "greedy"}, {1})), testing::IsSupersetOf({"1h", "8.0"}));
  EXPECT_THAT(MarkedInSummary(Compare(kBlockedHead, {"muster", "greedy"}, {2})), ElementsAre());
  // On one node nothing waits, but only because the large job never runs.
  EXPECT_THAT(MarkedInSummary(Compare("a,x,8,0,2h\nhuge,y,16,3600,1h\n", {"muster"}, {1, 2})),
              ElementsAre("30m", "1h"));
}

TEST_F(Comparing, NoTeamIsBestOffOnASizeThatLeavesOutAnothersJob) {
  const std::string html = ReportAsHtml(Compare("huge,y,16,0,1h\na,x,8,1800,2h\n", {"muster"}, {1, 2}));
  const std::string teams = html.substr(html.find("id=\"waits_by_queue\""));
  const std::string of_x = teams.substr(0, teams.find("</table>")).substr(teams.find(">x<"));
  EXPECT_THAT(of_x, testing::AllOf(HasSubstr("\"Mean\">0s<"), HasSubstr("\"Best\">30m<")));
}

TEST_F(Comparing, AFillHasIdleGpusOnlyIfItLeftAJobOut) {
  fill = true;
  const RunReport whole = Compare("a,x,1,0,1\nb,x,0.3,0,1\nc,x,2,0,1\n", {"muster"}, {3});
  EXPECT_EQ(Fields(whole, "policies", {"idle_percent"}), "0; ");
  EXPECT_THAT(whole.charts.at(1).series.at(0).values, testing::Each(0));
  const RunReport part = Compare("a,x,5,0,1\nb,x,5,0,1\nc,x,4,0,1\nd,x,7,0,1\n", {"muster"}, {2});
  EXPECT_EQ(Fields(part, "policies", {"idle_percent"}), "37.5; ");
  EXPECT_THAT(Fields(part, "unfinished_jobs", {"job", "reason"}),
              testing::MatchesRegex("c enough GPUs were free.*; d the whole cluster had fewer.*"));
}

}  // namespace
}  // namespace muster
