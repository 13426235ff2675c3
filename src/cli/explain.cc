#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/json.hpp>
#include <map>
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
#include "cli/live/podless_jobs.h"
#include "cli/live/standing.h"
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
    const std::string behind = !details.ahead.empty() ? ", behind " + Abridged(details.ahead, gang.place - 1) : "";
    PrintField("Place in line:", {fmt::format("{} of {} in its queue{}", gang.place, details.line_length, behind)});
  }
  PrintField(gang.state == GangView::State::kEnded ? "To free them:" : "To unblock it:", details.remedies);
  if (gang.place == 0) return;
  const std::optional<StartRange>& start = diagnosis.start;
  PrintField("Estimated start:",
             {start ? TimeAndDistance(start->likely, now) : "none follows from declared or learnt run times"});
  if (!start || start->earliest == start->latest) return;
  PrintField("At the earliest:", {TimeAndDistance(start->earliest, now)});
  PrintField("At the latest:", {start->latest < kNever ? TimeAndDistance(start->latest, now) : "not known"});
}

std::string PartAsText(const GangDetails::Part& part) {
  std::string text =
      fmt::format("{:{}}{}: {} bound, {} waiting", "", 2 * part.depth, part.name, part.bound, part.waiting);
  if (part.to_come > 0) text += fmt::format(", {} to come", part.to_come);
  if (part.min_pods > 0) text += fmt::format("; needs {}", part.min_pods);
  if (part.min_children > 0) text += fmt::format("; needs {} of its parts", part.min_children);
  if (!part.topology.empty()) text += "; " + part.topology;
  return part.lacks_room ? text + "  <- lacks room" : text;
}

// Of a large tree, the first parts and those that lack room.
std::vector<std::string> TreeAsLines(const std::vector<GangDetails::Part>& tree) {
  constexpr size_t kMostParts = 24;
  std::vector<std::string> lines;
  for (const GangDetails::Part& part : tree) {
    if (lines.size() < kMostParts || part.lacks_room) lines.push_back(PartAsText(part));
  }
  if (lines.size() < tree.size()) lines.push_back(fmt::format("and {} more parts", tree.size() - lines.size()));
  return lines;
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
  fmt::print("{} {} {}\n", Printable(gang.title), gang.state == GangView::State::kEnded ? "has" : "is",
             NameOf(gang.state));
  if (!gang.queue.empty()) PrintField("Queue:", {fmt::format("{}, at priority {}", gang.queue, gang.priority)});
  if (details.members.size() != 1 || gang.min_members > 1) PrintField("Members:", {MemberCounts(details)});
  PrintField("Parts:", TreeAsLines(details.tree));
  if (const int count = diagnosis.requeues; count > 0)
    PrintField("Requeued:", {count == 1 ? "once" : fmt::format("{} times", count)});
  PrintField("Scheduler:", {diagnosis.other_scheduler});
  PrintField("Not yet done:", diagnosis.prospects);
  PrintWait(diagnosis, now);
  Table places({"POD", "NODE", "GPUS", "STATE"});
  for (const auto& [pod, node, gpus, state] : details.members) {
    if (!node.empty()) places.Add({pod, node, gpus.empty() ? "-" : fmt::to_string(fmt::join(gpus, ",")), state});
  }
  PrintField("Why there:", details.grounds);
  if (details.declared_end) PrintField("Declared end:", {TimeAndDistance(*details.declared_end, now)});
  PrintField("Warning:", details.warnings);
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
    if (!diagnosis.code.empty()) json["code"] = diagnosis.code;
    if (diagnosis.requeues > 0) json["requeues"] = diagnosis.requeues;
    if (diagnosis.start) PutEstimate(json, *diagnosis.start);
    gangs.emplace_back(std::move(json));
  }
  return boost::json::serialize(boost::json::object{{"gangs", std::move(gangs)}, {"podsLeftOut", diagnoses.left_out}});
}

struct Subjects {
  std::vector<const Object*> objects;
  std::optional<PodlessJob> podless;  // If the name is that of a workload with no pods.
};

Subjects SubjectsNamed(const ClusterCopy& copy, const NameInNamespace& name) {
  Subjects subjects{ObjectsNamed(copy, name.ns, name.name)};
  const auto is_live_pod = [](const Object* object) {
    return std::holds_alternative<Pod>(*object) && !std::get<Pod>(*object).finished();
  };
  const Group* workload = WorkloadNamed(copy, name.ns, name.name);
  if (workload == nullptr || std::ranges::any_of(subjects.objects, is_live_pod)) return subjects;
  // Whose settings apply follows from the job, so only the built-in accelerators are known yet.
  for (PodlessJob& job : PodlessJobs(copy, Accelerators())) {
    const std::string key = job.view.object.Key();
    if (key == workload->ref.Key() || key == workload->links.parent.Key()) subjects.podless = std::move(job);
  }
  return subjects;
}

