#include "simulator/traces/answer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "simulator/report/best.h"
#include "simulator/traces/notes.h"

namespace muster {
namespace {

// The runs of a report, judged by one column.
class RunRanking {
 public:
  RunRanking(const RunReport& report, std::string_view key)
      : report_(report),
        summary_(report.sections.front()),
        column_(*std::ranges::find(summary_.columns, key, &RunReport::Column::key)),
        all_(RowsOf(summary_)) {
    std::ranges::stable_sort(all_, {}, [this](const RunReport::Row* row) { return Nodes(row); });
  }

  // From the smallest size to the largest.
  const ReportRows& all() const { return all_; }
  ReportRows OnSizeOf(const RunReport::Row* run) const {
    ReportRows rows = all_;
    std::erase_if(rows, [&](const RunReport::Row* row) { return Nodes(row) != Nodes(run); });
    return rows;
  }
  ReportRows Fair(const ReportRows& rows) const { return MostFinished(summary_, rows); }
  ReportRows Best(const ReportRows& rows) const { return BestRows(summary_, column_, rows); }
  const RunReport::Row* Worst(const ReportRows& rows) const {
    const auto [lowest, highest] = std::ranges::minmax(Fair(rows), {}, [this](const auto* row) { return Score(row); });
    return column_.best == RunReport::Best::kHighest ? lowest : highest;
  }

  double Figure(const RunReport::Row* row, std::string_view key) const { return summary_.Figure(*row, key); }
  double Score(const RunReport::Row* row) const { return Figure(row, column_.key); }
  std::string ScoreInWords(const RunReport::Row* row) const { return FigureInWords(column_, Score(row)); }
  size_t Nodes(const RunReport::Row* row) const { return NodesOf(summary_, *row); }
  std::string Size(const RunReport::Row* row) const { return CountOf(Nodes(row), "node"); }

  // `fifo and greedy`, or `every policy`. Requires: the rows are of one size.
  std::string Policies(const ReportRows& rows) const {
    if (rows.size() > 1 && rows.size() == report_.policies.size()) return "every policy";
    std::string words;
    for (const RunReport::Row* row : rows) {
      words += row == rows.front() ? "" : row == rows.back() ? " and " : ", ";
      words += summary_.Label(*row, "policy");
    }
    return words;
  }

