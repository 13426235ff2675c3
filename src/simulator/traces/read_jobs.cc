#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cmath>

#include "simulator/traces/common_fields.h"
#include "simulator/traces/reading.h"

namespace muster {
namespace {

constexpr int kMostJobGpus = 1 << 17;

Columns::Layout JobLayout(const JobReading& reading) {
  const bool timed = reading.timed;
  return {
      .fields = WithAmountFields({{.headings = {"name", "job", "pod", "pod_name", "job_name"}},
                                  {.headings = {"id", "job_id"}},
                                  {.headings = {"gpu_milli"}, .numeric = true},
                                  {.headings = {"models", "gpu_spec", "gpu_model", "gpu_type", "model"}},
                                  {.headings = {"pods", "replicas", "workers"}, .numeric = true},
                                  {.headings = {"submitted", "submission_time", "creation_time", "submit_time",
                                                "submit", "arrival_time", "arrival"},
                                   .numeric = timed},
                                  {.headings = {"duration", "runtime", "elapsed"}, .numeric = timed},
                                  {.headings = {"started", "scheduled_time", "start_time", "start"}, .numeric = timed},
                                  {.headings = {"ended", "deletion_time", "end_time", "end"}, .numeric = timed},
                                  {.headings = {"max_runtime", "time_limit"}, .numeric = timed},
                                  {.headings = {"queue", "team", "vc", "account"}},
                                  {.headings = {"priority"}, .numeric = timed}}),
      .unneeded = {"qos", "pod_phase"},
      .flag = "--pod-column",
      .mappings = reading.mappings};
}

// The field that names the jobs: the first that tells them all apart, else the first that there is. Empty if none.
std::string_view NamingField(const Columns& file) {
  if (!file.Has("name") || !file.Has("id")) return file.Has("name") ? "name" : file.Has("id") ? "id" : "";
  for (std::string_view field : {"name", "id"}) {
    boost::unordered_flat_set<std::string_view> seen = {""};
    const auto is_new = [&](const Csv::Row& row) { return seen.insert(file.Text(row, field)).second; };
    if (std::ranges::all_of(file.csv().rows(), is_new)) return field;
  }
  return "name";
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

GpuRequest GpusInRow(const Columns& file, const Csv::Row& row) {
  GpuRequest gpus;
  if (const double count = file.Number(row, "gpus", 0, kMostJobGpus); count > 0 && count < 1) {
    gpus = {.count = 1, .milli = std::max(static_cast<int>(std::lround(count * kWholeGpu)), 1)};
  } else {
    gpus.count = file.Integer(row, "gpus", 0, kMostJobGpus);
    if (gpus.count == 0) return gpus;
    if (file.Has("gpu_milli")) gpus.milli = file.Integer(row, "gpu_milli", 1, kWholeGpu);
  }
  boost::split(gpus.models, std::string(file.Text(row, "models")), boost::is_any_of("|,"));
  for (std::string& model : gpus.models) boost::trim(model);
  std::erase(gpus.models, "");
  std::ranges::sort(gpus.models);
  gpus.models.erase(std::unique(gpus.models.begin(), gpus.models.end()), gpus.models.end());
  return gpus;
}

// Into the fewest equal pods that fit a node.
void SplitIntoPods(TraceJob& job, int node_gpus) {
  int each = std::max(node_gpus, 1);
  if (job.gpus.count <= each) return;
  while (job.gpus.count % each != 0) --each;
  job.pods = std::exchange(job.gpus.count, each) / each;
  job.cpu /= job.pods;
  job.memory /= job.pods;
}

// Slurm has words for a time that there is not.
bool GivesTime(const Columns& file, const Csv::Row& row, std::string_view field) {
  const std::string_view text = file.Text(row, field);
  constexpr std::string_view kWords[] = {"unknown", "unlimited", "infinite", "partitionlimit", "notset"};
  return !text.empty() && std::ranges::count(kWords, ColumnKey(text)) == 0;
}

void ReadJobTimes(const Columns& file, const Csv::Row& row, TraceJob& job) {
  job.submitted = file.Moment(row, "submitted");
  if (file.Has("duration")) {
    job.duration = file.Span(row, "duration");
  } else {
    job.duration = file.Moment(row, "ended") - (file.Has("started") ? file.Moment(row, "started") : job.submitted);
    if (job.duration < Duration{0}) file.Fail(row, "ended", "a time after the job's start");
  }
  if (GivesTime(file, row, "max_runtime")) job.declared = file.Span(row, "max_runtime");
  if (!file.Text(row, "priority").empty()) job.priority = file.Integer(row, "priority", -1'000'000'000, 1'000'000'000);
  job.queue = file.Text(row, "queue");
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
    if (has_starts && !GivesTime(file, row, "started")) {
      unstarted.push_back(&row);
    } else {
      (file.Has("duration") || GivesTime(file, row, "ended") ? rows : unended).push_back(&row);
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

// Quotes the job with the smallest pods, since a count such as 11 leaves pods of one GPU.
void NoteSplitJobs(const std::string& path, const std::vector<TraceJob>& jobs, const TraceNotes& note) {
  const TraceJob* finest = nullptr;
  size_t count = 0;
  for (const TraceJob& job : jobs) {
    if (job.pods == 1) continue;
    ++count;
    if (finest == nullptr || job.gpus.count < finest->gpus.count) finest = &job;
  }
  if (finest == nullptr) return;
  note(
      fmt::format("{}: split {} with more GPUs than a node into equal pods, as \"{}\" into {} pods of {}. To choose, "
                  "add a column \"pods\" and give the amounts for each pod",
                  path, CountOf(count, "job"), finest->name, finest->pods, CountOf(finest->gpus.count, "GPU")));
}

}  // namespace

std::vector<TraceJob> ReadTraceJobs(const std::string& path, const JobReading& reading, const TraceNotes& note) {
  const Columns file(path, JobLayout(reading), note);
  file.Require({"gpus"}, "the number of GPUs");
  RequireRows(file, "job");
  const std::string_view naming = NamingField(file);
  std::vector<TraceJob> jobs;
  int pods = 0;
  for (const Csv::Row* each : reading.timed ? RowsToReplay(file, note) : RowsToOffer(file)) {
    const Csv::Row& row = *each;
    std::string name = naming.empty() ? fmt::format("job-{}", jobs.size()) : std::string(file.Text(row, naming));
    if (name.empty()) file.Fail(row, naming, "a name");
    TraceJob& job = jobs.emplace_back(TraceJob{.name = std::move(name),
                                               .cpu = CpuInRow(file, row).value_or(0),
                                               .memory = MemoryInRow(file, row).value_or(0),
                                               .gpus = GpusInRow(file, row)});
    if (file.Has("pods")) {
      job.pods = file.Integer(row, "pods", 1, kMostJobGpus);
    } else if (!file.Has("gpu_milli")) {
      SplitIntoPods(job, reading.node_gpus);
    }
    pods += job.pods;
    if (pods > kMaxTracePods) file.csv().Fail(row, fmt::format("more than the limit of {} pods in all", kMaxTracePods));
    if (reading.timed) ReadJobTimes(file, row, job);
  }
  if (reading.timed) {
    std::ranges::stable_sort(jobs, {},
                             [](const TraceJob& job) { return std::pair(job.submitted, NameOrder(job.name)); });
    const Duration first = jobs.front().submitted;
    for (TraceJob& job : jobs) job.submitted -= first;
  }
  NumberRepeatedNames(path, jobs, note);
  if (!file.Has("pods")) NoteSplitJobs(path, jobs, note);
  return jobs;
}

}  // namespace muster
