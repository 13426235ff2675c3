#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/json.hpp>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <utility>

#include "cli/commands.h"
#include "cli/live/cluster_copy.h"
#include "cli/live/job_names.h"
#include "cli/live/live_settings.h"
#include "cli/live/options.h"
#include "cli/live/selector_text.h"
#include "engine/explain/inspector.h"
#include "formats/document.h"
#include "formats/table.h"
#include "kube/encoding.h"
#include "scheduler/wall_clock.h"

namespace muster {
namespace {

struct DrainOptions : LiveOptions {
  std::string selector;
  std::string at = "now";
  Duration length{0};
  std::string name;
  bool preempt = false;
  bool dry_run = false;
};

// A job that has a pod on the nodes, and that nothing says will be gone in time.
struct Overstayer {
  std::string user;
  std::string other_scheduler;
  std::set<std::string> nodes;
  Time declared_end;  // kNever if there is none, here and below.
  Time likely_end;
};

Time DrainStart(const DrainOptions& options, Time now) {
  const std::optional<Duration> delay = options.at == "now" ? Duration{0} : ParseDuration(options.at);
  const std::optional<Time> start = delay ? now + *delay : ParseTime(options.at);
  if (!start) {
    throw InputError(Printable(fmt::format(
        R"(--at: expected now, a delay such as 2h, or a time such as 2030-01-31T08:00:00Z, found "{}")", options.at)));
  }
  if (options.length < std::chrono::seconds(1)) throw InputError("--for: must be at least 1s");
  if (*start + options.length <= now) throw InputError("--at: the window would have ended already");
  return std::chrono::floor<std::chrono::seconds>(*start);
}

std::string DrainManifest(const DrainOptions& options, const LabelSelector& selector, Time start) {
  constexpr std::array kOperators = {"In", "NotIn", "Exists", "DoesNotExist"};
  boost::json::array expressions;
  for (const Requirement& each : selector.requirements) {
    boost::json::object expression{{"key", each.key}, {"operator", kOperators.at(static_cast<size_t>(each.op))}};
    if (!each.values.empty()) expression["values"] = boost::json::value_from(each.values);
    expressions.emplace_back(std::move(expression));
  }
  boost::json::object manifest{{"apiVersion", "muster.dev/v1"}, {"kind", "Reservation"}};
  manifest["metadata"].emplace_object()[options.name.empty() ? "generateName" : "name"] =
      options.name.empty() ? "drain-" : options.name;
  boost::json::object& spec = manifest["spec"].emplace_object();
  spec["nodes"].emplace_object()["matchExpressions"] = std::move(expressions);
  spec["start"] = FormatTime(start);
  spec["expiry"] = FormatTime(start + options.length);
  if (options.preempt) spec["preempt"] = true;
  return boost::json::serialize(manifest);
}

std::map<std::string, Overstayer> Overstayers(const ClusterCopy& copy, Settings settings,
                                              const std::set<std::string>& nodes, Time start) {
  const std::vector<std::string> our_names = settings.scheduler_names;
  settings.max_binds_in_flight = 0;
  Engine engine = EngineOver(copy, std::move(settings));
  const Inspector inspector = engine.Inspect();
  const Time now = WallTime();
  std::map<std::string, Overstayer> jobs;
  for (const Object& object : copy.objects) {
    const auto* pod = std::get_if<Pod>(&object);
    if (pod == nullptr || pod->finished() || !nodes.contains(pod->node_name)) continue;
    const auto stays_with_node = [](const ObjectRef& ref) { return ref.kind == "DaemonSet" || ref.kind == "Node"; };
    if (std::ranges::any_of(copy.extras.at(pod->ref.uid).controllers, stays_with_node)) continue;
    Time end = pod->terminating ? pod->deletion : inspector.DeclaredEnd(pod->ref).value_or(kNever);
    if (end < now) end = kNever;  // It has outrun that, and could stay for any time.
    if (end <= start) continue;
    const std::optional<Inspector::Ends> expected = inspector.ExpectedEnds(pod->ref);
    Overstayer& job = jobs[TitleOfGang(*pod)];
    if (pod->wishes) job.user = pod->wishes->user;
    if (std::ranges::count(our_names, pod->scheduler_name) == 0) job.other_scheduler = pod->scheduler_name;
    job.nodes.insert(pod->node_name);
    job.declared_end = std::max(job.declared_end, end);
    job.likely_end = std::max(job.likely_end, expected ? std::min(expected->likely, end) : end);
  }
  return jobs;
}

boost::json::array OverstayersAsJson(const std::map<std::string, Overstayer>& jobs) {
  boost::json::array rows;
  for (const auto& [title, job] : jobs) {
    boost::json::object row{{"job", title}, {"nodes", boost::json::value_from(job.nodes)}};
    if (!job.user.empty()) row["user"] = job.user;
    if (!job.other_scheduler.empty()) row["otherScheduler"] = job.other_scheduler;
    if (job.declared_end < kNever) row["declaredEnd"] = FormatTime(job.declared_end);
    if (job.likely_end < kNever) row["likelyEnd"] = FormatTime(job.likely_end);
    rows.emplace_back(std::move(row));
  }
  return rows;
}

std::string OverstayersAsText(const std::map<std::string, Overstayer>& jobs) {
  if (jobs.empty()) return "No job that runs there now will outlast the start.\n";
  const auto cell = [](Time time) { return time < kNever ? FormatTime(time) : "-"; };
  Table table({"JOB", "USER", "DECLARED END", "LIKELY END", "NODES"});
  for (const auto& [title, job] : jobs) {
    table.Add({job.other_scheduler.empty() ? title : fmt::format("{} (of {})", title, job.other_scheduler),
               job.user.empty() ? "-" : job.user, cell(job.declared_end), cell(job.likely_end),
               Abridged({job.nodes.begin(), job.nodes.end()}, job.nodes.size())});
  }
  return "These jobs have no declared end before the start:\n\n" + table.Text();
}

int DrainNodes(const DrainOptions& options) {
  const LabelSelector selector = ParseSelectorFlag(options.selector);
  if (selector.requirements.empty()) throw InputError("--selector: is empty, which would drain every node");
  const Time start = DrainStart(options, WallTime());
  EventLoop loop;
  ApiClient client(loop, LoadClusterConfig(options.source));
  DescribeLiveKinds(options, client);
  const ClusterCopy copy = CopyCluster(client);
  copy.RequireUsable();
  std::set<std::string> nodes;
  for (const Object& object : copy.objects) {
    const auto* node = std::get_if<Node>(&object);
    if (node != nullptr && selector.Matches(node->labels)) nodes.insert(node->ref.name);
  }
  if (nodes.empty()) throw std::runtime_error(Printable(fmt::format("no node matches \"{}\"", options.selector)));
  const LiveSettings live = FindSettings(options, client);
  const std::map<std::string, Overstayer> jobs = Overstayers(copy, live.settings, nodes, start);

  const std::string ns = options.NamespaceIn(client.config());
  const ApiResponse response =
      client.Call({.method = "POST",
                   .path = fmt::format("/apis/muster.dev/v1/namespaces/{}/reservations?fieldValidation=Strict{}",
                                       EscapeUrl(ns), options.dry_run ? "&dryRun=All" : ""),
                   .body = DrainManifest(options, selector, start)});
  if (!response.ok()) throw std::runtime_error(Printable("cannot create the Reservation: " + response.Message()));
  JsonParser parser;
  const std::string path = fmt::format("{}/{}", ns, parser.Parse(response.body)["metadata"]["name"].String());
  const std::string from = FormatTime(start);
  const std::string until = FormatTime(start + options.length);
  if (options.json()) {
    boost::json::object json{{"start", from},
                             {"expiry", until},
                             {"nodes", boost::json::value_from(nodes)},
                             {"jobs", OverstayersAsJson(jobs)}};
    options.dry_run ? json["dryRun"] = true : json["reservation"] = path;
    PrintJsonLine(live.AddedTo(boost::json::serialize(json)));
    return kExitSuccess;
  }
  const std::string subject = options.dry_run ? "A Reservation would take" : "Reservation " + path + " takes";
  fmt::print("{} {} from {} until {}.\n{}", Printable(subject),
             Printable(Abridged({nodes.begin(), nodes.end()}, nodes.size())), from, until, OverstayersAsText(jobs));
  return kExitSuccess;
}

}  // namespace

Command DrainCommand() {
  const auto options = std::make_shared<DrainOptions>();
  Command command{.name = "drain",
                  .summary = "Book nodes for maintenance, and list the jobs that will not have ended",
                  .run = [options] { return DrainNodes(*options); }};
  command.flags.Add("-l,--selector", options->selector, "The labels of the nodes, as for kubectl").Required();
  command.flags.Add("--at", options->at, "The start: now, a delay such as 2h, or an RFC 3339 time").ValueName("TIME");
  command.flags.Add("--for", options->length, "How long the nodes are kept empty").Required().default_value.clear();
  command.flags.Add("--name", options->name, "Of the Reservation (default: drain- and a random ending)")
      .ValueName("NAME");
  command.flags.Add("--preempt", options->preempt, "Let preemptible work run until the start, and then requeue it");
  command.flags.Add("--dry-run", options->dry_run, "Only list the jobs, and check that the Reservation is allowed");
  options->AddTo(command.flags, "Of the Reservation (default: that of the context)");
  return command;
}

}  // namespace muster
