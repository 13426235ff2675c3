#include "simulator/traces/sacct.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <initializer_list>

#include "simulator/traces/tres.h"

namespace muster {
namespace {

constexpr std::string_view kSacctCommand =
    "sacct -aXP -S START -o JobID,JobName,User,Account,Submit,Start,End,Elapsed,Timelimit,State,AllocTRES";

// A state may go on, as in `CANCELLED by 1000`.
bool InSlurmState(const Columns& file, const Csv::Row& row, std::initializer_list<std::string_view> states) {
  const std::string key = ColumnKey(file.Text(row, "state"));
  return std::ranges::any_of(states, [&](std::string_view state) { return key.starts_with(state); });
}

bool IdMatches(const Columns& file, const Csv::Row& row, const RE2& pattern) {
  return RE2::FullMatch(std::string(file.Text(row, "id")), pattern);
}

// Older releases show a job that was cancelled while it waited as starting when it ended.
bool NeverRanInSacct(const Columns& file, const Csv::Row& row) {
  static const RE2 kWaitingTasks(R"(\d+_\[.*)");
  if (InSlurmState(file, row, {"pending"}) || IdMatches(file, row, kWaitingTasks)) return true;
  if (file.Has("started") && !file.GivesTime(row, "started")) return true;
  const bool took_no_time = file.Has("duration")
                                ? file.Text(row, "duration").find_first_not_of("0:.,") == std::string_view::npos
                                : file.Text(row, "started") == file.Text(row, "ended");
  if (!took_no_time) return false;
  return file.Has("alloc_tres") ? file.Text(row, "alloc_tres").empty()
                                : InSlurmState(file, row, {"cancelled", "deadline", "revoked"});
}

// sacct quotes nothing, so a name that starts with a quote would swallow the rows up to the next one.
void RefuseSwallowedRows(const Columns& file) {
  for (const Csv::Row& row : file.csv().rows()) {
    for (const std::string& cell : row.cells) {
      if (cell.find('\n') == std::string::npos || cell.find('|') == std::string::npos) continue;
      file.csv().Fail(row, "a cell opens a quote that runs on into the next rows; remove the quote");
    }
  }
}

void DropSacctSteps(Columns& file, const TraceNotes& note) {
  const Csv& csv = file.csv();
  if (!file.Has("id")) {
    for (const Csv::Row& row : csv.rows()) {
      if (file.Text(row, "name") != "batch" && file.Text(row, "name") != "extern") continue;
      csv.Fail(row, "this is a step of a job, and only JobID tells steps from jobs; add that field, or run sacct -X");
    }
    return note(csv.Where(csv.header()) +
                ": with no JobID, every row counts as a job. Unless sacct ran with -X, "
                "steps are counted on top of their jobs");
  }
  static const RE2 kStep(R"(\d+(?:_\d+)?(?:\+\d+)?\..+)");
  const RowTally steps = file.EraseRows([&](const Csv::Row& row) { return IdMatches(file, row, kStep); });
  if (csv.rows().empty()) csv.Fail(csv.header(), "every row is a step, such as 12.batch or 12.0, and none a job");
  if (steps.count == 0) return;
  note(fmt::format("{}: skipped {}, such as .batch and .extern, which use what their jobs were given", steps.first,
                   CountOf(steps.count, "job step")));
}

void NoteSacctReadings(const Columns& file, const TraceNotes& note) {
  const Csv& csv = file.csv();
  if (!file.Has("priority") && !file.IsMapped("priority") && csv.FindColumn("priority")) {
    note(csv.Where(csv.header()) +
         ": Slurm's Priority only orders waiting jobs, whereas a priority here preempts, so it is not read. To read it "
         "all the same, give --pod-column priority=Priority");
  }
  static const RE2 kComponent(R"(\d+\+\d+)");
  RowTally components;
  for (const Csv::Row& row : csv.rows()) {
    if (IdMatches(file, row, kComponent)) components.Add(csv, row);
  }
  if (components.count == 0) return;
  note(fmt::format("{}: read {} of heterogeneous jobs as jobs of their own, which need not start together",
                   components.first, CountOf(components.count, "component")));
}

Tres TresInRow(const Columns& file, const Csv::Row& row, std::string_view field) {
  std::optional<Tres> tres = ParseTres(file.Text(row, field));
  if (!tres) file.Fail(row, field, "resources such as cpu=8,gres/gpu=2,mem=64G,node=1");
  return std::move(*tres);
}

}  // namespace

bool IsSacctHeader(const Csv::Row& header) {
  const auto has_key = [&](std::string_view key) { return std::ranges::count(header.cells, key, ColumnKey) > 0; };
  const auto has = [&](std::string_view heading) { return std::ranges::count(header.cells, heading) > 0; };
  // Anyone may have a column job_id, so without TRES it takes Slurm's own spelling.
  return has_key("alloctres") || has_key("reqtres") ||
         ((has("JobID") || has("JobIDRaw")) && (has("Submit") || has("ExitCode")));
}

void RequireSacctGpus(const Columns& file) {
  if (file.Has("gpus") || file.Has("alloc_tres") || file.Has("req_tres")) return;
  const Csv::Row& header = file.csv().header();
  if (IsSacctHeader(header)) {
    file.csv().Fail(header, fmt::format("no column gives the number of GPUs (AllocTRES or ReqTRES); name one with "
                                        "--pod-column gpus=HEADING, or run {}",
                                        kSacctCommand));
  }
  if (header.cells.size() == 1 && header.cells[0].find("JobID ") != std::string::npos) {
    file.csv().Fail(header,
                    fmt::format("without -P, sacct pads its columns and cuts them short; run {}", kSacctCommand));
  }
}

void KeepSacctJobsThatRan(Columns& file, const TraceNotes& note) {
  RefuseSwallowedRows(file);
  DropSacctSteps(file, note);
  const RowTally idle = file.EraseRows([&](const Csv::Row& row) { return NeverRanInSacct(file, row); });
  if (file.csv().rows().empty()) file.csv().Fail(file.csv().header(), "none of the jobs ever ran");
  if (idle.count > 0) {
    note(fmt::format("{}: skipped {} that never ran, counting an array's waiting tasks as one", idle.first,
                     CountOf(idle.count, "job")));
  }
  NoteSacctReadings(file, note);
}

bool StillRunsInSacct(const Columns& file, const Csv::Row& row) {
  return (file.Has("ended") && !file.GivesTime(row, "ended")) || InSlurmState(file, row, {"running", "suspended"});
}

int SacctAmounts::Read(const Csv::Row& row, TraceJob& job) {
  const bool has_request = !file_.Text(row, "req_tres").empty();
  const bool by_request = !file_.Has("alloc_tres") || (has_request && file_.Text(row, "alloc_tres").empty());
  const Tres tres = TresInRow(file_, row, by_request ? "req_tres" : "alloc_tres");
  if (tres.cpu > 0) job.cpu = tres.cpu;
  if (tres.memory > 0) job.memory = tres.memory;
  job.gpus.count = tres.gpus;
  (tres.gpus > 0 ? with_gpus_ : tres.shares_gpu ? sharing_ : without_gpus_).Add(file_.csv(), row);

  static const RE2 kMigProfile(R"(\dg\.\d+gb)");
  for (const std::string& type : tres.gpu_types) {
    if (RE2::PartialMatch(type, kMigProfile)) mig_types_.insert(type);
  }
  if (tres.gpus == 0 || file_.Has("models") || file_.IsMapped("models")) return tres.nodes;
  // An allocation names the type that the job happened to get. Only a request says that no other would do.
  if (has_request && !models_.empty()) {
    for (const std::string& type : TresInRow(file_, row, "req_tres").gpu_types) {
      job.gpus.models.push_back(ModelOfType(type));
    }
    std::ranges::sort(job.gpus.models);
  } else {
    unheeded_types_.insert(tres.gpu_types.begin(), tres.gpu_types.end());
  }
  return tres.nodes;
}

// Slurm's database keeps names in lower case.
std::string SacctAmounts::ModelOfType(const std::string& type) const {
  const auto model = std::ranges::find_if(models_, [&](const std::string& name) { return boost::iequals(name, type); });
  return model == models_.end() ? type : *model;
}

void SacctAmounts::Note(const TraceNotes& note) const {
  const std::string header = file_.csv().Where(file_.csv().header());
  if (without_gpus_.count > 0 && with_gpus_.count == 0) {
    note(header + ": no job has a GPU. Slurm records them only if AccountingStorageTRES lists gres/gpu");
  } else if (without_gpus_.count > 0) {
    note(fmt::format("{}: kept {} with no GPU; the waits of all jobs include such jobs", without_gpus_.first,
                     CountOf(without_gpus_.count, "job")));
  }
  if (sharing_.count > 0) {
    note(fmt::format("{}: gave no GPU to {} with gres/shard or gres/mps, which do not say how much of one they are",
                     sharing_.first, CountOf(sharing_.count, "job")));
  }
  if (!mig_types_.empty()) {
    note(fmt::format("{}: each MIG instance counts as a whole GPU: {}", header,
                     QuotedNames({mig_types_.begin(), mig_types_.end()})));
  }
  if (!unheeded_types_.empty()) {
    note(fmt::format("{}: jobs that had GPUs of type {} may take any, since {}", header,
                     QuotedNames({unheeded_types_.begin(), unheeded_types_.end()}),
                     models_.empty() ? "the nodes name no model" : "only ReqTRES says which they asked for"));
  }
}

}  // namespace muster
