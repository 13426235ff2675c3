#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <string>
#include <vector>

#include "formats/document.h"
#include "simulator/traces/reading.h"
#include "simulator/traces/runs.h"
#include "simulator/traces/similar_names.h"
#include "tests/simulator/traces/trace_file.h"

namespace muster {
namespace {

using std::chrono::days;
using std::chrono::hours;
using std::chrono::minutes;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

constexpr const char* kSacctSample = "tests/simulator/traces/data/sacct.txt";

struct History : testing::Test {
  std::vector<TraceJob> Read(const std::string& text) {
    return ReadTraceJobs(TraceFile(text).path, reading, note).jobs;
  }
  std::vector<TraceJob> ReadSample() { return ReadTraceJobs(kSacctSample, reading, note).jobs; }
  TraceJob WithTres(const std::string& tres) { return Read("JobID|Submit|Elapsed|AllocTRES\n1|0|60|" + tres).at(0); }
  Duration Between(const char* first, const char* second) {
    return Read(fmt::format("gpus;duration;submit\n1;1;{}\n1;1;{}\n", first, second)).at(1).submitted;
  }
  std::vector<Queue> ReadQueues(const std::vector<std::pair<const char*, const char*>>& specs,
                                const std::vector<TraceJob>& jobs) {
    std::string text;
    for (const auto& [name, spec] : specs) {
      text += fmt::format("---\n{{apiVersion: muster.dev/v1, kind: Queue, metadata: {{name: {}}}, spec: {{{}}}}}\n",
                          name, spec);
    }
    return ReadTraceQueues({TraceFile(text).path}, jobs, note);
  }

