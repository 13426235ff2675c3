#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "simulator/traces/answer.h"
#include "simulator/traces/comparison_parts.h"
#include "simulator/traces/notes.h"
#include "simulator/traces/sample.h"

namespace muster {
namespace {

// `offered` has each number of jobs that a run offered.
std::string FillsInWords(const Trace& trace, const Comparison& comparison, const std::set<size_t>& offered) {
  std::string words = offered.size() > 1 ? fmt::format("{} to ", *offered.begin()) : "";
  words += fmt::format("{} on {}, offered one at a time", CountOf(*offered.rbegin(), "job"), ClusterInWords(trace));
  if (comparison.shuffle) words += ", shuffled";
  if (comparison.load > 0) {
    words += fmt::format(", drawn from a list of {} up to {}% of the GPUs", trace.jobs.size(), comparison.load);
  }
  return comparison.runs > 1 ? fmt::format("{}; means of {} runs", words, comparison.runs) : words;
}

RunReport::Section FillSummary(const Comparison& comparison) {
  using enum RunReport::Best;
  return {"policies",
          "Percent of the GPUs allocated at 100% load and at the end, and left in fragments",
          {{"policy", "Policy"},
           {"allocated_percent_at_100", "At 100%", 2, "allocated once the jobs so far have asked for all the GPUs",
            kHighest},
           {"allocated_percent", "At end", 2, "allocated after the last job", kHighest},
           {"deviation", "Deviation", 2, "the standard deviation of that, between runs"},
           {"fragmented_percent", "Fragmented", 2, kFragmentedMeaning},
           {"gaps_percent", "In gaps", 2, "the part of that which is on partly used GPUs"},
           {"placed", "Placed", 0, "pods"},
           {"pending", "Pending", 0, "pods that did not fit when offered", comparison.load == 0 ? kLowest : kNone,
            /*ranks_sizes=*/true},
           {"idle_percent", "Idle", 2, "free at the end, although jobs that did not fit asked for them", kLowest}}};
}

// One policy's fills.
struct FillSamples {
  void Add(const FillResult& result) {
    allocated_by_load.resize(std::max(allocated_by_load.size(), result.by_load.size()));
    idle_by_load.resize(allocated_by_load.size());
    for (size_t i = 0; i < result.by_load.size(); ++i) {
      if (!result.by_load[i]) continue;
      allocated_by_load[i].Add(result.by_load[i]->allocated);
      idle_by_load[i].Add(result.by_load[i]->idle);
    }
    allocated_at_full_load.Add(result.allocated_at_full_load.value_or(kNoFigure));
    allocated.Add(result.allocated);
    idle.Add(result.idle);
    free_on_used_nodes.Add(result.free_on_used_nodes);
    free_on_used_gpus.Add(result.free_on_used_gpus);
    placed.Add(static_cast<double>(result.outcome.placements.size()));
    pending.Add(static_cast<double>(result.outcome.pending.size()));
  }

  RunReport::Row SummaryRow(const std::string& policy) const {
    return {{policy},
            {allocated_at_full_load.Mean(), allocated.Mean(), allocated.Deviation(), free_on_used_nodes.Mean(),
             free_on_used_gpus.Mean(), placed.Mean(), pending.Mean(), idle.Mean()}};
  }

  std::vector<Sample> allocated_by_load;
  std::vector<Sample> idle_by_load;
  Sample allocated_at_full_load;
  Sample allocated;
  Sample idle;
  Sample free_on_used_nodes;
  Sample free_on_used_gpus;
  Sample placed;
  Sample pending;
};

// Every policy is offered the same jobs, and so has values at the same loads.
void PlotByLoad(RunReport::Chart& chart, const std::string& policy, const std::vector<Sample>& by_load) {
  chart.x.clear();
  RunReport::Series& series = chart.series.emplace_back(RunReport::Series{policy});
  for (size_t load = 0; load < by_load.size(); ++load) {
    if (by_load[load].count() == 0) continue;
    chart.x.push_back(static_cast<double>(load));
    series.values.push_back(by_load[load].Mean());
  }
}

std::vector<RunReport::Chart> FillCharts(const Comparison& comparison, const std::vector<FillSamples>& samples) {
  using enum RunReport::Unit;
  const bool all_placed = std::ranges::all_of(samples, [](const FillSamples& s) { return s.pending.Mean() == 0; });
  RunReport::Chart allocated{"GPUs allocated", "Against the share of the cluster that the jobs so far have asked for.",
                             "No job that asks for a GPU was placed.", kPercent, kPercent};
  RunReport::Chart idle{
      "GPUs idle although asked for", "Free GPUs that the jobs which did not fit would have used.",
      all_placed ? "None: every job was placed." : "None: no job that was left out could have used one.", kPercent,
      kPercent};
  for (size_t i = 0; i < samples.size(); ++i) {
    PlotByLoad(allocated, comparison.policies[i].name, samples[i].allocated_by_load);
    PlotByLoad(idle, comparison.policies[i].name, samples[i].idle_by_load);
  }
  return {std::move(allocated), std::move(idle)};
}

}  // namespace

RunReport CompareFills(const Trace& trace, const Comparison& comparison, const RunProgress& progress) {
  RunReport report = StartReport(trace, comparison);
  report.is_fill = true;
  report.parameters.insert(report.parameters.end(), {{"runs", fmt::to_string(comparison.runs)},
                                                     {"shuffle", fmt::to_string(comparison.shuffle)},
                                                     {"load", fmt::to_string(comparison.load)}});
  const size_t policies = comparison.policies.size();
  std::vector<FillSamples> samples(policies);
  std::set<size_t> offered;
  for (int run = 0; run < comparison.runs; ++run) {
    Trace drawn = trace;
    if (comparison.shuffle) ShuffleTrace(drawn, comparison.seed + run);
    if (comparison.load > 0) SetOfferedLoad(drawn, comparison.load, comparison.seed + run);
    offered.insert(drawn.jobs.size());
    for (size_t i = 0; i < policies; ++i) {
      FillResult result = Fill(drawn, comparison.policies[i], comparison.settings,
                               PartOfRuns(progress, run * policies + i, comparison.runs * policies));
      samples[i].Add(result);
      if (run > 0) continue;
      for (auto& [index, reason] : result.unplaced) {
        const TraceJob& job = drawn.jobs[index];
        report.unfinished.push_back(
            {.name = job.name, .gpus = job.gpu_count(), .reason = reason, .policy = comparison.policies[i].name});
      }
      if (i == 0) report.outcome = std::move(result.outcome);
    }
  }
  RunReport::Section& summary = report.sections.emplace_back(FillSummary(comparison));
  for (size_t i = 0; i < policies; ++i) summary.rows.push_back(samples[i].SummaryRow(comparison.policies[i].name));
  report.charts = FillCharts(comparison, samples);
  report.subject = FillsInWords(trace, comparison, offered);
  report.answer = AnswerOf(report);
  return report;
}

}  // namespace muster
