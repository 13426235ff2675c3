#include "cli/live/inquiry.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <utility>
#include <variant>

#include "cli/live/options.h"
#include "engine/explain/inspector.h"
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
  gang.bound = count("running");
  gang.waiting = count("waiting");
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

  void Estimate(std::vector<Diagnosis>& diagnoses) {
    const auto settled = [this](const Diagnosis& diagnosis) {
      return diagnosis.details.gang.place == 0 || StartOf(diagnosis);
    };
    for (const auto& [path, pod] : simulation_.pods()) EndWhenDeclared(pod.ref);
    for (const Object& object : cluster_.objects) ExpectChanges(object);
    looking_ahead_ = true;
    const auto deadline = std::chrono::steady_clock::now() + kLongestLookAhead;
    while (!std::ranges::all_of(diagnoses, settled) && std::chrono::steady_clock::now() < deadline) {
      if (!simulation_.Step(simulation_.HasActionsDue() ? kNever : simulation_.now())) break;
    }
    for (Diagnosis& diagnosis : diagnoses) diagnosis.estimated_start = StartOf(diagnosis);
  }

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
      member.state = StateOfPod(live);
      if (member.state == "waiting") {
        if (diagnosis.live_reason.empty()) diagnosis.live_reason = live.waiting_message;
        if (!member.node.empty()) free_nodes.insert(member.node);
        member.gpus.clear();
      } else if (const auto evict = evictions_.find(member.pod); evict != evictions_.end()) {
        prospects.insert(Prospect(evict->second));
      }
      member.node = live.node_name;
    }
    CountMembers(details);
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
    if (diagnosis.live_reason == details.gang.reason) diagnosis.live_reason.clear();
    return diagnosis;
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

  // Work that has already outrun its declared time could end at any time, or never.
  void EndWhenDeclared(const ObjectRef& pod) {
    const std::optional<Time> end = simulation_.Inspect().DeclaredEnd(pod);
    if (end && *end >= simulation_.now()) simulation_.At(*end, [this, pod] { simulation_.Remove(pod); });
  }

  void Record(const Decision& decision) {
    if (const auto* evict = std::get_if<Evict>(&decision)) evictions_.emplace(evict->pod.Path(), *evict);
    const auto* bind = std::get_if<Bind>(&decision);
    if (bind == nullptr || !looking_ahead_) return;
    starts_.emplace(bind->pod.Path(), simulation_.now());
    EndWhenDeclared(bind->pod);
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
  Simulation simulation_;
  std::map<std::string, const Pod*> live_pods_;  // By path, as are the next two.
  std::map<std::string, Evict> evictions_;
  std::map<std::string, Time> starts_;
  bool looking_ahead_ = false;
};

}  // namespace

Diagnoses Inquire(const ClusterCopy& cluster, const std::vector<const Object*>& subjects, Settings settings, Time now) {
  Inquiry inquiry(cluster, std::move(settings), now);
  Diagnoses diagnoses = inquiry.Describe(subjects);
  inquiry.Estimate(diagnoses.gangs);
  return diagnoses;
}

Diagnosis DiagnosisFromStatus(const Pod& pod) {
  GangDetails details{.gang = {.title = "pod " + pod.ref.Path(), .priority = pod.priority, .created = pod.created},
                      .members = {{pod.ref.Path(), pod.node_name, pod.gpus, StateOfPod(pod)}}};
  CountMembers(details);
  if (details.gang.waiting > 0) details.gang.reason = pod.waiting_message;
  return {.details = std::move(details)};
}

}  // namespace muster
