#include "cli/live/inquiry.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <utility>
#include <variant>

#include "cli/live/job_names.h"
#include "cli/live/options.h"
#include "cli/live/podless_jobs.h"
#include "engine/explain/inspector.h"
#include "objects/writes/privacy.h"
#include "simulator/simulation.h"

namespace muster {
namespace {

constexpr size_t kMostGangsExplained = 10;
constexpr Duration kTimeToReport = std::chrono::seconds(2);
// Someone is waiting for the answer.
constexpr std::chrono::seconds kLongestLookAhead{20};

constexpr const char* kCheckScheduler =
    "If that does not happen, check that its scheduler runs, with the same settings.";

std::string StateOfPod(const Pod& pod) {
  if (pod.finished()) return pod.phase == PodPhase::kFailed ? "failed" : "succeeded";
  return pod.terminating ? "terminating" : pod.node_name.empty() ? "waiting" : "running";
}

// Requires: each member has its state.
void CountMembers(GangDetails& details) {
  using enum GangView::State;
  const auto count = [&](std::string_view state) {
    return static_cast<int>(std::ranges::count(details.members, state, &GangDetails::Member::state));
  };
  GangView& gang = details.gang;
  gang.bound = count("running") + count("lost");
  gang.waiting = count("waiting");
  if (gang.bound > 0 && (gang.state == kEnded || gang.state == kLost)) return;
  if (gang.bound > 0) {
    gang.state = gang.bound + count("succeeded") < gang.min_members ? kPartial : kRunning;
  } else {
    gang.state = gang.waiting > 0 || details.members.empty() ? kWaiting
                 : count("terminating") > 0                  ? kTerminating
                                                             : kFinished;
  }
}

std::string Prospect(const Evict& evict) {
  if (evict.reason == "Preempted") return "It would be p" + evict.message.substr(1) + '.';
  return fmt::format("It would be evicted: {}.", evict.message);
}

class Inquiry {
 public:
  Inquiry(const ClusterCopy& cluster, Settings settings, Time now)
      : cluster_(cluster),
        groups_(cluster.GroupsByKey()),
        simulation_({.settings = std::move(settings),
                     .start = now,
                     .on_decision = [this](const Decision& decision) { Record(decision); },
                     // No pod goes before it has been described.
                     .grace_period =
                         [this](const Pod& pod) {
                           return std::max(cluster_.extras.at(pod.ref.uid).grace_period, 2 * kTimeToReport);
                         }}) {
    for (const Object& object : cluster.objects) {
      simulation_.Set(object);
      if (const auto* pod = std::get_if<Pod>(&object)) live_pods_[pod->ref.Path()] = pod;
    }
    simulation_.RunUntil(now + kTimeToReport);
  }

  Diagnoses Describe(const std::vector<const Object*>& subjects) {
    Diagnoses diagnoses;
    std::set<std::string> covered;
    for (const Object* subject : subjects) {
      const ObjectRef& ref = RefOf(*subject);
      if (covered.contains(ref.Path())) continue;
      if (diagnoses.gangs.size() == kMostGangsExplained) {
        ++diagnoses.left_out;
      } else if (std::optional<GangDetails> details = simulation_.Inspect().Describe(ref)) {
        for (const GangDetails::Member& member : details->members) covered.insert(member.pod);
        diagnoses.gangs.push_back(Compare(std::move(*details)));
      } else if (const auto* pod = std::get_if<Pod>(subject)) {
        diagnoses.gangs.push_back(DiagnosisFromStatus(*pod));
        diagnoses.gangs.back().other_scheduler = pod->scheduler_name;
      }
    }
    return diagnoses;
  }

  // Once only. The start of each, if work ends at that one of its expected times.
  std::vector<std::optional<Time>> Estimate(const std::vector<Diagnosis>& diagnoses, Time Inspector::Ends::* which_end,
                                            std::chrono::steady_clock::time_point deadline) {
    const auto settled = [this](const Diagnosis& diagnosis) {
      return diagnosis.details.gang.place == 0 || StartOf(diagnosis);
    };
    which_end_ = which_end;
    if (std::ranges::all_of(diagnoses, settled)) return std::vector<std::optional<Time>>(diagnoses.size());
    // A round of decisions brings the engine's clock up to the simulation's.
    simulation_.At(simulation_.now(), [] {});
    simulation_.RunUntil(simulation_.now());
    for (const auto& [path, pod] : simulation_.pods()) ExpectEnd(pod);
    for (const Object& object : cluster_.objects) ExpectChanges(object);
    looking_ahead_ = true;
    while (!std::ranges::all_of(diagnoses, settled) && std::chrono::steady_clock::now() < deadline) {
      if (!simulation_.Step(simulation_.HasActionsDue() ? kNever : simulation_.now())) break;
    }
    std::vector<std::optional<Time>> starts;
    starts.reserve(diagnoses.size());
    for (const Diagnosis& diagnosis : diagnoses) starts.push_back(StartOf(diagnosis));
    return starts;
  }

