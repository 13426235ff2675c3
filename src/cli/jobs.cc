#include <fmt/format.h>

#include <algorithm>
#include <boost/json.hpp>
#include <chrono>
#include <cstdio>
#include <map>
#include <memory>
#include <utility>

#include "cli/commands.h"
#include "cli/live/job_actions.h"
#include "cli/live/job_list.h"
#include "cli/live/selector_text.h"
#include "formats/document.h"
#include "formats/table.h"
#include "objects/fields.h"
#include "scheduler/wall_clock.h"
#include "web/view_json.h"

namespace muster {
namespace {

struct JobsOptions : LiveOptions {
  std::vector<std::string> words;
  std::string selector;
  bool all_namespaces = false;
  bool watch = false;
};

// As kubectl gives ages.
std::string RoughDuration(Duration duration) {
  const int64_t seconds = std::max<int64_t>(std::chrono::round<std::chrono::seconds>(duration).count(), 0);
  if (seconds < 120) return fmt::format("{}s", seconds);
  if (seconds < 7200) return fmt::format("{}m", (seconds + 30) / 60);
  return seconds < 172'800 ? fmt::format("{}h", (seconds + 1800) / 3600) : fmt::format("{}d", seconds / 86'400);
}

// `gang/train`, as `explain` and the actions take it.
std::string NameCell(const JobView& job) {
  const std::string& title = job.gang.title;
  return title.substr(0, title.find(' ')) + title.substr(std::min(title.find('/'), title.size()));
}

std::string ReasonCell(const JobView& job, bool wide) {
  constexpr size_t kWidth = 72;
  std::string_view reason = job.gang.reason;
  if (wide) return std::string(reason);
  reason = reason.substr(0, reason.find(". "));
  if (reason.size() <= kWidth) return std::string(reason);
  return std::string(reason.substr(0, reason.rfind(' ', kWidth))) + "...";
}

std::string JobsAsTable(const std::vector<JobView>& jobs, const JobsOptions& options) {
  const bool wide = options.output == "wide";
  const auto trimmed = [&](std::vector<std::string> row) {
    if (!wide) row.erase(row.end() - 3, row.end() - 1);
    if (!options.all_namespaces) row.erase(row.begin());
    std::ranges::replace(row, std::string(), std::string("-"));
    return row;
  };
  Table table(trimmed(
      {"NAMESPACE", "NAME", "USER", "QUEUE", "STATE", "GPUS", "AGE", "PLACE", "START", "PRIORITY", "PODS", "REASON"}));
  const Time now = WallTime();
  for (const JobView& job : jobs) {
    const GangView& gang = job.gang;
    const std::string start = !job.start                 ? ""
                              : job.start->likely <= now ? "now"
                                                         : "in " + RoughDuration(job.start->likely - now);
    table.Add(trimmed({job.object.ns, NameCell(job), job.user, gang.queue, std::string(NameOf(gang.state)),
                       fmt::to_string(job.gpus), RoughDuration(now - gang.created),
                       gang.place > 0 ? fmt::format("{}/{}", gang.place, job.line_length) : "", start,
                       fmt::to_string(gang.priority), fmt::format("{}/{}", gang.bound, gang.bound + gang.waiting),
                       ReasonCell(job, wide)}));
  }
  return table.Text();
}

void PrintJobs(const JobList& list, const JobsOptions& options, bool with_headings) {
  if (options.json()) {
    const std::string json = fmt::format(R"({{"jobs":{}}})", boost::json::serialize(ViewsAsJson(list.jobs)));
    PrintJsonLine(list.live ? list.live->AddedTo(json) : json);
  } else if (options.output == "name") {
    for (const JobView& job : list.jobs)
      fmt::print("{}\n", Printable((options.all_namespaces ? job.object.ns + '/' : "") + NameCell(job)));
  } else {
    const std::string table = JobsAsTable(list.jobs, options);
    fmt::print("{}", std::string_view(table).substr(with_headings ? 0 : table.find('\n') + 1));
  }
}

// Those that are new or differ, and with the state `finished` those that have gone.
std::vector<JobView> ChangedJobs(const std::vector<JobView>& before, const std::vector<JobView>& after) {
  const auto shown = [](const JobView& job) {
    const GangView& gang = job.gang;
    return std::tie(gang.state, gang.queue, gang.place, gang.bound, gang.waiting, gang.reason);
  };
  std::map<std::string_view, const JobView*> known;
  for (const JobView& job : before) known[job.gang.title] = &job;
  std::vector<JobView> changed;
  for (const JobView& job : after) {
    const auto old = known.extract(job.gang.title);
    if (!old || shown(*old.mapped()) != shown(job)) changed.push_back(job);
  }
  for (const auto& [title, job] : known) {
    // One that had no pods goes on under its gang's name.
    if (job->gang.bound + job->gang.waiting == 0 && job->gang.state == GangView::State::kWaiting) continue;
    changed.push_back({.gang = {.title = job->gang.title,
                                .state = GangView::State::kFinished,
                                .queue = job->gang.queue,
                                .priority = job->gang.priority,
                                .created = job->gang.created},
                       .object = job->object,
                       .user = job->user});
  }
  return changed;
}

void ShowJobs(const JobsOptions& options, const LabelSelector& selector, ApiClient& client) {
  const std::string ns = options.all_namespaces ? "" : options.NamespaceIn(client.config());
  const JobQuery query{.ns = ns, .own_ns = ns, .selector = selector, .detail = Inspector::Detail::kEstimates};
  SteadyClock::time_point began = SteadyClock::now();
  JobList list = ListJobs(options, client, query);
  PrintJobs(list, options, /*with_headings=*/true);
  SilenceNotes();
  while (options.watch && std::fflush(stdout) == 0) {
    // Each look lists the cluster, so a large one is looked at less often.
    const auto rest = std::max<SteadyClock::duration>(4 * (SteadyClock::now() - began), std::chrono::seconds(2));
    client.loop().RunUntil([] { return false; }, rest);
    began = SteadyClock::now();
    const std::vector<JobView> before = std::exchange(list, ListJobs(options, client, query)).jobs;
    const JobList changes{.jobs = ChangedJobs(before, list.jobs), .live = list.live};
    if (!changes.jobs.empty()) PrintJobs(changes, options, /*with_headings=*/false);
  }
}

void TakeJobAction(const JobsOptions& options, JobAction action, ApiClient& client) {
  constexpr std::array kDone = {"held", "released", "bumped", "requeue requested"};
  const ActionTaken taken =
      ActOnJob(client, action, ReadingsOf(options.words[1], options.NamespaceIn(client.config())));
  std::vector<std::string> names;
  names.reserve(taken.objects.size());
  for (const ObjectRef& ref : taken.objects)
    names.push_back(fmt::format("{}/{}/{}", ref.ns, LowerCase(ref.kind.substr(ref.kind.find('/') + 1)), ref.name));
  if (options.json()) {
    return PrintJsonLine(boost::json::serialize(boost::json::object{
        {"action", options.words[0]}, {"user", taken.user}, {"objects", boost::json::value_from(names)}}));
  }
  fmt::print("{}: {}\n", Printable(Abridged(names, names.size())), kDone.at(static_cast<size_t>(action)));
}

int RunJobsCommand(const JobsOptions& options) {
  const std::map<std::string, JobAction> actions = {{"hold", JobAction::kHold},
                                                    {"release", JobAction::kRelease},
                                                    {"bump", JobAction::kBump},
                                                    {"requeue", JobAction::kRequeue}};
  const bool acts = !options.words.empty();
  if (acts && (options.words.size() != 2 || !actions.contains(options.words[0])))
    throw InputError("expected `muster jobs`, or `muster jobs hold|release|bump|requeue NAME`");
  if (acts && (options.all_namespaces || options.watch || !options.selector.empty()))
    throw InputError(fmt::format("`muster jobs {}` acts on one job, and takes no -A, -l or -w", options.words[0]));
  const LabelSelector selector = ParseSelectorFlag(options.selector);
  EventLoop loop;
  ApiClient client(loop, LoadClusterConfig(options.source));
  DescribeLiveKinds(options, client);
  acts ? TakeJobAction(options, actions.at(options.words[0]), client) : ShowJobs(options, selector, client);
  return kExitSuccess;
}

}  // namespace

Command JobsCommand() {
  const auto options = std::make_shared<JobsOptions>();
  Command command{.name = "jobs",
                  .summary = "List running and waiting jobs; hold, release, bump or requeue one",
                  .run = [options] { return RunJobsCommand(*options); }};
  command.flags.Add("WHAT", options->words, "Nothing to list, or hold|release|bump|requeue [NAMESPACE/][KIND/]NAME")
      .ValueName("");
  command.flags.Add("-A,--all-namespaces", options->all_namespaces, "List the jobs of every namespace");
  command.flags.Add("-l,--selector", options->selector, "Only jobs whose workload, or any pod, has these labels");
  command.flags.Add("-w,--watch", options->watch, "After the list, print each job that changes");
  options->AddTo(command.flags, "Default: that of the context", {"table", "wide", "name", "json"});
  return command;
}

}  // namespace muster