  JobReading reading{.timed = true};
  std::string notes;
  const TraceNotes note = [this](const std::string& text) { notes += text + '\n'; };
};

TEST_F(History, SacctGivesOneJobForEachThatRan) {
  const TraceJob task{.name = "101_0",
                      .history_name = "sweep",
                      .user = "bo",
                      .queue = "vision",
                      .cpu = 4000,
                      .memory = int64_t{1536} << 20,
                      .gpus = {.count = 1},
                      .submitted = minutes(10),
                      .duration = minutes(30)};
  TraceJob running = task;
  running.name = "101_1";
  running.duration = hours(2);
  EXPECT_THAT(ReadSample(), ElementsAre(TraceJob{.name = "100",
                                                 .history_name = "pretrain",
                                                 .user = "ada",
                                                 .queue = "nlp",
                                                 .pods = 2,
                                                 .cpu = 32'000,
                                                 .memory = int64_t{512} << 30,
                                                 .gpus = {.count = 8},
                                                 .duration = hours(26),
                                                 .declared = hours(48)},
                                        task, running,
                                        TraceJob{.name = "104",
                                                 .history_name = "total",
                                                 .user = "cy",
                                                 .queue = "nlp",
                                                 .cpu = 2000,
                                                 .memory = int64_t{4000} << 20,
                                                 .submitted = hours(1),
                                                 .duration = minutes(5),
                                                 .declared = minutes(10)}));
  for (const char* part :
       {":3: skipped 4 job steps", ":9: skipped 3 jobs that never ran", ":8: kept 1 job that had not ended",
        "Priority only orders", "kept 1 job with no GPU", R"(type "a100", "v100" may take any)"}) {
    EXPECT_THAT(notes, HasSubstr(part));
  }
  reading.timed = false;
  EXPECT_EQ(ReadSample().size(), 4U);
}

TEST_F(History, SlurmsPriorityIsReadOnlyOnRequest) {
  const char* text = "JobID|Submit|Elapsed|gpus|Priority\n1|0|60|1|500\n";
  EXPECT_EQ(Read(text).at(0).priority, 0);
  EXPECT_EQ(Read("job_id,submit,elapsed,gpus,priority\n1,0,60,1,500\n").at(0).priority, 500);
  reading.mappings = {"priority=Priority"};
  EXPECT_EQ(Read(text).at(0).priority, 500);
}

TEST_F(History, OnlyARequestedTypeTiesAJobToAModel) {
  reading.node_models = {"A100", "V100"};
  const std::vector<TraceJob> jobs = ReadSample();
  EXPECT_THAT(jobs.at(0).gpus.models, ElementsAre());
  EXPECT_THAT(jobs.at(1).gpus.models, ElementsAre("V100"));
  reading.mappings = {"models="};
  EXPECT_THAT(ReadSample().at(1).gpus.models, ElementsAre());
}

TEST_F(History, TresGivePodsAndGpus) {
  const struct {
    const char* tres;
    int pods, gpus_each;
    const char* note;
  } cases[] = {
      {"gres/gpu=8,node=4", 4, 2, ""},
      {"gres/gpu:a100=2,gres/gpu:v100=1,gres/gpumem=80G,gres/gpuutil=90", 1, 3, ""},
      {"gres/gpu=16,node=1", 2, 8, "split 1 job"},
      {"gres/gpu=10,node=3", 2, 5, "do not divide evenly"},
      {"gres/gpu:1g.10gb=1,gres/gpu=1", 1, 1, "MIG instance"},
      {"cpu=1,gres/shard=2", 1, 0, "gres/shard"},
      {"cpu=64,node=2", 2, 0, "AccountingStorageTRES"},
  };
  for (const auto& c : cases) {
    notes.clear();
    const TraceJob job = WithTres(c.tres);
    EXPECT_EQ(std::pair(job.pods, job.gpus.count), std::pair(c.pods, c.gpus_each)) << c.tres;
    EXPECT_THAT(notes, HasSubstr(c.note));
  }
}

TEST_F(History, SacctsOtherFieldsAndSpellings) {
  const TraceJob raw =
      Read("JobIDRaw|Partition|Submit|ElapsedRaw|TimelimitRaw|ReqTRES|\n7|gpu|0|120|90|gres/gpu=2|\n").at(0);
  EXPECT_EQ(
      raw,
      (TraceJob{.name = "7", .queue = "gpu", .gpus = {.count = 2}, .duration = minutes(2), .declared = minutes(90)}));
  const TraceJob brief = Read("JobID|Submit|Elapsed|Timelimit|ReqTRES\n7+1|0|30:00|INVALID|gres/gpu=2\n").at(0);
  EXPECT_EQ(brief.duration, minutes(30));
  EXPECT_EQ(brief.declared, std::nullopt);
  EXPECT_THAT(notes, HasSubstr("heterogeneous"));
  EXPECT_EQ(Read("JobID|JobName|Submit|Elapsed|AllocTRES\n1|total|0|5|cpu=1\n").size(), 1U);
  EXPECT_EQ(Read("JobID|Submit|Start|End|AllocTRES\n1|0|0|9|cpu=1\n2|0|5|Unknown|cpu=1\n3|0|4|4|\n").size(), 1U);
  EXPECT_THAT(notes, HasSubstr("skipped 1 job with no end"));
}

TEST_F(History, SacctErrorsNameTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"JobID|JobName|Partition|Account|AllocCPUS|State|ExitCode\n1|a|p|x|1|COMPLETED|0:0\n", "(AllocTRES or ReqTRES)"},
      {"JobID    JobName\n-------- -------\n1        a\n", "without -P"},
      {"JobID|Submit|Elapsed|AllocTRES\n1.0|0|5|cpu=1\n", "every row is a step"},
      {"JobName|Submit|Elapsed|AllocTRES\na|0|5|cpu=1\nbatch|0|5|cpu=1\n", ":3: this is a step"},
      {"JobID|Submit|Elapsed|AllocTRES\n1|0|00:00:00|\n", "none of the jobs ever ran"},
      {"JobID|Submit|Elapsed|AllocTRES\n1|0|5|\n", ":2: AllocTRES: expected resources"},
      {"JobID|Submit|Elapsed|AllocTRES\n1|0|5|gres/gpu=two\n", ":2: AllocTRES: expected resources"},
      {"JobID|Submit|Elapsed|AllocTRES\n1|0|5|cpu=1,mem=4X\n", ":2: AllocTRES: expected resources"},
      {"JobName|Submit|Elapsed|AllocTRES\n\"a|0|5|cpu=1\nb\"|0|5|cpu=1\n", ":2: a cell opens a quote"},
  };
  for (const auto& c : cases) EXPECT_THAT([&] { Read(c.first); }, ThrowsMessage<InputError>(HasSubstr(c.second)));
}

TEST_F(History, AnyDateSettlesTheOrderOfAll) {
  EXPECT_EQ(Between("1/2/2025", "1/13/2025"), days(11));
  EXPECT_EQ(Between("1/2/2025", "13/2/2025"), days(12));
  EXPECT_EQ(Between("1/1/2025 12:30 AM", "1/1/2025 12:30:00 PM"), hours(12));
  EXPECT_EQ(Between("01-02-2025 09:00", "01-13-2025, 9:00 pm"), days(11) + hours(12));
  EXPECT_EQ(Read("gpus,submit,end\n1,1/2/2025,1/13/2025\n").at(0).duration, days(11));
  EXPECT_EQ(Between("2 Jan 2025 09:00", "February 1, 2025 9:00 AM"), days(30));
  reading.date_order = DateOrder::kDayFirst;
  EXPECT_EQ(Between("1/2/2025", "1/3/25"), days(28));
  reading.date_order = DateOrder::kMonthFirst;
  EXPECT_EQ(Between("1/2/2025", "1/3/25"), days(1));
  EXPECT_THAT([&] { Between("1/2/2025", "13/2/2025"); },
              ThrowsMessage<InputError>(HasSubstr("but --date-order has the month")));
}