// For a subject with no pods. Its PodGroup knows better why it has none, if that awaits admission.
void PreferPodless(const Subjects& subjects, Diagnoses& diagnoses) {
  const auto awaits_admission = [](const Diagnosis& diagnosis) { return diagnosis.details.gang.place > 0; };
  if (subjects.podless && (subjects.podless->suspended || std::ranges::none_of(diagnoses.gangs, awaits_admission)))
    diagnoses = {{DiagnosisFromView(subjects.podless->view, {})}};
  const auto has_no_news = [](const Diagnosis& diagnosis) {
    return diagnosis.details.members.empty() && diagnosis.details.gang.reason.empty() &&
           diagnosis.details.gang.place == 0;
  };
  const auto* group = std::get_if<Group>(subjects.objects[0]);
  if (group != nullptr && std::ranges::all_of(diagnoses.gangs, has_no_news))
    diagnoses = {{DiagnosisFromView(ViewOfEmptyGroup(*group), {})}};
}

Diagnoses FromStanding(const ClusterCopy& copy, const Subjects& subjects, const NamespaceStanding& standing) {
  constexpr size_t kMostGangs = 10;
  std::map<std::string, std::vector<const Pod*>> members;
  for (const Object& object : copy.objects) {
    if (const auto* pod = std::get_if<Pod>(&object)) members[TitleOfGang(*pod)].push_back(pod);
  }
  Diagnoses diagnoses;
  std::set<std::string> covered;
  for (const Object* subject : subjects.objects) {
    const auto* pod = std::get_if<Pod>(subject);
    const std::string title = pod != nullptr ? TitleOfGang(*pod) : "gang " + RefOf(*subject).Path();
    if (covered.contains(title)) continue;
    if (diagnoses.gangs.size() == kMostGangs) {
      ++diagnoses.left_out;
      continue;
    }
    const auto job = std::ranges::find(standing.jobs, title, [](const JobView& each) { return each.gang.title; });
    if (job != standing.jobs.end()) {
      covered.insert(title);
      diagnoses.gangs.push_back(DiagnosisFromView(*job, members[title]));
    } else if (pod != nullptr) {
      diagnoses.gangs.push_back(DiagnosisFromStatus(*pod));
    }
  }
  PreferPodless(subjects, diagnoses);
  return diagnoses;
}

Diagnoses FromOneNamespace(ApiClient& client, const std::vector<NameInNamespace>& readings) {
  std::vector<NameInNamespace> searched;
  bool forbidden = false;
  for (const NameInNamespace& name : readings) {
    const ClusterCopy copy = CopyCluster(client, name.ns);
    forbidden = !copy.usable;
    if (copy.usable) searched.push_back(name);
    const Subjects subjects = SubjectsNamed(copy, name);
    if (subjects.objects.empty()) continue;
    const NamespaceStanding standing = FetchStanding(client, name.ns).value_or(NamespaceStanding{});
    Diagnoses diagnoses = FromStanding(copy, subjects, standing);
    standing.Note();
    return diagnoses;
  }
  FailToFind(searched, forbidden ? readings.back().ns : "");
}

Subjects RequireNamed(const ClusterCopy& copy, const std::vector<NameInNamespace>& readings) {
  for (const NameInNamespace& name : readings) {
    if (Subjects subjects = SubjectsNamed(copy, name); !subjects.objects.empty()) return subjects;
  }
  FailToFind(readings);
}

std::set<std::string> SchedulersOf(const Subjects& subjects) {
  std::set<std::string> names;
  if (subjects.podless) names.insert(subjects.podless->scheduler_name);
  for (const Object* subject : subjects.objects) {
    const auto* pod = std::get_if<Pod>(subject);
    names.insert(pod != nullptr ? pod->scheduler_name : std::get<Group>(*subject).admitted_by);
  }
  names.erase("");
  return names;
}

Diagnoses FromWholeCluster(const ClusterCopy& copy, Subjects subjects, const LiveSettings& live, Time now) {
  Diagnoses diagnoses;
  if (subjects.podless) {
    Settings settings = live.settings;
    settings.max_binds_in_flight = 0;
    JobView& job = subjects.podless->view;
    job.gang.queue = EngineOver(copy, std::move(settings)).Inspect().QueueOf(job.object.ns, subjects.podless->wishes);
  }
  if (!subjects.podless || !subjects.podless->suspended)
    diagnoses = Inquire(copy, subjects.objects, live.settings, now);
  PreferPodless(subjects, diagnoses);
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
    const Subjects subjects = RequireNamed(copy, readings);
    live = FindSettings(options, client, SchedulersOf(subjects));
    diagnoses = FromWholeCluster(copy, subjects, *live, now);
  } else {
    diagnoses = FromOneNamespace(client, readings);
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
