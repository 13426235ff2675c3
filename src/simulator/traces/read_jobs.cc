#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cmath>
#include <tuple>

#include "formats/document.h"
#include "simulator/traces/common_fields.h"
#include "simulator/traces/read_job_log.h"
#include "simulator/traces/reading.h"
#include "simulator/traces/sacct.h"

namespace muster {
namespace {

// Somebody's job may be called `total`, but a row of totals has no id together with a date or Slurm's resources.
bool IsSurelyAJob(const Columns& file, const Csv::Row& row) {
  if (file.Text(row, "id").empty() || file.Text(row, "name").empty()) return false;
  return ParseLooseDate(file.Text(row, "submitted")).valid() || !file.Text(row, "alloc_tres").empty() ||
         !file.Text(row, "req_tres").empty();
}

Columns::Layout JobLayout(const JobReading& reading) {
  const bool timed = reading.timed;
  return {
      .fields = WithAmountFields({{.headings = {"name", "job", "pod", "pod_name", "job_name"}},
                                  {.headings = {"id", "job_id", "job_id_raw"}},
                                  {.headings = {"user", "user_name", "owner", "submitter", "user_id", "uid"}},
                                  {.headings = {"gpu_milli"}, .numeric = true},
                                  {.headings = {"models", "gpu_spec", "gpu_model", "gpu_type", "model"}},
                                  {.headings = {"pods", "replicas", "workers"}, .numeric = true},
                                  {.headings = {"submitted", "submission_time", "creation_time", "submit_time",
                                                "submit", "arrival_time", "arrival"},
                                   .numeric = timed},
                                  {.headings = {"duration", "runtime", "elapsed", "elapsed_raw"}, .numeric = timed},
                                  {.headings = {"started", "scheduled_time", "start_time", "start"}, .numeric = timed},
                                  {.headings = {"ended", "deletion_time", "end_time", "end"}, .numeric = timed},
                                  {.headings = {"max_runtime", "time_limit", "time_limit_raw"}, .numeric = timed},
                                  {.headings = {"queue", "team", "vc", "account", "partition"}},
                                  {.headings = {"priority"},
                                   .numeric = timed,
                                   .applies = [](const Csv::Row& header) { return !IsSacctHeader(header); }},
                                  {.headings = {"alloc_tres"}},
                                  {.headings = {"req_tres"}},
                                  {.headings = {"state"}, .applies = IsSacctHeader}}),
      .unneeded = {"qos", "pod_phase"},
      .flag = "--pod-column",
      .mappings = reading.mappings,
      .is_no_total = IsSurelyAJob};
}

// The field that names the jobs: the first that tells them all apart, else the first that there is. Empty if none.
std::string_view NamingField(const Columns& file) {
  if (!file.Has("name") || !file.Has("id")) return file.Has("name") ? "name" : file.Has("id") ? "id" : "";
  for (std::string_view field : {"name", "id"}) {
    boost::unordered_flat_set<std::string_view> seen = {""};
    const auto is_new = [&](const Csv::Row& row) { return seen.insert(file.Text(row, field)).second; };
    if (std::ranges::all_of(file.csv().rows(), is_new)) return field;
  }
  // Slurm repeats an id only for a job that was requeued.
  return IsSacctHeader(file.csv().header()) ? "id" : "name";
}

// The second `train` becomes `train#2`.
void NumberRepeatedNames(const std::string& path, std::vector<TraceJob>& jobs, const TraceNotes& note) {
  boost::unordered_flat_map<std::string, int> uses;
  for (const TraceJob& job : jobs) uses[job.name] = 0;
  std::vector<std::string> renamed;
  for (TraceJob& job : jobs) {
    int& count = uses.at(job.name);
    if (++count == 1) continue;
    while (uses.contains(fmt::format("{}#{}", job.name, count))) ++count;
    job.name = renamed.emplace_back(fmt::format("{}#{}", job.name, count));
  }
  if (renamed.empty()) return;
  note(fmt::format("{}: numbered {} with the name of an earlier one: {}", path, CountOf(renamed.size(), "job"),
                   QuotedNames(renamed)));
}

std::vector<std::string> ModelsInRow(const Columns& file, const Csv::Row& row) {
  std::vector<std::string> models;
  boost::split(models, std::string(file.Text(row, "models")), boost::is_any_of("|,"));
  for (std::string& model : models) boost::trim(model);
  std::erase(models, "");
  std::ranges::sort(models);
  models.erase(std::unique(models.begin(), models.end()), models.end());
  return models;
}

GpuRequest GpusInRow(const Columns& file, const Csv::Row& row) {
  GpuRequest gpus;
  if (const double count = file.Number(row, "gpus", 0, kMaxJobGpus); count > 0 && count < 1) {
    gpus = {.count = 1, .milli = std::max(static_cast<int>(std::lround(count * kWholeGpu)), 1)};
  } else {
    gpus.count = file.Integer(row, "gpus", 0, kMaxJobGpus);
    if (gpus.count == 0) return gpus;
    if (file.Has("gpu_milli")) gpus.milli = file.Integer(row, "gpu_milli", 1, kWholeGpu);
  }
  gpus.models = ModelsInRow(file, row);
  return gpus;
}

void DivideAmongPods(TraceJob& job, int pods) {
  job.pods = pods;
  job.gpus.count /= pods;
  job.cpu /= pods;
  job.memory /= pods;
}

// Gives jobs their amounts and their number of pods.
class JobShapes {
 public:
  JobShapes(const Columns& file, const JobReading& reading)
      : file_(file), node_gpus_(std::max(reading.node_gpus, 1)), sacct_(file, reading.node_models) {}