 private:
  const RunReport& report_;
  const RunReport::Section& summary_;
  const RunReport::Column& column_;
  ReportRows all_;
};

std::string WaitInWords(const RunRanking& waits, const RunReport::Row* row) {
  return waits.Score(row) == 0 ? "start at once" : fmt::format("wait {} on average", waits.ScoreInWords(row));
}

// The subject of a sentence on waits, which are only of the jobs that finished.
std::string JobsThatFinish(size_t unfinished) {
  if (unfinished == 0) return "Jobs";
  return fmt::format("{} never {}; the others", CountOf(unfinished, "job"), unfinished == 1 ? "finishes" : "finish");
}

size_t FewestUnfinished(const RunRanking& waits) {
  return static_cast<size_t>(waits.Figure(waits.Fair(waits.all()).front(), "unfinished"));
}

std::string BestPolicyForWaits(const RunRanking& waits) {
  const ReportRows fair = waits.Fair(waits.all());
  const ReportRows best = waits.Best(fair);
  std::string words = JobsThatFinish(FewestUnfinished(waits));
  if (best.size() == fair.size()) {
    words += fmt::format(" {} under {}", WaitInWords(waits, best.front()), waits.Policies(best));
  } else {
    const RunReport::Row* worst = waits.Worst(fair);
    words += fmt::format(" wait least under {}: {} on average, against ", waits.Policies(best),
                         waits.ScoreInWords(best.front()));
    // The policy that was named first is the one that the reader has in mind.
    const std::string usual = waits.ScoreInWords(fair.front());
    if (usual != waits.ScoreInWords(best.front()) && usual != waits.ScoreInWords(worst))
      words += fmt::format("{} under {} and ", usual, waits.Policies({fair.front()}));
    words += fmt::format("{} under {}", waits.ScoreInWords(worst), waits.Policies({worst}));
  }
  ReportRows others = waits.all();
  std::erase_if(others, [&](const RunReport::Row* row) { return std::ranges::count(fair, row) > 0; });
  return others.empty() ? words : fmt::format("{}, while fewer finish under {}", words, waits.Policies(others));
}

// Names the smallest size that finishes the most jobs, and the smallest with the shortest wait.
std::string BestSizeForWaits(const RunRanking& waits) {
  const ReportRows smallest = waits.Best(waits.OnSizeOf(waits.Fair(waits.all()).front()));
  const ReportRows quickest = waits.Best(waits.OnSizeOf(waits.Best(waits.all()).front()));
  const RunReport::Row* first = smallest.front();
  const size_t unfinished = FewestUnfinished(waits);
  std::string words;
  if (waits.Nodes(first) == waits.Nodes(waits.all().front())) {
    words = fmt::format("{} {} on {}", JobsThatFinish(unfinished), WaitInWords(waits, first), waits.Size(first));
  } else {
    words =
        fmt::format("Of these sizes, it takes {} to finish {}; there, jobs {}", waits.Size(first),
                    unfinished == 0 ? "every job" : "all but " + CountOf(unfinished, "job"), WaitInWords(waits, first));
  }
  words += " under " + waits.Policies(smallest);
  if (quickest != smallest) {
    return fmt::format("{}, and {} on {} under {}", words,
                       waits.Score(quickest.front()) == 0 ? "not at all" : waits.ScoreInWords(quickest.front()),
                       waits.Size(quickest.front()), waits.Policies(quickest));
  }
  return waits.Nodes(first) == waits.Nodes(waits.all().back()) ? words : words + ", and more nodes do no better";
}

std::string AnswerOfReplays(const RunReport& report) {
  const RunRanking waits(report, "mean_wait_hours");
  if (waits.Best(waits.all()).empty()) return "No job can run to its end";
  return report.sizes.empty() ? BestPolicyForWaits(waits) : BestSizeForWaits(waits);
}

ReportRows PlacingEveryJob(const RunRanking& allocation, ReportRows rows) {
  std::erase_if(rows, [&](const RunReport::Row* row) { return allocation.Figure(row, "pending") > 0; });
  return rows;
}

std::string BestPolicyForPacking(const RunRanking& allocation, const ReportRows& rows) {
  const ReportRows whole = PlacingEveryJob(allocation, rows);
  const ReportRows best = whole.empty() ? allocation.Best(rows) : whole;
  const std::string allocated = allocation.ScoreInWords(best.front());
  std::string words =
      !whole.empty()
          ? fmt::format("every job is placed under {}, using {}% of the GPUs", allocation.Policies(best), allocated)
      : best.size() == rows.size()
          ? fmt::format("not every job fits, and {}% of the GPUs are allocated under {}", allocated,
                        allocation.Policies(best))
          : fmt::format("the most GPUs are allocated under {}: {}%", allocation.Policies(best), allocated);
  const RunReport::Row* worst = allocation.Worst(rows);
  if (allocation.ScoreInWords(worst) == allocated) return words;
  return fmt::format("{}, against {}% under {}", words, allocation.ScoreInWords(worst), allocation.Policies({worst}));
}

std::string AnswerOfFills(const RunReport& report) {
  const RunRanking allocation(report, "allocated_percent");
  if (report.sizes.empty()) {
    std::string words = BestPolicyForPacking(allocation, allocation.all());
    words.front() = static_cast<char>(std::toupper(words.front()));
    return words;
  }
  // With a load, each size is offered other jobs, so none is the smallest that is enough.
  const bool same_jobs = std::ranges::find(report.parameters, "load", &RunReport::Parameter::key)->value == "0";
  const ReportRows whole = same_jobs ? PlacingEveryJob(allocation, allocation.all()) : ReportRows{};
  const RunReport::Row* chosen = whole.empty() ? allocation.all().back() : whole.front();
  return fmt::format("On {}, the {}, {}", allocation.Size(chosen),
                     whole.empty() ? "largest of these sizes" : "smallest of these sizes that is enough",
                     BestPolicyForPacking(allocation, allocation.OnSizeOf(chosen)));
}

}  // namespace

std::string AnswerOf(const RunReport& report) {
  return (report.is_fill ? AnswerOfFills(report) : AnswerOfReplays(report)) + '.';
}

}  // namespace muster
