#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/json.hpp>
#include <memory>
#include <span>
#include <stdexcept>
#include <utility>

#include "cli/commands.h"
#include "cli/live/inquiry.h"
#include "cli/live/job_names.h"
#include "cli/live/options.h"
#include "formats/table.h"
#include "scheduler/wall_clock.h"
#include "web/view_json.h"

namespace muster {
namespace {

struct ExplainOptions : LiveOptions {
  std::string name;
};

void PrintField(std::string_view label, const std::vector<std::string>& lines) {
  for (const std::string& line : lines) {
    if (!line.empty()) fmt::print("{:17}{}\n", std::exchange(label, ""), Printable(line));
  }
}

std::string Abridged(const std::vector<std::string>& names, size_t total) {
  constexpr size_t kMostNamed = 8;
  const size_t shown = std::min(names.size(), kMostNamed);
  return fmt::format("{}{}", fmt::join(std::span(names).first(shown), ", "),
                     total > shown ? fmt::format(" and {} more", total - shown) : "");
}

std::string TimeAndDistance(Time time, Time now) {
  if (time < now) return FormatTime(time) + ", which has passed";
  return fmt::format("{}, in {}", FormatTime(time),
                     FormatDuration(std::chrono::ceil<std::chrono::minutes>(time - now)));
}

void PrintWait(const Diagnosis& diagnosis, Time now) {
  const GangDetails& details = diagnosis.details;
  const GangView& gang = details.gang;
  if (!diagnosis.free_nodes.empty())
    PrintField("Room now on:", {Abridged(diagnosis.free_nodes, diagnosis.free_nodes.size())});
  PrintField("Reason:", {gang.reason});
  PrintField("Scheduler says:", {diagnosis.live_reason});
  if (gang.place > 0) {
    const std::string behind = gang.place > 1 ? ", behind " + Abridged(details.ahead, gang.place - 1) : "";
    PrintField("Place in line:", {fmt::format("{} of {} in its queue{}", gang.place, details.line_length, behind)});
  }
  PrintField("To unblock it:", details.remedies);
  if (gang.place == 0) return;
  PrintField("Estimated start:", {diagnosis.estimated_start ? TimeAndDistance(*diagnosis.estimated_start, now)
                                                            : "none follows from declared run times"});
}

void PrintDiagnosis(const Diagnosis& diagnosis, Time now) {
  const GangDetails& details = diagnosis.details;
  const GangView& gang = details.gang;
  fmt::print("{} is {}\n", Printable(gang.title), NameOf(gang.state));
  if (!gang.queue.empty()) PrintField("Queue:", {fmt::format("{}, at priority {}", gang.queue, gang.priority)});
  if (details.members.size() != 1 || gang.min_members > 1) {
    PrintField("Members:",
               {fmt::format("{} bound, {} waiting; it needs {}", gang.bound, gang.waiting, gang.min_members)});
  }
  PrintWait(diagnosis, now);
  Table places({"POD", "NODE", "GPUS"});
  for (const auto& [pod, node, gpus] : details.members) {
    if (!node.empty()) places.Add({pod, node, gpus.empty() ? "-" : fmt::to_string(fmt::join(gpus, ","))});
  }
  PrintField("Why there:", details.grounds);
  if (details.declared_end) PrintField("Declared end:", {TimeAndDistance(*details.declared_end, now)});
  if (!places.empty()) fmt::print("\n{}", places.Text());
}

std::string DiagnosesAsJson(const Diagnoses& diagnoses) {
  boost::json::array gangs;
  for (const Diagnosis& diagnosis : diagnoses.gangs) {
    boost::json::object json = ViewAsJson(diagnosis.details);
    if (!diagnosis.live_reason.empty()) json["schedulerReason"] = diagnosis.live_reason;
    if (!diagnosis.free_nodes.empty()) json["roomOn"] = boost::json::value_from(diagnosis.free_nodes);
    if (diagnosis.estimated_start) json["estimatedStart"] = FormatTime(*diagnosis.estimated_start);
    gangs.emplace_back(std::move(json));
  }
  return boost::json::serialize(boost::json::object{{"gangs", std::move(gangs)}, {"podsLeftOut", diagnoses.left_out}});
}

std::vector<const Object*> RequireNamed(const ClusterCopy& copy, const std::string& ns, const std::string& name) {
  std::vector<const Object*> subjects = ObjectsNamed(copy, ns, name);
  if (!subjects.empty()) return subjects;
  throw std::runtime_error(
      Printable(fmt::format("namespace {} has no pod, gang, PodGroup or workload with pods called \"{}\"", ns, name)));
}

Diagnoses FromStatusAlone(ApiClient& client, const std::string& ns, const std::string& name) {
  const ClusterCopy copy = CopyCluster(client, ns);
  if (!copy.usable) throw std::runtime_error(Printable(fmt::format("you may not list pods in namespace {}", ns)));
  PrintNote("you may not list pods and nodes across the cluster, so this is only what the scheduler wrote on each pod");
  Diagnoses diagnoses;
  for (const Object* pod : RequireNamed(copy, ns, name))
    diagnoses.gangs.push_back(DiagnosisFromStatus(std::get<Pod>(*pod)));
  return diagnoses;
}

Diagnoses FromWholeCluster(const ExplainOptions& options, Settings settings, const ClusterCopy& copy,
                           const std::string& ns, Time now) {
  copy.RequireUsable();
  const std::vector<const Object*> subjects = RequireNamed(copy, ns, options.name);
  const auto* pod = std::get_if<Pod>(subjects[0]);
  const std::string& scheduler = pod != nullptr ? pod->scheduler_name : std::get<Group>(*subjects[0]).admitted_by;
  if (!scheduler.empty() && options.AlsoAnswerTo(scheduler, settings)) {
    PrintNote(fmt::format("it uses the scheduler {}; this assumes that Muster answers to that name", scheduler));
  } else if (pod != nullptr && std::ranges::count(settings.scheduler_names, scheduler) == 0) {
    PrintNote(fmt::format("it uses the scheduler {}, so this is only what that wrote on each pod", scheduler));
  }
  Diagnoses diagnoses = Inquire(copy.objects, subjects, std::move(settings), now);
  if (diagnoses.gangs.empty()) throw std::runtime_error(Printable(options.name + " has no pods"));
  return diagnoses;
}

int ExplainJob(const ExplainOptions& options) {
  Settings settings = options.LoadSettings();
  EventLoop loop;
  ApiClient client(loop, LoadClusterConfig(options.source));
  const std::string ns = options.NamespaceIn(client.config());
  const ClusterCopy copy = CopyCluster(client);
  const Time now = WallTime();
  const Diagnoses diagnoses = copy.usable ? FromWholeCluster(options, std::move(settings), copy, ns, now)
                                          : FromStatusAlone(client, ns, options.name);
  if (options.json()) {
    PrintJsonLine(DiagnosesAsJson(diagnoses));
    return kExitSuccess;
  }
  for (const Diagnosis& diagnosis : diagnoses.gangs) {
    if (&diagnosis != &diagnoses.gangs.front()) fmt::print("\n");
    PrintDiagnosis(diagnosis, now);
  }
  if (diagnoses.left_out > 0) fmt::print("\n{} more pods are not shown; ask for one by name.\n", diagnoses.left_out);
  return kExitSuccess;
}

}  // namespace

Command ExplainCommand() {
  const auto options = std::make_shared<ExplainOptions>();
  Command command{.name = "explain",
                  .summary = "Say why a pod or job waits, or where it runs and why there",
                  .run = [options] { return ExplainJob(*options); }};
  command.flags.Add("NAME", options->name, "A pod, gang, PodGroup or workload, as NAME or KIND/NAME")
      .ValueName("")
      .Required();
  options->AddTo(command.flags, "Default: that of the context");
  return command;
}

}  // namespace muster