  void Read(const Csv::Row& row, TraceJob& job) {
    job.cpu = CpuInRow(file_, row).value_or(0);
    job.memory = MemoryInRow(file_, row).value_or(0);
    if (!file_.Has("gpus")) return ReadFromSacct(row, job);
    job.gpus = GpusInRow(file_, row);
    if (file_.Has("pods")) {
      job.pods = file_.Integer(row, "pods", 1, kMaxJobGpus);
    } else if (!file_.Has("gpu_milli")) {
      Split(job);
    }
  }

  void Note(const std::string& path, const TraceNotes& note) const {
    sacct_.Note(note);
    if (uneven_.count > 0) {
      note(fmt::format("{}: gave the fewest equal pods to {} whose GPUs do not divide evenly among their nodes",
                       uneven_.first, CountOf(uneven_.count, "job")));
    }
    if (split_ == 0) return;
    note(fmt::format("{}: split {} with more GPUs than a node into equal pods, as \"{}\" into {} pods of {}{}", path,
                     CountOf(split_, "job"), finest_.name, finest_.pods, CountOf(finest_.gpus.count, "GPU"),
                     file_.Has("gpus") ? ". To choose, add a column \"pods\" and give the amounts for each pod" : ""));
  }

 private:
  // A pod for each node that it had, if these nodes can take such pods.
  void ReadFromSacct(const Csv::Row& row, TraceJob& job) {
    int nodes = std::max(sacct_.Read(row, job), 1);
    if (file_.Has("pods")) nodes = file_.Integer(row, "pods", 1, kMaxJobGpus);
    if (file_.Has("models") && job.gpus.count > 0) job.gpus.models = ModelsInRow(file_, row);
    const bool even = job.gpus.count % nodes == 0;
    if (even && job.gpus.count / nodes <= node_gpus_) return DivideAmongPods(job, nodes);
    if (!even) uneven_.Add(file_.csv(), row);
    Split(job);
  }

  // Into the fewest equal pods that fit a node.
  void Split(TraceJob& job) {
    int each = node_gpus_;
    if (job.gpus.count <= each) return;
    while (job.gpus.count % each != 0) --each;
    DivideAmongPods(job, job.gpus.count / each);
    const auto rank = [](const TraceJob& of) { return std::tuple(of.gpus.count, of.submitted, NameOrder(of.name)); };
    if (split_++ == 0 || rank(job) < rank(finest_)) finest_ = job;
  }