TEST_F(History, KnowsWhenItBeganFromDatesOrUnixTime) {
  const auto start = [&](const char* submitted) {
    return ReadTraceJobs(TraceFile(fmt::format("gpus,duration,submit\n1,1,{}\n", submitted)).path, reading, note).start;
  };
  EXPECT_EQ(start("2025-01-13 09:00"), ParseTime("2025-01-13T09:00:00Z"));
  EXPECT_EQ(start("1736758800"), ParseTime("2025-01-13T09:00:00Z"));
  EXPECT_EQ(start("1932025"), std::nullopt);
}

TEST_F(History, DoubtfulDatesAreRefused) {
  const std::array<const char*, 3> cases[] = {
      {"1/2/2025", "1/3/2025",
       ":2: submit: \"1/2/2025\" is 2025-02-01 with the day first and 2025-01-02 with the month"},
      {"1/13/2025", "13/1/2025",
       R"(:3: submit: "13/1/2025" has the day first, but "1/13/2025" on line 2 has the month)"},
      {"1/13/25", "1/14/25", "the year may be first or last"},
      {"1/13/2025", "2/30/2025", ":3: submit: expected seconds, or a date"},
      {"1/13/2025", "1/13/2025 13:00 PM", ":3: submit: expected seconds, or a date"}};
  for (const auto& c : cases) EXPECT_THAT([&] { Between(c[0], c[1]); }, ThrowsMessage<InputError>(HasSubstr(c[2])));
}

TEST_F(History, AFieldTakesOneMapping) {
  reading.mappings = {"gpus=a", "GPUs=b"};
  EXPECT_THAT([&] { Read("a,b\n1,2\n"); }, ThrowsMessage<InputError>(HasSubstr("gpus is given twice")));
}

TEST_F(History, AQueuesLimitHoldsInAReplay) {
  Trace trace{
      .nodes = {{.name = "n", .gpus = 8}},
      .jobs = Read("gpus,submit,duration,queue\n2,0,1h,nlp\n2,0,1h,nlp\n2,0,1h,vision\n4,0,1h,nlp\n1,0,1h,old\n")};
  trace.queues = ReadQueues({{"lab", "limit: {nvidia.com/gpu: 2}"},
                             {"nlp", "parent: lab, namespaces: [a]"},
                             {"old", "closed: true"},
                             {"spare", ""}},
                            trace.jobs);
  std::vector<int64_t> starts;
  for (const auto& job : Replay(trace, TracePolicies()[0], {}, {hours(1)}, [](double) {}).jobs) {
    starts.push_back(job.started.value_or(hours(-1)) / hours(1));
  }
  EXPECT_THAT(starts, ElementsAre(0, 1, 0, -1, -1));
  for (const char* part : {"no limit: \"vision\"\n", "no job names these queues: \"spare\"\n", "closed queues: \"old\"",
                           "spec.namespaces"}) {
    EXPECT_THAT(notes, HasSubstr(part));
  }
}

TEST_F(History, ABadTreeOfQueuesIsRefused) {
  const std::pair<const char*, const char*> cases[] = {
      {"parent: absent", R"(queue "a": its parent "absent" does not exist)"},
      {"parent: a", "cycle"},
      {"wieght: 2", "wieght"}};
  for (const auto& c : cases) {
    EXPECT_THAT(([&] { ReadQueues({{"a", c.first}}, {}); }), ThrowsMessage<InputError>(HasSubstr(c.second)));
  }
  EXPECT_THAT([&] { ReadTraceQueues({"examples/jobs.yaml"}, {}, note); },
              ThrowsMessage<InputError>(HasSubstr("there is no Queue")));
}

TEST_F(History, NamesThatDifferOnlyInCaseOrFormAreNoted) {
  NoteSimilarNames({.jobs = {{.user = "Ada", .queue = "caf\u00e9"},
                             {.user = "ada", .queue = "cafe\u0301"},
                             {.queue = "cafe"},
                             {.user = "ada.", .queue = "NLP"},
                             {.queue = "\xff"}},
                    .queues = {{.ref = {.name = "nlp"}}}},
                   note);
  for (const char* part :
       {R"("NLP" and "nlp")", "(U+0301) and \"caf\u00e9\" (U+00E9)", R"("Ada" and "ada" and "ada.")"}) {
    EXPECT_THAT(notes, HasSubstr(part));
  }
  EXPECT_THAT(notes, Not(HasSubstr("\"cafe\"")));
}

}  // namespace
}  // namespace muster