  // Whether the last estimate rested on any end that could be sooner or later.
  bool has_range() const { return has_range_; }

 private:
  // The local engine has placed and evicted what it could, which the live scheduler may not have. What is said to be
  // so comes from the live pods.
  Diagnosis Compare(GangDetails local) const {
    Diagnosis diagnosis{.details = std::move(local)};
    GangDetails& details = diagnosis.details;
    std::set<std::string> free_nodes;
    std::set<std::string> prospects;
    for (GangDetails::Member& member : details.members) {
      const Pod& live = *live_pods_.at(member.pod);
      if (member.state != "lost" || live.terminating) member.state = StateOfPod(live);
      if (member.state == "waiting") {
        if (diagnosis.live_reason.empty() && !live.gated) diagnosis.live_reason = live.waiting_message;
        if (!member.node.empty()) free_nodes.insert(member.node);
        member.gpus.clear();
      } else if (const auto evict = evictions_.find(member.pod); evict != evictions_.end()) {
        prospects.insert(Prospect(evict->second));
      }
      member.node = live.node_name;
    }
    CountMembers(details);
    // Its counts would be those after the binds and evictions that have not been made.
    if (!prospects.empty() || !free_nodes.empty()) details.tree.clear();
    diagnosis.prospects.assign(prospects.begin(), prospects.end());
    if (const std::vector<std::string> victims = VictimsFor(details.gang.title); !victims.empty()) {
      diagnosis.prospects.push_back(fmt::format("It would preempt {}.", Abridged(victims, victims.size())));
      details.gang.reason = std::exchange(diagnosis.live_reason, {});
      details.gang.code = ReasonCode::kWaitingForVictims;
      details.remedies = {kCheckScheduler};
    }
    if (!free_nodes.empty()) {
      diagnosis.free_nodes.assign(free_nodes.begin(), free_nodes.end());
      details.grounds.clear();
      details.declared_end.reset();
      details.remedies.emplace_back("If it stays unbound, check that its scheduler runs, with the same settings.");
    }
    if (details.members.empty()) return diagnosis;
    const Pod& first = *live_pods_.at(details.members[0].pod);
    if (diagnosis.live_reason == HideOtherNamespaces(details.gang.reason, first.ref.ns)) diagnosis.live_reason.clear();
    if (first.job) AddLifecycle(*first.job, diagnosis);
    return diagnosis;
  }

  // The pods of a suspended job are on their way out, and only its owners say why.
  void AddLifecycle(const ObjectRef& job, Diagnosis& diagnosis) const {
    std::set<const Group*> seen;
    for (auto up = groups_.find(job.Key()); up != groups_.end() && seen.insert(up->second).second;
         up = groups_.find(up->second->links.parent.Key())) {
      diagnosis.requeues = std::max(diagnosis.requeues, up->second->lifecycle.requeues);
      const std::optional<Stoppage> stoppage = WhySuspended(cluster_, *up->second);
      if (!stoppage) continue;
      diagnosis.code = stoppage->code;
      diagnosis.details.gang.reason = stoppage->reason;
      diagnosis.details.remedies = {stoppage->remedy};
    }
  }

  std::vector<std::string> VictimsFor(const std::string& title) const {
    std::vector<std::string> victims;
    for (const auto& [path, evict] : evictions_) {
      if (evict.preemptor == title) victims.push_back(path);
    }
    return victims;
  }

  // A pod that has outstayed its grace period is stuck, and could stay for any time.
  void ExpectChanges(const Object& object) {
    const auto ahead = [this](std::optional<Time> time) {
      return time && *time >= simulation_.now() && *time < kNever;
    };
    if (const auto* pod = std::get_if<Pod>(&object)) {
      const std::optional<Time> deletion = cluster_.extras.at(pod->ref.uid).deletion;
      if (ahead(deletion)) simulation_.At(*deletion, [this, pod] { simulation_.Remove(pod->ref); });
    } else if (const auto* reservation = std::get_if<Reservation>(&object)) {
      // The engine acts on these by itself, if only the clock gets there.
      for (const std::optional<Time> time : {reservation->start, std::optional(reservation->expiry)}) {
        if (ahead(time)) simulation_.At(*time, [] {});
      }
    }
  }

  void ExpectEnd(const Pod& pod) {
    const bool waits = pod.node_name.empty();
    if (pod.finished() || (waits && !run_times_.try_emplace(TitleOfGang(pod)).second)) return;
    const std::optional<Inspector::Ends> ends = simulation_.Inspect().ExpectedEnds(pod.ref);
    if (!ends) return;
    has_range_ |= ends->soonest != ends->latest;
    const Time end = (*ends).*which_end_;
    if (waits) {
      run_times_[TitleOfGang(pod)] = end - simulation_.now();
    } else {
      SucceedAt(end, pod.ref);
    }
  }