  const Columns& file_;
  const int node_gpus_;
  SacctAmounts sacct_;
  RowTally uneven_;
  size_t split_ = 0;
  TraceJob finest_;  // The one to quote, since a count such as 11 leaves pods of one GPU.
};

// Gives jobs their times.
class JobClock {
 public:
  explicit JobClock(const Columns& file) : file_(file), from_sacct_(IsSacctHeader(file.csv().header())) {}

  void Read(const Csv::Row& row, TraceJob& job) {
    job.submitted = file_.Moment(row, "submitted");
    if (file_.Has("duration")) {
      job.duration = Span(row, "duration");
      if (from_sacct_ && StillRunsInSacct(file_, row)) running_.Add(file_.csv(), row);
    } else {
      const Duration ended = file_.Moment(row, "ended");
      job.duration = ended - (file_.Has("started") ? file_.Moment(row, "started") : job.submitted);
      if (job.duration < Duration{0}) file_.Fail(row, "ended", "a time after the job's start");
    }
    if (file_.GivesTime(row, "max_runtime")) job.declared = Span(row, "max_runtime");
    if (from_sacct_ && job.declared == Duration{0}) job.declared.reset();
  }

  void Note(const TraceNotes& note) const {
    if (running_.count > 0) {
      note(fmt::format("{}: kept {} that had not ended, with the run time so far", running_.first,
                       CountOf(running_.count, "job")));
    }
    if (without_hours_.count > 0) {
      note(fmt::format("{}: read {} such as 30:00 as minutes and seconds, as Slurm means them", without_hours_.first,
                       CountOf(without_hours_.count, "span")));
    }
  }

