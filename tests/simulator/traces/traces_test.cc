#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <set>
#include <string>
#include <vector>

#include "formats/document.h"
#include "simulator/traces/comparison.h"
#include "simulator/traces/draws.h"
#include "simulator/traces/reading.h"
#include "simulator/traces/stall_watch.h"
#include "tests/simulator/traces/trace_file.h"

namespace muster {
namespace {

using std::chrono::hours;
using std::chrono::minutes;

void IgnoreNote(const std::string& /*note*/) {}

const TracePolicy& PolicyNamed(const std::string& name) {
  return *std::ranges::find(TracePolicies(), name, &TracePolicy::name);
}

Trace TraceOfNodes(int count, int gpus = 8) {
  Trace trace;
  for (int i = 0; i < count; ++i) trace.nodes.push_back({.name = fmt::format("n{}", i), .cpu = 96'000, .gpus = gpus});
  return trace;
}

TraceJob& AddJob(Trace& trace, GpuRequest gpus, Duration submitted = {}, Duration duration = {}) {
  return trace.jobs.emplace_back(TraceJob{.name = fmt::format("j{}", trace.jobs.size()),
                                          .gpus = std::move(gpus),
                                          .submitted = submitted,
                                          .duration = duration});
}

FillResult FillBy(const Trace& trace, const std::string& policy) {
  return Fill(trace, PolicyNamed(policy), {}, [](double) {});
}

ReplayResult ReplayBy(const Trace& trace, const std::string& policy) {
  return Replay(trace, PolicyNamed(policy), {}, {hours(1)}, [](double) {});
}

TEST(TraceReading, LayoutsGiveTheSameJobs) {
  const std::vector<TraceJob> expected = {
      {.name = "a", .pods = 2, .gpus = {.count = 8}, .duration = hours(1)},
      {.name = "b", .gpus = {.count = 1, .milli = 250}, .submitted = minutes(1), .duration = minutes(90)}};
  const std::pair<const char*, std::vector<std::string>> cases[] = {
      {"job_id,submission_time,duration,num_gpu\na,100,3600,16\nb,160,5400,0.25\n", {}},
      {"\xEF\xBB\xBFGPUs;Name;Submit;Elapsed\r\n0,25;b;31.01.2025 "
       "09:01;1:30:00\r\n16;a;2025-01-31T10:00:00+01:00;1h\r\n",
       {}},
      {"name,pods,num_gpu,gpu_milli,creation_time,scheduled_time,deletion_time\na,2,8,1000,0,50,3650\nb,1,1,250,60,60,"
       "5460\n",
       {}},
      {"name,cards,when,duration\na,16,0,3600\nb,.25,60,5400\n", {"gpus=Cards", "submitted=when"}},
  };
  for (const auto& [text, mappings] : cases) {
    std::vector<TraceJob> jobs =
        ReadTraceJobs(TraceFile(text).path, {.mappings = mappings, .timed = true}, IgnoreNote).jobs;
    const bool only_ids = std::string_view(text).starts_with("job_id");
    for (TraceJob& job : jobs) EXPECT_EQ(std::exchange(job.history_name, ""), only_ids ? "" : job.name);
    EXPECT_EQ(jobs, expected) << text;
  }
}

TEST(TraceReading, AQuoteInSacctsOutputIsPartOfAName) {
  const TraceFile file(
      "JobID|JobName|Submit|Elapsed|AllocTRES\n1|\"my\" run|2025-01-13T09:00:00|01:00:00|gres/gpu=2\n");
  const std::vector<TraceJob> jobs = ReadTraceJobs(file.path, {.timed = true}, IgnoreNote).jobs;
  ASSERT_EQ(jobs.size(), 1U);
  EXPECT_EQ(jobs[0].history_name, "\"my\" run");
}

TEST(TraceReplay, KeptPlacesAreIdleUntilTheNewPodsComeAndKeepOutAStranger) {
  Trace trace = TraceOfNodes(3);
  AddJob(trace, {.count = 8}, {}, hours(3)).pods = 2;
  AddJob(trace, {.count = 8}, minutes(61), hours(5));
  trace.faults = {{.at = hours(1), .node = 1, .begins = true}};
  const auto replay = [&](Duration kept_for) {
    Settings settings;
    settings.holds.replacement_timeout = kept_for;
    return Replay(trace, PolicyNamed("muster"), settings, {hours(1), minutes(3)}, [](double) {});
  };
  const ReplayResult kept = replay(minutes(5));
  EXPECT_NEAR(kept.kept_gpu_hours, 16 * 0.05, 0.01);
  EXPECT_NEAR(kept.stalled_gpu_hours, 16 * 0.05, 0.01);
  const ReplayResult open = replay({});
  EXPECT_EQ(open.kept_gpu_hours, 0);
  EXPECT_NEAR(open.stalled_gpu_hours, 16 * (5 + 1.0 / 60), 0.01);
}

TEST(TraceReplay, AnEstimateRestsOnDeclaredTimesAndNotOnTrueOnes) {
  Trace trace = TraceOfNodes(1);
  AddJob(trace, {.count = 8}, {}, hours(1)).declared = hours(2);
  AddJob(trace, {.count = 8}, minutes(1), hours(1));
  const ReplayResult result = Replay(trace, PolicyNamed("muster"), {}, {.estimate_every = 1}, [](double) {});
  EXPECT_FALSE(result.jobs[0].estimate);
  EXPECT_EQ(result.jobs[1].estimate.value_or(StartEstimate{}).likely, hours(2));
  EXPECT_EQ(result.jobs[1].started, hours(1));
}

TEST(TraceReading, ErrorsNameLineAndCause) {
  const std::pair<std::string, const char*> cases[] = {
      {"name,submit,duration\na,0,1\n", ":1: no column gives the number of GPUs (gpus); name it with --pod-column"},
      {"name,gpus,submit,duration\n", ":1: no job follows the header"},
      {"name,gpus,submit,start,end\na,1,0,5,\n", ":1: no job has both started and ended"},
      {"name,gpus,submit,duration,memory\na,1,0,1,512m\n", ":2: memory: expected a unit"},
      {"name,gpus,submit,duration\na,1.5,0,1\n", ":2: gpus: expected a whole number"},
      {"name,gpus,submit,duration\na,1,0,-1\n", ":2: duration: expected a number from 0"},
      {"name,gpus,submit,duration\na,1,01/02/2025,1\n", "no other date settles which"},
      {"name,gpus,submit,duration\na,1,2025-01-02,1\nb,1,5,1\n", ":3: submit: expected a date"},
      {"name,gpus,submit,duration,memory\na,1,0,1,64\n", ":2: memory: expected a unit"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT([&] { ReadTraceJobs(TraceFile(c.first).path, {.timed = true}, IgnoreNote); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(c.second)));
  }
}

TEST(TraceReading, NotesWhatItSkipsOrAssumes) {
  const struct {
    const char* text;
    const char* jobs;
    const char* note;  // Empty for none.
  } cases[] = {
      {"name,gpus,submit,duration,qos,pod_phase\nsum,1,0,1,LS,Running\nb,1,0,1\n", "b sum ", ""},
      {"name,gpus,submit,duration,RAM\na,1,0,1,5\n", "a ",
       ":1: ignored 1 column: \"RAM\". To use one, give --pod-column"},
      {"name,gpus,submit,duration\na,1,0,1\nTotal,1,,1\n", "a ", ":3: skipped 1 row of totals"},
      {"job_id,gpus,submit,duration\na,1,0,1\nSum:,1,0,1\n", "a ", ":3: skipped 1 row of totals"},
      {"name,gpus,submit,duration\na,1,45670.375,1\nb,1,45671,1\n", "a b ", ":2: submit: 45670.375 and the rest"},
      {"name,gpus,submit,duration\na,1,45670.375,1\nb,1,5,1\n", "b a ", ""},
      {"name,gpus,submit,start,end\na,1,0,0,9\nb,1,1,,9\nc,1,1,Unknown,9\n", "a ", ":3: skipped 2 jobs with no start"},
      {"name,gpus,submit,start,end\na,1,0,0,9\nb,1,1,2,\n", "a ", ":3: skipped 1 job with no end"},
      {"JobID|Submit|Elapsed|Timelimit|gpus\n1|0|01:00:00|UNLIMITED|8\n", "1 ", ""},
      {"name,gpus,submit,duration\na,1,5,1\na#2,1,1,1\na,1,0,1\n", "a a#2 a#3 ", "numbered 1 job"},
      {"name,job_id,gpus,submit,duration\na,7,1,0,1\na,8,1,0,1\n", "7 8 ", ""},
      {"name,gpus,submit,duration\na,16,0,1\nb,11,0,1\n", "a b ", "\"b\" into 11 pods of 1 GPU."},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.text);
    std::string notes;
    std::string names;
    const TraceNotes note = [&](const std::string& text) { notes += text; };
    for (const TraceJob& job : ReadTraceJobs(TraceFile(c.text).path, {.timed = true}, note).jobs)
      names += job.name + ' ';
    EXPECT_EQ(names, c.jobs);
    EXPECT_THAT(notes, testing::HasSubstr(c.note));
    EXPECT_EQ(notes.empty(), *c.note == 0) << notes;
  }
}

TEST(TraceReading, KnowsCommonHeadingsAndListsOfModels) {
  const TraceFile file("name;gpus;Memory (GB);CPU cores;model;cuda\na;0,5;2;1,500;T4, A100;12.1\n");
  const TraceJob expected{.name = "a",
                          .cpu = 1500,
                          .memory = int64_t{2} << 30,
                          .gpus = {.count = 1, .milli = 500, .models = {"A100", "T4"}}};
  EXPECT_EQ(ReadTraceJobs(file.path, {}, IgnoreNote).jobs.at(0), expected);
  EXPECT_THAT(ReadTraceJobs(file.path, {.mappings = {"models="}}, IgnoreNote).jobs.at(0).gpus.models,
              testing::IsEmpty());
}

TEST(TraceReading, LimitsThePodsOfAllJobsTogether) {
  std::string text = "gpus,pods\n";
  for (int i = 0; i < 20; ++i) text += "1,131072\n";
  EXPECT_THAT([&] { ReadTraceJobs(TraceFile(text).path, {}, IgnoreNote); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr(":17: more than the limit of 2000000 pods")));
  Trace trace = TraceOfNodes(1000);
  AddJob(trace, {.count = 1});
  AddJob(trace, {}).pods = 100'000;
  EXPECT_THROW(SetOfferedLoad(trace, 100, 1), InputError);
}

TEST(TraceReading, SwitchesGoByNameOrElseWithANote) {
  Trace trace = TraceOfNodes(2);
  std::string notes;
  const auto read = [&](const char* text) {
    ReadSwitches(TraceFile(text).path, trace.nodes, [&](const std::string& note) { notes += note; });
    return trace.nodes[0].switches[0];
  };
  EXPECT_THAT(read("node_name,rack\nn0,r2\nn1,r1\n"), testing::EndsWith("r2"));
  EXPECT_EQ(notes, "");
  EXPECT_THAT(read("name,rack\nx,r2\ny,r1\n"), testing::EndsWith("r1"));
  EXPECT_THAT(notes, testing::HasSubstr("fill its racks in turn"));
  const std::pair<const char*, const char*> errors[] = {
      {"name,rack\nn0,r1\nN1,r2\n", "has no row for \"n1\""},
      {"name,rack\nn0,r1\nn1,\n", ":3: rack: expected the name of a switch"},
      {"name,rack,spine\nn0,r1,\nn1,r2,s\n", ":2: spine: expected the name of a switch"}};
  for (const auto& c : errors) {
    EXPECT_THAT([&] { read(c.first); }, testing::ThrowsMessage<InputError>(testing::HasSubstr(c.second)));
  }
}

TEST(TraceReading, SaysWhereFaultsStrike) {
  const auto notes_for = [](const std::vector<std::string>& servers) {
    std::string events;
    for (const std::string& server : servers) {
      events += fmt::format("- {{node_id: {}, event_time: 1, event_type: fault_start}}\n", server);
    }
    std::string notes;
    ReadNodeFaults(TraceFile(events).path, TraceOfNodes(2).nodes, 0, 1,
                   [&](const std::string& note) { notes += note; });
    return notes;
  };
  EXPECT_EQ(notes_for({"n1"}), "");
  EXPECT_THAT(notes_for({"n1", "far"}), testing::HasSubstr("1 server not in the cluster: \"far\""));
  EXPECT_THAT(notes_for({"far"}), testing::HasSubstr("--fault-fleet"));
  EXPECT_THROW(notes_for({}), InputError);
}

TEST(TraceFill, HasAFigureAtFullLoadThoughAJobStepsOverIt) {
  Trace trace = TraceOfNodes(1);
  AddJob(trace, {.count = 6});
  EXPECT_EQ(FillBy(trace, "muster").allocated_at_full_load, std::nullopt);
  AddJob(trace, {.count = 4});
  AddJob(trace, {.count = 1});
  EXPECT_EQ(FillBy(trace, "muster").allocated_at_full_load, 75);
}

TEST(TraceFill, ReportsDevicesAndReasons) {
  Trace trace = TraceOfNodes(1, 2);
  for (int milli : {600, 600, 400, 1000}) AddJob(trace, {.count = 1, .milli = milli});
  const FillResult result = FillBy(trace, "muster");
  std::vector<int> devices;
  devices.reserve(result.outcome.placements.size());
  for (const auto& placement : result.outcome.placements) devices.push_back(placement.gpus.at(0));
  EXPECT_THAT(devices, testing::ElementsAre(0, 1, 0));
  ASSERT_EQ(result.outcome.pending.size(), 1U);
  EXPECT_EQ(result.outcome.pending[0].pod, "j3");
  EXPECT_THAT(result.outcome.pending[0].reason, testing::HasSubstr("GPU"));
  EXPECT_DOUBLE_EQ(result.allocated, 80);
  EXPECT_DOUBLE_EQ(result.free_on_used_gpus, 20);
}

TEST(TracePacking, WholeGpuJobsLeaveWholeNodesFree) {
  Trace trace = TraceOfNodes(40);
  Draws draws(1);
  int gpus = 0;
  while (gpus < 200) {
    TraceJob& job = AddJob(trace, {.count = 1 << draws.Below(3)});
    job.cpu = job.gpus.count * static_cast<int64_t>(2'000 + 2'000 * draws.Below(6));
    gpus += job.gpus.count;
  }
  std::set<std::string> used;
  for (const auto& placement : FillBy(trace, "muster").outcome.placements) used.insert(placement.node);
  EXPECT_LE(used.size(), (gpus + 7U) / 8 + 1);
}

TEST(TracePacking, KeepsSmallSharesForTheGapsThatNeedThem) {
  Trace trace = TraceOfNodes(25);
  for (int milli : {800, 650, 650, 450, 450, 350, 200, 200, 150}) AddJob(trace, {.count = 1, .milli = milli});
  SetOfferedLoad(trace, 100, 1);
  EXPECT_GT(FillBy(trace, "muster").allocated, FillBy(trace, "best-fit").allocated);
}

TEST(TracePacking, LeavesAScarceModelToThePodsThatNeedIt) {
  Trace trace = TraceOfNodes(40);
  for (size_t i = 0; i < trace.nodes.size(); ++i) trace.nodes[i].model = i % 4 == 3 ? "rare" : "common";
  for (int i = 0; i < 272; ++i)
    AddJob(trace, {.count = 1, .models = std::vector<std::string>(i % 4 == 3 ? 1 : 0, "rare")});
  EXPECT_THAT(FillBy(trace, "muster").outcome.pending, testing::IsEmpty());
  EXPECT_THAT(FillBy(trace, "best-fit").outcome.pending, testing::Not(testing::IsEmpty()));
}

TEST(TraceReplay, PoliciesDifferInWhoWaits) {
  Trace trace = TraceOfNodes(1);
  AddJob(trace, {.count = 4}, hours(0), hours(100));
  AddJob(trace, {.count = 8}, hours(1), hours(1));
  AddJob(trace, {.count = 4}, hours(90), hours(1));
  AddJob(trace, {.count = 4}, hours(95), hours(50));
  AddJob(trace, {.count = 9}, hours(96), hours(1));
  for (TraceJob& job : trace.jobs) job.declared = job.duration;
  const std::pair<const char*, std::vector<int64_t>> cases[] = {
      {"muster", {0, 100, 90, 101, -1}}, {"fifo", {0, 100, 101, 101, -1}}, {"greedy", {0, 145, 90, 95, -1}}};
  for (const auto& [policy, expected] : cases) {
    std::vector<int64_t> starts;
    for (const auto& job : ReplayBy(trace, policy).jobs) starts.push_back(job.started.value_or(hours(-1)) / hours(1));
    EXPECT_EQ(starts, expected) << policy;
  }
}

TEST(TraceReplay, AFaultCostsAGangItsWorkSinceTheCheckpoint) {
  Trace trace = TraceOfNodes(2);
  AddJob(trace, {.count = 8}, hours(0), hours(10)).pods = 2;
  trace.faults = ReadNodeFaults(TraceFile(R"([{"node_id": "n1", "event_time": 0.0625, "event_type": "fault_start"},
                                              {"node_id": "n1", "event_time": 0.25, "event_type": "fault_end"}])")
                                    .path,
                                trace.nodes, 0, 1, IgnoreNote);
  const ReplayResult result = ReplayBy(trace, "muster");
  EXPECT_EQ(result.failures, 1);
  EXPECT_DOUBLE_EQ(result.lost_gpu_hours, 8);
  EXPECT_EQ(result.jobs[0].waited, minutes(270));
  EXPECT_EQ(result.jobs[0].ended, hours(15));
}

TEST(TraceReplay, AGangStaysUnderOneLeaf) {
  Trace trace = TraceOfNodes(4);
  ReadSwitches(TraceFile("ip,DSW,PSW,ASW\nn0,g,p1,s\nn1,g,p2,s\nn2,g,p1,s\nn3,g,p2,s\n").path, trace.nodes, IgnoreNote);
  EXPECT_NE(trace.nodes[0].switches[0], trace.nodes[1].switches[0]);
  AddJob(trace, {.count = 8}, hours(0), hours(1)).pods = 2;
  EXPECT_EQ(ReplayBy(trace, "muster").jobs[0].leaves, 1);
}

TEST(TraceReplay, AConfigsOwnTopologyLevelsDoNotHideTheSwitches) {
  Trace trace = TraceOfNodes(4);
  for (size_t i = 0; i < 4; ++i) trace.nodes[i].switches[0] = i % 2 == 0 ? "even" : "odd";
  AddJob(trace, {.count = 8}, hours(0), hours(1)).pods = 2;
  const Settings settings{.topology_levels = {"example.com/rack"}};
  EXPECT_EQ(Replay(trace, PolicyNamed("muster"), settings, {hours(1)}, [](double) {}).jobs[0].leaves, 1);
}

TEST(TraceReplay, AveragesUpToTheLastEnd) {
  Trace trace = TraceOfNodes(2);
  AddJob(trace, {.count = 8}, hours(0), hours(3));
  AddJob(trace, {.count = 8}, hours(1), hours(3));
  const ReplayResult result = ReplayBy(trace, "muster");
  EXPECT_EQ(result.span, hours(4));
  EXPECT_NEAR(result.allocated, 75, 1e-6);
}

TEST(TraceReplay, NamesWhatAJobCanNeverHave) {
  Trace trace = TraceOfNodes(2);
  trace.nodes[0].model = "T4";
  trace.nodes[0].memory = trace.nodes[1].memory = 100;
  AddJob(trace, {.count = 1, .models = {"t4"}});
  AddJob(trace, {.count = 9});
  AddJob(trace, {.count = 8, .models = {"T4"}}).pods = 2;
  AddJob(trace, {.count = 1}).cpu = 97'000;
  AddJob(trace, {.count = 1}).memory = 101;
  std::vector<std::string> reasons;
  for (const auto& pod : ReplayBy(trace, "muster").outcome.pending) reasons.push_back(pod.reason);
  using testing::EndsWith;
  EXPECT_THAT(reasons,
              testing::ElementsAre(R"(no node has the GPU model "t4"; the nodes have "T4")", EndsWith("of GPUs"),
                                   EndsWith("of its model"), EndsWith("of CPU"), EndsWith("of memory")));
  EXPECT_EQ(FillBy(trace, "muster").outcome.pending.at(0).reason, reasons.at(0));
}

TEST(TraceReplay, EndsThoughANodeNeverReturns) {
  Trace trace = TraceOfNodes(2);
  AddJob(trace, {.count = 8}, hours(0), hours(10)).pods = 2;
  trace.faults = {{.at = hours(1), .node = 1}};
  const ReplayResult result = ReplayBy(trace, "muster");
  EXPECT_EQ(result.jobs[0].ended, std::nullopt);
  EXPECT_THAT(result.outcome.pending.at(0).reason, testing::HasSubstr("down with a fault"));
}

TEST(TraceReplay, IsStoppedWhenTimeStandsStillOrCreeps) {
  const auto run = [](Duration step, bool jobs_come) {
    StallWatch watch;
    for (int i = 0; i < 100'000; ++i) {
      if (jobs_come) watch.Progress(i * step);
      watch.Round(i * step, 10);
    }
  };
  EXPECT_THROW(run(Duration{0}, false), std::runtime_error);
  EXPECT_THROW(run(Duration{1}, false), std::runtime_error);
  EXPECT_NO_THROW(run(std::chrono::seconds(1), false));
  EXPECT_NO_THROW(run(Duration{0}, true));
}

TEST(TraceReport, SaysWhatWasRun) {
  Trace trace = TraceOfNodes(1);
  AddJob(trace, {.count = 1}, hours(0), hours(1));
  const std::vector<TracePolicy> policies = {PolicyNamed("fgd"), PolicyNamed("muster")};
  EXPECT_THAT(CompareFills(trace, {.policies = policies, .load = 50}, [](double) {}).subject,
              testing::StartsWith("4 jobs on 1 node with 8 GPUs"));
  const RunReport report = CompareReplays(
      trace, {.policies = policies, .seed = 7, .declared_factor = 1.5, .checkpoint_interval = hours(2)}, [](double) {});
  JsonParser parser;
  const Json json = parser.Parse(ReportAsJson(report));
  EXPECT_EQ(json["placements_policy"].String(), "fgd");
  EXPECT_EQ(json["parameters"]["seed"].Int(), 7);
  EXPECT_EQ(json["parameters"]["declared_factor"].Number(), 1.5);
  for (const std::string& text : {ReportAsTables(report), ReportAsHtml(report)}) {
    for (const char* part : {"1 job on 1 node", "checkpoint interval: 2h", "free on nodes", "Jobs start at once"}) {
      EXPECT_THAT(text, testing::HasSubstr(part));
    }
  }
}

TEST(TraceReport, ASeedFixesEveryByte) {
  Trace trace = TraceOfNodes(4);
  for (int milli : {200, 450, 700, 1000}) AddJob(trace, {.count = 1, .milli = milli});
  const auto json = [&](uint64_t seed) {
    const Comparison comparison{
        .policies = {PolicyNamed("muster"), PolicyNamed("fgd")}, .seed = seed, .shuffle = true, .load = 130};
    return ReportAsJson(CompareFills(trace, comparison, [](double) {}));
  };
  EXPECT_EQ(json(1), json(1));
  EXPECT_NE(json(1), json(2));
  EXPECT_EQ(JsonParser().Parse(json(1))["policies"].Items().size(), 2U);
}

TEST(TraceReport, NamesStayTextInHtml) {
  Trace trace = TraceOfNodes(1);
  AddJob(trace, {.count = 1}, hours(0), hours(1)).queue = "<b>ml";
  const std::string html = ReportAsHtml(CompareReplays(trace, {.policies = TracePolicies()}, [](double) {}));
  EXPECT_THAT(html, testing::HasSubstr("&#60;b&#62;ml"));
  EXPECT_THAT(html, testing::Not(testing::HasSubstr("<b>ml")));
}

}  // namespace
}  // namespace muster
