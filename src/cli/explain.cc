#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/json.hpp>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>
#include <utility>

#include "cli/commands.h"
#include "cli/live/inquiry.h"
#include "cli/live/job_names.h"
#include "cli/live/live_settings.h"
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

std::string MemberCounts(const GangDetails& details) {
  std::string text = fmt::format("{} bound, {} waiting", details.gang.bound, details.gang.waiting);
  for (const std::string_view state : {"terminating", "succeeded", "failed"}) {
    if (const auto count = std::ranges::count(details.members, state, &GangDetails::Member::state); count > 0)
      text += fmt::format(", {} {}", count, state);
  }
  return fmt::format("{}; it needs {}", text, details.gang.min_members);
}

void PrintDiagnosis(const Diagnosis& diagnosis, Time now) {
  const GangDetails& details = diagnosis.details;
  const GangView& gang = details.gang;
  fmt::print("{} is {}\n", Printable(gang.title), NameOf(gang.state));
  if (!gang.queue.empty()) PrintField("Queue:", {fmt::format("{}, at priority {}", gang.queue, gang.priority)});
  if (details.members.size() != 1 || gang.min_members > 1) PrintField("Members:", {MemberCounts(details)});
  PrintField("Scheduler:", {diagnosis.other_scheduler});
  PrintField("Not yet done:", diagnosis.prospects);
  PrintWait(diagnosis, now);
  Table places({"POD", "NODE", "GPUS", "STATE"});
  for (const auto& [pod, node, gpus, state] : details.members) {
    if (!node.empty()) places.Add({pod, node, gpus.empty() ? "-" : fmt::to_string(fmt::join(gpus, ",")), state});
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
    if (!diagnosis.prospects.empty()) json["notYetDone"] = boost::json::value_from(diagnosis.prospects);
    if (!diagnosis.other_scheduler.empty()) json["otherScheduler"] = diagnosis.other_scheduler;
    if (diagnosis.estimated_start) json["estimatedStart"] = FormatTime(*diagnosis.estimated_start);
    gangs.emplace_back(std::move(json));
  }
  return boost::json::serialize(boost::json::object{{"gangs", std::move(gangs)}, {"podsLeftOut", diagnoses.left_out}});
}

[[noreturn]] void FailToFind(const std::vector<NameInNamespace>& readings) {
  std::string text = fmt::format("namespace {} has no pod, gang, PodGroup or workload with pods called \"{}\"",
                                 readings[0].ns, readings[0].name);
  if (readings.size() > 1)
    text += fmt::format(", and \"{}\" is not found in a namespace {}", readings[1].name, readings[1].ns);
  throw std::runtime_error(Printable(text));
}

Diagnoses FromStatusAlone(ApiClient& client, const std::vector<NameInNamespace>& readings) {
  std::vector<NameInNamespace> searched;
  for (const auto& [ns, name] : readings) {
    const ClusterCopy copy = CopyCluster(client, ns);
    if (copy.usable) searched.push_back({ns, name});
    Diagnoses diagnoses;
    for (const Object* pod : ObjectsNamed(copy, ns, name))
      diagnoses.gangs.push_back(DiagnosisFromStatus(std::get<Pod>(*pod)));
    if (diagnoses.gangs.empty()) continue;
    PrintNote(
        "you may not list pods and nodes across the cluster, so this is only what the scheduler wrote on each pod");
    return diagnoses;
  }
  if (!searched.empty()) FailToFind(searched);
  throw std::runtime_error(Printable(fmt::format("you may not list pods in namespace {}", readings.back().ns)));
}

std::vector<const Object*> RequireNamed(const ClusterCopy& copy, const std::vector<NameInNamespace>& readings) {
  for (const auto& [ns, name] : readings) {
    if (std::vector<const Object*> subjects = ObjectsNamed(copy, ns, name); !subjects.empty()) return subjects;
  }
  FailToFind(readings);
}

std::set<std::string> SchedulersOf(const std::vector<const Object*>& subjects) {
  std::set<std::string> names;
  for (const Object* subject : subjects) {
    const auto* pod = std::get_if<Pod>(subject);
    names.insert(pod != nullptr ? pod->scheduler_name : std::get<Group>(*subject).admitted_by);
  }
  names.erase("");
  return names;
}

Diagnoses FromWholeCluster(const ClusterCopy& copy, const std::vector<const Object*>& subjects,
                           const LiveSettings& live, Time now) {
  Diagnoses diagnoses = Inquire(copy, subjects, live.settings, now);
  if (diagnoses.gangs.empty()) throw std::runtime_error(Printable(RefOf(*subjects[0]).name + " has no pods"));
  for (Diagnosis& diagnosis : diagnoses.gangs) {
    if (diagnosis.other_scheduler.empty() || diagnosis.details.gang.waiting == 0) continue;
    diagnosis.details.remedies = {
        fmt::format("It {} and create it again, if it is meant for Muster.", live.Redirect(diagnosis.other_scheduler))};
  }
  return diagnoses;
}

int ExplainJob(const ExplainOptions& options) {
  EventLoop loop;
  ApiClient client(loop, LoadClusterConfig(options.source));
  const std::vector<NameInNamespace> readings = ReadingsOf(options.name, options.NamespaceIn(client.config()));
  DescribeLiveKinds(options, client);
  const ClusterCopy copy = CopyCluster(client);
  const Time now = WallTime();
  std::optional<LiveSettings> live;
  Diagnoses diagnoses;
  if (copy.usable) {
    copy.RequireUsable();
    const std::vector<const Object*> subjects = RequireNamed(copy, readings);
    live = FindSettings(options, client, SchedulersOf(subjects));
    diagnoses = FromWholeCluster(copy, subjects, *live, now);
  } else {
    diagnoses = FromStatusAlone(client, readings);
  }
  if (options.json()) {
    PrintJsonLine(live ? live->AddedTo(DiagnosesAsJson(diagnoses)) : DiagnosesAsJson(diagnoses));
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
  command.flags.Add("NAME", options->name, "A pod, gang, PodGroup or workload, as [NAMESPACE/][KIND/]NAME")
      .ValueName("")
      .Required();
  options->AddTo(command.flags, "Default: that of the context");
  return command;
}

}  // namespace muster