 private:
  Duration Span(const Csv::Row& row, std::string_view field) {
    if (!from_sacct_) return file_.Span(row, field);
    if (ColumnKey(file_.Heading(field)) == "timelimitraw") {
      return std::chrono::minutes(file_.Integer(row, field, 0, 1'000'000'000));
    }
    // Elsewhere this could as well be hours and minutes.
    static const RE2 kMinutes(R"((\d\d?):([0-5]\d(?:\.\d+)?))");
    std::string minutes, seconds;  // NOLINT
    if (!RE2::FullMatch(std::string(file_.Text(row, field)), kMinutes, &minutes, &seconds))
      return file_.Span(row, field);
    without_hours_.Add(file_.csv(), row);
    return *ParseDuration(fmt::format("{}m{}s", minutes, seconds));
  }

  const Columns& file_;
  const bool from_sacct_;
  RowTally running_;
  RowTally without_hours_;
};

void ReadJobStanding(const Columns& file, const Csv::Row& row, TraceJob& job) {
  if (!file.Text(row, "priority").empty()) job.priority = file.Integer(row, "priority", -1'000'000'000, 1'000'000'000);
  job.queue = file.Text(row, "queue");
  job.user = file.Text(row, "user");
  job.history_name = file.Text(row, "name");
}

// The rows of the jobs whose run time is known.
std::vector<const Csv::Row*> RowsToReplay(const Columns& file, const TraceNotes& note) {
  file.Require({"submitted"}, "the time of arrival, which only --fill does without");
  file.Require({"duration", "ended"}, "the run time, which only --fill does without");
  file.NoteSerialDates("submitted", note);
  const bool has_starts = file.Has("duration") ? file.HasValues("started") : file.Has("started");
  std::vector<const Csv::Row*> rows;
  std::vector<const Csv::Row*> unstarted;
  std::vector<const Csv::Row*> unended;
  for (const Csv::Row& row : file.csv().rows()) {
    if (has_starts && !file.GivesTime(row, "started")) {
      unstarted.push_back(&row);
    } else {
      (file.Has("duration") || file.GivesTime(row, "ended") ? rows : unended).push_back(&row);
    }
  }
  for (const auto& [skipped, lack] : {std::pair(&unstarted, "start"), std::pair(&unended, "end")}) {
    if (skipped->empty()) continue;
    note(fmt::format("{}: skipped {} with no {} time, and so no run time to replay",
                     file.csv().Where(*skipped->front()), CountOf(skipped->size(), "job"), lack));
  }
  if (rows.empty()) file.csv().Fail(file.csv().header(), "no job has both started and ended");
  return rows;
}

std::vector<const Csv::Row*> RowsToOffer(const Columns& file) {
  std::vector<const Csv::Row*> rows;
  for (const Csv::Row& row : file.csv().rows()) rows.push_back(&row);
  return rows;
}

Columns OpenJobList(const std::string& text, const std::string& path, const JobReading& reading,
                    const TraceNotes& note) {
  Columns::Layout layout = JobLayout(reading);
  layout.text = &text;
  Columns file(path, layout, note);
  RequireSacctGpus(file);
  if (!file.Has("alloc_tres") && !file.Has("req_tres")) file.Require({"gpus"}, "the number of GPUs");
  RequireRows(file, "job");
  if (reading.timed) file.SettleDateOrder({"submitted", "started", "ended"}, reading.date_order);
  if (IsSacctHeader(file.csv().header())) KeepSacctJobsThatRan(file, note);
  return file;
}

Trace TraceOfJobs(std::vector<TraceJob> jobs, bool has_dates, const std::string& path, const JobReading& reading,
                  const TraceNotes& note) {
  // From 2001 on. No trace that counts from its own beginning starts 31 years into it.
  constexpr std::chrono::seconds kLeastUnixTime{1'000'000'000};
  constexpr std::chrono::seconds kMostUnixTime{4'000'000'000};
  Trace trace{.jobs = std::move(jobs)};
  if (reading.timed) {
    std::ranges::stable_sort(trace.jobs, {},
                             [](const TraceJob& job) { return std::pair(job.submitted, NameOrder(job.name)); });
    const Duration first = trace.jobs.front().submitted;
    for (TraceJob& job : trace.jobs) job.submitted -= first;
    if (has_dates || (first >= kLeastUnixTime && first <= kMostUnixTime)) trace.start = Time(first);
  }
  NumberRepeatedNames(path, trace.jobs, note);
  return trace;
}

}  // namespace

Trace ReadTraceJobs(const std::string& path, const JobReading& reading, const TraceNotes& note) {
  const std::string text = ReadTextFile(path);
  if (IsSchedulerLog(text))
    return TraceOfJobs(ReadJobLog(text, path, reading, note), /*has_dates=*/true, path, reading, note);
  const Columns file = OpenJobList(text, path, reading, note);
  const std::string_view naming = NamingField(file);
  JobShapes shapes(file, reading);
  JobClock clock(file);
  std::vector<TraceJob> jobs;
  int pods = 0;
  for (const Csv::Row* each : reading.timed ? RowsToReplay(file, note) : RowsToOffer(file)) {
    const Csv::Row& row = *each;
    std::string name = naming.empty() ? fmt::format("job-{}", jobs.size()) : std::string(file.Text(row, naming));
    if (name.empty()) file.Fail(row, naming, "a name");
    TraceJob& job = jobs.emplace_back(TraceJob{.name = std::move(name)});
    if (reading.timed) {
      clock.Read(row, job);
      ReadJobStanding(file, row, job);
    }
    shapes.Read(row, job);
    pods += job.pods;
    if (pods > kMaxTracePods) file.csv().Fail(row, fmt::format("more than the limit of {} pods in all", kMaxTracePods));
  }
  Trace trace = TraceOfJobs(std::move(jobs), file.has_dates(), path, reading, note);
  clock.Note(note);
  shapes.Note(path, note);
  return trace;
}

}  // namespace muster
