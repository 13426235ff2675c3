#include "tests/engine/properties/reference/exhaustive_search.h"

#include <algorithm>
#include <map>
#include <utility>

#include "tests/engine/properties/reference/gang_rules.h"
#include "tests/engine/properties/reference/pods.h"

namespace muster::properties {
namespace {

class ExhaustiveSearch {
 public:
  ExhaustiveSearch(const ClusterState& state, std::vector<Place> occupants, GangQuestion question)
      : state_(state),
        rules_(state, *question.candidates[0]),
        nodes_(state.All<Node>()),
        occupants_(std::move(occupants)),
        candidates_(std::move(question.candidates)),
        members_(std::move(question.bound)),
        already_bound_(std::ssize(members_)),
        counted_(std::move(question.succeeded)) {
    for (const Place& member : members_) counted_.push_back(member.pod);
    for (const Pod* pod : candidates_) size_matters_ |= GpuAskOf(state, *pod).large;
  }

  std::optional<std::vector<Place>> Run() {
    if (!PlaceFrom(0, 0)) return std::nullopt;
    // The search passes through members that the gang turns out not to need.
    std::vector<Place> needed;
    for (const Place& place : std::span(members_).subspan(already_bound_)) {
      std::erase(counted_, place.pod);
      if (rules_.WhyShort(counted_).empty() && (&place != &members_.back() || !needed.empty())) continue;
      counted_.push_back(place.pod);
      needed.push_back(place);
    }
    return needed;
  }

 private:
  // Candidates that could swap places take nodes in ascending order, so that no arrangement is tried twice.
  bool Interchangeable(const Pod& a, const Pod& b) const {
    const Relations& first = RelationsOf(a);
    const Relations& second = RelationsOf(b);
    return *a.demands == *b.demands && a.labels == b.labels && RoleOf(a) == RoleOf(b) &&
           GpuAskOf(state_, a) == GpuAskOf(state_, b) && first.host_ports == second.host_ports &&
           first.anti_affinity == second.anti_affinity && first.volume_claims == second.volume_claims;
  }

  // Decides for candidate `next` and those after it. The one before took `last_node`, or none if that is past the end.
  bool PlaceFrom(size_t next, size_t last_node) {
    if (std::ssize(members_) > already_bound_ && rules_.WhyShort(counted_).empty()) return true;
    const int64_t left = std::ssize(candidates_) - static_cast<int64_t>(next);
    if (left == 0 || std::ssize(counted_) + left < rules_.min_members()) return false;
    const Pod& pod = *candidates_[next];
    const size_t first = next > 0 && Interchangeable(pod, *candidates_[next - 1]) ? last_node : 0;
    for (size_t node = first; node < nodes_.size(); ++node) {
      const std::string& name = nodes_[node]->ref.name;
      if (!WhyNodeRefuses(state_, pod, name).empty()) continue;
      for (std::vector<std::string>& gpus : GpuChoices(pod, name)) {
        const Place place{&pod, name, std::move(gpus)};
        if (!rules_.WhyTooFar(place, members_).empty() || !WhyNoRoom(state_, place, occupants_).empty()) continue;
        Push(place);
        if (PlaceFrom(next + 1, node)) return true;
        Pop();
      }
    }
    return CanDoWithout(next) && PlaceFrom(next + 1, nodes_.size());
  }

  bool CanDoWithout(size_t candidate) const {
    std::vector<const Pod*> at_best = counted_;
    at_best.insert(at_best.end(), candidates_.begin() + static_cast<ptrdiff_t>(candidate) + 1, candidates_.end());
    return rules_.WhyShort(at_best).empty();
  }

  // GPUs of one size with as much left are interchangeable, so a choice only says how many come from each such pile.
  std::vector<std::vector<std::string>> GpuChoices(const Pod& pod, const std::string& node) const {
    const GpuAsk ask = GpuAskOn(state_, pod, node);
    if (!ask.known) return {};
    if (ask.route == GpuRoute::kDevicePlugin) return {{}};
    const std::vector<std::string> bad = BadGpusOn(state_, node);
    std::map<std::pair<bool, int>, std::vector<std::string>> piles;
    for (const NamedGpu& gpu : NamedGpusOn(state_, node, ask.route)) {
      const int taken = MilliTaken(occupants_, gpu.uuid);
      if (taken + ask.milli <= kWholeGpu && (gpu.large || !ask.large) && std::ranges::count(bad, gpu.uuid) == 0)
        piles[{gpu.large && size_matters_, taken}].push_back(gpu.uuid);
    }
    std::vector<std::vector<std::string>> choices = {{}};
    for (const auto& [kind, pile] : piles) {
      for (std::vector<std::string> choice : std::vector(choices)) {
        for (auto gpu = pile.begin(); gpu != pile.end() && std::ssize(choice) < ask.count; ++gpu) {
          choice.push_back(*gpu);
          choices.push_back(choice);
        }
      }
    }
    std::erase_if(choices, [&](const auto& choice) { return std::ssize(choice) < ask.count; });
    return choices;
  }

  void Push(const Place& place) {
    occupants_.push_back(place);
    members_.push_back(place);
    counted_.push_back(place.pod);
  }

  void Pop() {
    occupants_.pop_back();
    members_.pop_back();
    counted_.pop_back();
  }

  const ClusterState& state_;
  GangRules rules_;
  std::vector<const Node*> nodes_;
  std::vector<Place> occupants_;
  std::vector<const Pod*> candidates_;
  std::vector<Place> members_;  // Those that were bound, then those placed so far.
  int64_t already_bound_;
  std::vector<const Pod*> counted_;
  bool size_matters_ = false;
};

}  // namespace

std::optional<std::vector<Place>> FindPlaces(const ClusterState& state, std::vector<Place> occupants,
                                             GangQuestion question) {
  if (question.candidates.empty()) return std::nullopt;
  return ExhaustiveSearch(state, std::move(occupants), std::move(question)).Run();
}

}  // namespace muster::properties
