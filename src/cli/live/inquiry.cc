#include "cli/live/inquiry.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <utility>
#include <variant>

#include "engine/inspect/inspector.h"
#include "simulator/simulation.h"

namespace muster {
namespace {

constexpr size_t kMostGangsExplained = 10;
constexpr Duration kTimeToReport = std::chrono::seconds(2);
// Someone is waiting for the answer.
constexpr std::chrono::seconds kLongestLookAhead{20};

class Inquiry {
 public:
  Inquiry(const std::vector<Object>& cluster, Settings settings, Time now)
      : simulation_({.settings = std::move(settings), .start = now, .on_decision = [this](const Decision& decision) {
                       if (const auto* bind = std::get_if<Bind>(&decision)) Started(*bind);
                     }}) {
    for (const Object& object : cluster) {
      simulation_.Resume(object);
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
      }
    }
    return diagnoses;
  }

  void Estimate(std::vector<Diagnosis>& diagnoses) {
    const auto settled = [this](const Diagnosis& diagnosis) {
      return diagnosis.details.gang.place == 0 || StartOf(diagnosis);
    };
    for (const auto& [path, pod] : simulation_.pods()) EndWhenDeclared(pod.ref);
    looking_ahead_ = true;
    const auto deadline = std::chrono::steady_clock::now() + kLongestLookAhead;
    while (!std::ranges::all_of(diagnoses, settled) && std::chrono::steady_clock::now() < deadline) {
      if (!simulation_.Step(simulation_.HasActionsDue() ? kNever : simulation_.now())) break;
    }
    for (Diagnosis& diagnosis : diagnoses) diagnosis.estimated_start = StartOf(diagnosis);
  }

 private:
  // The local engine has placed whatever fits, which the live scheduler may not have.
  Diagnosis Compare(GangDetails details) const {
    Diagnosis diagnosis{.details = std::move(details)};
    GangView& gang = diagnosis.details.gang;
    std::set<std::string> free_nodes;
    for (GangDetails::Member& member : diagnosis.details.members) {
      const Pod& live = *live_pods_.at(member.pod);
      if (!live.node_name.empty() || live.finished()) continue;
      if (diagnosis.live_reason.empty()) diagnosis.live_reason = live.waiting_message;
      if (member.node.empty()) continue;
      free_nodes.insert(std::exchange(member, {.pod = member.pod}).node);
      --gang.bound;
      ++gang.waiting;
    }
    if (!free_nodes.empty()) {
      if (gang.bound < gang.min_members)
        gang.state = gang.bound > 0 ? GangView::State::kPartial : GangView::State::kWaiting;
      diagnosis.free_nodes.assign(free_nodes.begin(), free_nodes.end());
      diagnosis.details.grounds.clear();
      diagnosis.details.declared_end.reset();
      diagnosis.details.remedies.emplace_back(
          "If it stays unbound, check that its scheduler runs, with the same settings.");
    }
    if (diagnosis.live_reason == gang.reason) diagnosis.live_reason.clear();
    return diagnosis;
  }

  // Work that has already outrun its declared time could end at any time, or never.
  void EndWhenDeclared(const ObjectRef& pod) {
    const std::optional<Time> end = simulation_.Inspect().DeclaredEnd(pod);
    if (end && *end >= simulation_.now()) simulation_.At(*end, [this, pod] { simulation_.Remove(pod); });
  }

  void Started(const Bind& bind) {
    if (!looking_ahead_) return;
    starts_.emplace(bind.pod.Path(), simulation_.now());
    EndWhenDeclared(bind.pod);
  }

  std::optional<Time> StartOf(const Diagnosis& diagnosis) const {
    std::optional<Time> first;
    for (const GangDetails::Member& member : diagnosis.details.members) {
      if (const auto start = starts_.find(member.pod); start != starts_.end())
        first = std::min(first.value_or(kNever), start->second);
    }
    return first;
  }

  Simulation simulation_;
  std::map<std::string, const Pod*> live_pods_;  // By path, as is `starts_`.
  std::map<std::string, Time> starts_;
  bool looking_ahead_ = false;
};

}  // namespace

Diagnoses Inquire(const std::vector<Object>& cluster, const std::vector<const Object*>& subjects, Settings settings,
                  Time now) {
  Inquiry inquiry(cluster, std::move(settings), now);
  Diagnoses diagnoses = inquiry.Describe(subjects);
  inquiry.Estimate(diagnoses.gangs);
  return diagnoses;
}

Diagnosis DiagnosisFromStatus(const Pod& pod) {
  using enum GangView::State;
  const GangView::State state = pod.finished() ? kFinished : pod.node_name.empty() ? kWaiting : kRunning;
  return {.details = {.gang = {.title = "pod " + pod.ref.Path(),
                               .state = state,
                               .priority = pod.priority,
                               .bound = state == kRunning ? 1 : 0,
                               .waiting = state == kWaiting ? 1 : 0,
                               .created = pod.created,
                               .reason = state == kWaiting ? pod.waiting_message : ""},
                      .members = {{pod.ref.Path(), pod.node_name, pod.gpus}}}};
}

}  // namespace muster