  // A member that only vanished would have its place kept for a replacement.
  void SucceedAt(Time end, const ObjectRef& ref) {
    simulation_.At(end, [this, path = ref.Path()] {
      const auto found = simulation_.pods().find(path);
      if (found == simulation_.pods().end()) return;
      Pod pod = found->second;
      pod.phase = PodPhase::kSucceeded;
      simulation_.Set(std::move(pod));
    });
  }

  void Record(const Decision& decision) {
    if (const auto* evict = std::get_if<Evict>(&decision)) evictions_.emplace(evict->pod.Path(), *evict);
    const auto* bind = std::get_if<Bind>(&decision);
    if (bind == nullptr || !looking_ahead_) return;
    starts_.emplace(bind->pod.Path(), simulation_.now());
    if (const std::optional<Duration> run_time = run_times_[TitleOfGang(*live_pods_.at(bind->pod.Path()))])
      SucceedAt(simulation_.now() + *run_time, bind->pod);
  }

  std::optional<Time> StartOf(const Diagnosis& diagnosis) const {
    std::optional<Time> first;
    for (const GangDetails::Member& member : diagnosis.details.members) {
      if (const auto start = starts_.find(member.pod); start != starts_.end())
        first = std::min(first.value_or(kNever), start->second);
    }
    return first;
  }

  const ClusterCopy& cluster_;
  const std::map<std::string, const Group*> groups_;
  Simulation simulation_;
  std::map<std::string, const Pod*> live_pods_;  // By path, as are the next two.
  std::map<std::string, Evict> evictions_;
  std::map<std::string, Time> starts_;
  // By the title of a gang that waits. Taken beforehand, as the engine would learn from the ends that are played to it.
  std::map<std::string, std::optional<Duration>> run_times_;
  Time Inspector::Ends::* which_end_ = nullptr;
  bool has_range_ = false;
  bool looking_ahead_ = false;
};

}  // namespace

Diagnoses Inquire(const ClusterCopy& cluster, const std::vector<const Object*>& subjects, const Settings& settings,
                  Time now) {
  using Ends = Inspector::Ends;
  std::optional<Inquiry> inquiry(std::in_place, cluster, settings, now);
  Diagnoses diagnoses = inquiry->Describe(subjects);
  const auto deadline = std::chrono::steady_clock::now() + kLongestLookAhead;
  const std::vector<std::optional<Time>> likely = inquiry->Estimate(diagnoses.gangs, &Ends::likely, deadline);
  const bool has_range = inquiry->has_range() && std::ranges::any_of(likely, &std::optional<Time>::has_value);
  const auto bound = [&](Time Ends::* which) {
    return has_range ? inquiry.emplace(cluster, settings, now).Estimate(diagnoses.gangs, which, deadline) : likely;
  };
  const std::vector<std::optional<Time>> earliest = bound(&Ends::soonest);
  const std::vector<std::optional<Time>> latest = bound(&Ends::latest);
  for (size_t i = 0; i < likely.size(); ++i) {
    if (!likely[i]) continue;
    diagnoses.gangs[i].start = {*likely[i], std::min(earliest[i].value_or(now), *likely[i]),
                                std::max(latest[i].value_or(kNever), *likely[i])};
  }
  return diagnoses;
}

Diagnosis DiagnosisFromView(JobView job, const std::vector<const Pod*>& pods) {
  GangDetails details{.gang = std::move(job.gang), .line_length = job.line_length, .remedies = std::move(job.remedies)};
  const bool waited = details.gang.waiting > 0;
  for (const Pod* pod : pods) {
    details.members.push_back({pod->ref.Path(), pod->node_name, pod->gpus, StateOfPod(*pod)});
    if (details.gang.reason.empty() && pod->node_name.empty()) details.gang.reason = pod->waiting_message;
  }
  if (!pods.empty() || details.gang.state != GangView::State::kFinished) CountMembers(details);
  if (!waited || details.gang.waiting > 0) return {.details = std::move(details), .code = job.code, .start = job.start};
  // It has been placed since.
  details.gang.place = details.line_length = 0;
  details.gang.reason.clear();
  details.remedies.clear();
  return {.details = std::move(details)};
}

Diagnosis DiagnosisFromStatus(const Pod& pod) {
  GangDetails details{.gang = {.title = "pod " + pod.ref.Path(), .priority = pod.priority, .created = pod.created},
                      .members = {{pod.ref.Path(), pod.node_name, pod.gpus, StateOfPod(pod)}}};
  CountMembers(details);
  if (details.gang.waiting > 0) details.gang.reason = pod.waiting_message;
  return {.details = std::move(details)};
}

}  // namespace muster
