#include "simulator/traces/read_job_log.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "formats/document.h"
#include "model/usage.h"
#include "objects/fields.h"
#include "simulator/traces/columns.h"

namespace muster {
namespace {

// What `kubectl logs --prefix --timestamps` and a container runtime put before a line.
constexpr char kLogLinePrefix[] = R"([ \t]*(?:\[[^\]\n]*\] +)?(?:\d{4}-\d\d-\d\dT\S+ +(?:stderr F )?)?)";

// The line from its first brace, if it is a job's. Any other message may quote a user's text, so only the start counts.
std::string_view JobRecordIn(std::string_view line) {
  static const RE2 kStart(fmt::format(R"({}\{{.*"message" *: *"{}")", kLogLinePrefix, kJobEndedMessage), RE2::Latin1);
  re2::StringPiece rest(line.data(), line.size());
  return RE2::Consume(&rest, kStart) ? line.substr(line.find('{')) : std::string_view();
}

double LoggedAmount(const Json& value, double most) {
  const double amount = value.Number().value_or(0);
  if (amount < 0 || amount > most) value.Fail(fmt::format("expected a number from 0 to {}", most));
  return amount;
}

// A job of unlike pods becomes as many of its largest as make up its GPUs.
void ReadLoggedSize(const Json& record, TraceJob& job) {
  const Json pod = Required(record, "largestPod");
  const double each = LoggedAmount(pod["gpus"], kMaxJobGpus);
  const double all = LoggedAmount(Required(record, "gpus"), kMaxJobGpus);
  const double pods = each > 0 ? std::min<double>(all / each, kMaxJobGpus) : LoggedAmount(record["pods"], kMaxJobGpus);
  job.pods = std::max(static_cast<int>(std::lround(pods)), 1);
  job.cpu = std::llround(LoggedAmount(pod["cpu"], 1e6) * 1000);
  job.memory = std::llround(LoggedAmount(pod["memory"], 1e15));
  if (each <= 0) return;
  job.gpus.count = static_cast<int>(std::ceil(each));
  job.gpus.milli = std::max(static_cast<int>(std::lround(each / job.gpus.count * kWholeGpu)), 1);
}

TraceJob ReadLoggedJob(const Json& record, bool timed) {
  TraceJob job{.name = fmt::format("{}/{}", Required(record, "namespace").String(), Required(record, "name").String())};
  ReadLoggedSize(record, job);
  if (!timed) return job;
  job.history_name = record["name"].String();
  job.user = record["user"].String();
  job.queue = record["queue"].String();
  job.priority = ReadCount(record["priority"], INT32_MIN + 1).value_or(0);
  job.declared = ReadDuration(record["maxRuntime"]);
  job.submitted = ReadTime(Required(record, "submitted"))->time_since_epoch();
  // The log has whole seconds, and the end is by a node's clock.
  job.duration =
      std::max<Duration>(*ReadTime(Required(record, "ended")) - *ReadTime(record["started"]), std::chrono::seconds(1));
  return job;
}

}  // namespace

bool IsSchedulerLog(std::string_view text) {
  static const RE2 kLine(
      fmt::format(
          R"re((?m)^{}(?:\{{.*"(?:level|message)" *: *"|\d{{4}}-\d\d-\d\dT[\d:.]+Z (?:debug|info|warning|error) +\S))re",
          kLogLinePrefix),
      RE2::Latin1);
  constexpr size_t kLookedAt = 64 << 10;
  const std::string_view head = text.substr(0, kLookedAt);
  return RE2::PartialMatch(re2::StringPiece(head.data(), head.size()), kLine);
}

std::vector<TraceJob> ReadJobLog(std::string_view text, const std::string& path, const JobReading& reading,
                                 const TraceNotes& note) {
  if (!reading.mappings.empty())
    throw InputError(path + ": this is a scheduler's log, which has no columns for --pod-column to name");
  std::vector<TraceJob> jobs;
  std::set<std::string, std::less<>> ids;
  RowTally unstarted;
  RowTally repeated;
  JsonParser parser;
  int64_t pods = 0;
  for (size_t number = 1; !text.empty(); ++number) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = JobRecordIn(text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
    if (line.empty()) continue;
    const auto where = [&] { return fmt::format("{}:{}", path, number); };
    const auto skip = [&](RowTally& tally) {
      if (tally.count++ == 0) tally.first = where();
    };
    Json root;
    try {
      root = parser.Parse(line);
      const Json record = Required(root, "job");
      if (!ids.emplace(Required(record, "id").String()).second) {
        skip(repeated);
      } else if (reading.timed && !record["started"]) {
        skip(unstarted);
      } else {
        pods += jobs.emplace_back(ReadLoggedJob(record, reading.timed)).pods;
      }
    } catch (const JsonSyntaxError& error) {
      throw InputError(fmt::format("{}: the job's record is cut short or malformed: {}", where(), error.what()));
    } catch (const FieldError& error) {
      throw InputError(fmt::format("{}: {}", where(), error.Describe(root)));
    }
    if (pods > kMaxTracePods)
      throw InputError(fmt::format("{}: more than the limit of {} pods in all", where(), kMaxTracePods));
  }
  if (repeated.count > 0)
    note(fmt::format("{}: skipped {} with the id of an earlier one", repeated.first, CountOf(repeated.count, "job")));
  if (unstarted.count > 0)
    note(fmt::format("{}: skipped {} that never started", unstarted.first, CountOf(unstarted.count, "job")));
  if (jobs.empty()) {
    throw InputError(fmt::format(
        R"({}: this log has no "{}" record of a job that ran. Only the leader writes them, at level info, one to a line.)",
        path, kJobEndedMessage));
  }
  return jobs;
}

}  // namespace muster
