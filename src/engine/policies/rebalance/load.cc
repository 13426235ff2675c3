// Moves pods from nodes whose real use is above a target to nodes below a threshold, and steers new pods likewise.

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/node_check.h"
#include "engine/base/obstacle.h"
#include "engine/gangs/member.h"
#include "engine/ledger/allocation.h"
#include "engine/nodes/domains.h"
#include "engine/policies/rebalance/load_book.h"
#include "engine/policies/rebalance/strategy.h"
#include "engine/policies/shared/move.h"
#include "model/demands.h"
#include "model/gpu.h"
#include "model/load.h"
#include "model/pod.h"
#include "model/rescheduling.h"
#include "model/resources.h"
#include "model/time.h"

namespace muster {
namespace {

// A resource that has a target.
struct LoadGoal {
  size_t resource = 0;
  int64_t target = 0;
  int64_t threshold = 0;
};

std::vector<LoadGoal> GoalsOf(const Rescheduling::Load& load) {
  std::vector<LoadGoal> goals;
  for (size_t resource = 0; resource < kLoadResources.size(); ++resource) {
    if (const std::optional<int64_t> target = load.target.Find(kLoadResources[resource]))
      goals.push_back({resource, *target, load.threshold.Get(kLoadResources[resource])});
  }
  return goals;
}

class LoadCheck final : public NodeCheck {
 public:
  LoadCheck(const LoadBook& book, std::vector<LoadGoal> goals, const Pod& pod, const Accelerators& accelerators)
      : book_(book), goals_(std::move(goals)) {
    const Demands& demands = *pod.demands;
    const int64_t gpu_milli = accelerators.CountIn(demands.requests) * kWholeGpu +
                              int64_t{demands.direct_gpus.count} * demands.direct_gpus.milli;
    for (size_t i = 0; i < adds_.size(); ++i) adds_[i] = LoadBook::Guess(demands.requests, gpu_milli, i);
  }

  Obstacle Refusal(NodeId /*node*/) const override { return {}; }

  bool HasPreferences() const override { return true; }

  // In bands, so that packing still chooses among nodes with room to spare: below every threshold, then between or
  // unknown, then by how far the pod would take the node above a target.
  int Preference(NodeId node) const override {
    constexpr int64_t kWeightOfOverload = 50;
    int64_t penalty = 0;
    for (const LoadGoal& goal : goals_) {
      const int64_t capacity = book_.CapacityOf(node, goal.resource);
      if (adds_[goal.resource] == 0 || capacity <= 0) continue;
      const std::optional<int64_t> use = book_.AtMost(node, goal.resource);
      const int64_t excess = use ? (*use + adds_[goal.resource]) * 100 - capacity * goal.target : 0;
      if (excess > 0) penalty = std::max(penalty, kWeightOfOverload + std::min<int64_t>(excess / capacity, 1000));
      if (!use || *use * 100 >= capacity * goal.threshold) penalty = std::max<int64_t>(penalty, 1);
    }
    return -static_cast<int>(penalty);
  }

 private:
  const LoadBook& book_;
  const std::vector<LoadGoal> goals_;
  RealUse adds_{};
};

class LoadStrategy final : public Strategy {
 public:
  using Strategy::Strategy;

  void Read(const LoadReading& reading, bool present) override {
    if (present && settings().load) book_.Set(reading);
    if (!present) book_.Forget(reading.ref);
  }

  std::unique_ptr<NodeCheck> Check(const Pod& pod) override {
    if (!settings().load || settings().load->dry_run || book_.empty()) return nullptr;
    return std::make_unique<LoadCheck>(book_, GoalsOf(*settings().load), pod, cluster_.settings.accelerators);
  }

  Time Look() override {
    book_.Refresh();
    goals_ = GoalsOf(*settings().load);
    headroom_.clear();
    std::vector<Overload> overloads;
    ForEachNode(nullptr, cluster_.ledger.nodes().size(), [&](NodeId node) {
      if (const Overload overload = OverloadOf(node); overload.percent > 0) overloads.push_back(overload);
      if (const std::optional<RealUse> headroom = HeadroomOf(node)) headroom_.emplace(node, *headroom);
    });
    std::ranges::stable_sort(overloads, std::greater{}, &Overload::percent);
    // The most overloaded are relieved first, so a look that runs out of work leaves the least pressing for the next.
    for (const Overload& overload : overloads) {
      if (!cluster_.work.exhausted()) Relieve(overload);
    }
    return kNever;
  }

 private:
  struct Overload {
    NodeId node{};
    RealUse excess{};  // Over the targets.
    // The fullest resource of those in excess.
    LoadGoal worst;
    int64_t percent = 0;
  };

  Overload OverloadOf(NodeId node) const {
    Overload overload{.node = node};
    for (const LoadGoal& goal : goals_) {
      const int64_t capacity = book_.CapacityOf(node, goal.resource);
      const std::optional<int64_t> use = book_.AtLeast(node, goal.resource);
      if (!use || capacity <= 0) continue;
      overload.excess[goal.resource] = *use - capacity * goal.target / 100;
      if (overload.excess[goal.resource] <= 0 || *use * 100 / capacity <= overload.percent) continue;
      overload.worst = goal;
      overload.percent = *use * 100 / capacity;
    }
    return overload;
  }

  // What is left below the targets, for a node that is known to be below every threshold.
  std::optional<RealUse> HeadroomOf(NodeId node) const {
    RealUse headroom{};
    for (const LoadGoal& goal : goals_) {
      const int64_t capacity = book_.CapacityOf(node, goal.resource);
      if (capacity <= 0) continue;
      const std::optional<int64_t> use = book_.AtMost(node, goal.resource);
      if (!use || *use * 100 >= capacity * goal.threshold) return std::nullopt;
      headroom[goal.resource] = capacity * goal.target / 100 - *use;
    }
    return headroom;
  }

  // The lowest priority first, then by the settings' order, then the heaviest, so that the fewest pods move.
  void Relieve(Overload overload) {
    std::vector<std::pair<Member*, RealUse>> candidates;
    for (const Allocation* allocation : cluster_.ledger.state(overload.node).allocations) {
      if (!MemberOf(*allocation) || !IsMovable(*MemberOf(*allocation)) ||
          !IsAmong(settings().load->victims, *MemberOf(*allocation)))
        continue;
      if (const std::optional<RealUse> use = book_.Measured(*MemberOf(*allocation)))
        candidates.emplace_back(MemberOf(*allocation), *use);
    }
    std::ranges::sort(candidates, {}, [&](const auto& item) {
      return std::tuple(item.first->gang->rank.priority, PlaceInOrder(cluster_, settings().load->victims, *item.first),
                        -item.second[overload.worst.resource], item.first->serial);
    });
    for (const auto& [member, use] : candidates) {
      bool helps = false;
      for (size_t i = 0; i < use.size(); ++i) helps |= overload.excess[i] > 0 && use[i] > 0;
      // It may have gone with its gang already.
      if (!helps || (member->bound() && !TryMove(*member, use, overload))) continue;
      for (size_t i = 0; i < use.size(); ++i) overload.excess[i] -= use[i];
    }
  }

  bool TryMove(Member& member, const RealUse& use, const Overload& overload) {
    const bool dry_run = settings().load->dry_run;
    Move move{.pods = WithThoseThatMustGoToo({&member}),
              .reason = "NodeOverloaded",
              .message = fmt::format("Node {} uses {}% of its {}, and the target is {}%",
                                     cluster_.ledger.nodes().name(overload.node), overload.percent,
                                     kLoadResources[overload.worst.resource], overload.worst.target),
              .dry_run = dry_run};
    const auto may_take = [this](const Member* pod) { return IsAmong(settings().load->victims, *pod); };
    if (!std::ranges::all_of(move.pods, may_take) || !mover_.Permits(move)) return false;
    std::vector<NodeId> roomy;
    for (const auto& item : headroom_) {
      const auto fits = [&](const LoadGoal& goal) { return use[goal.resource] <= item.second[goal.resource]; };
      if (std::ranges::all_of(goals_, fits)) roomy.push_back(item.first);
    }
    if (roomy.empty()) return false;
    // The rest of a gang may come back to where it is.
    std::multiset<NodeId> vacated;
    for (const Member* pod : move.pods) {
      if (OverloadOf(pod->allocation.node).percent == 0) roomy.push_back(*vacated.insert(pod->allocation.node));
    }
    SortUnique(roomy);
    if (mover_.FindPlaces(move, &roomy) || move.places.size() < move.pods.size()) return false;

    std::map<NodeId, RealUse> left;
    std::vector<std::tuple<NodeId, ObjectRef, RealUse>> arrivals;
    for (const Member* pod : move.pods) {
      const NodeId node = move.places.at(pod).allocation.node;
      if (const auto own = vacated.find(node); own != vacated.end()) {
        vacated.erase(own);
        continue;
      }
      if (!headroom_.contains(node)) return false;
      const RealUse adds = book_.Measured(*pod).value_or(use);
      RealUse& room = left.try_emplace(node, headroom_.at(node)).first->second;
      for (const LoadGoal& goal : goals_) {
        room[goal.resource] -= adds[goal.resource];
        if (room[goal.resource] < 0) return false;
      }
      arrivals.emplace_back(node, pod->pod.ref, adds);
    }
    if (!mover_.Propose(std::move(move))) return false;
    for (const auto& [node, room] : left) headroom_[node] = room;
    for (const auto& [node, pod, adds] : dry_run ? decltype(arrivals)() : arrivals) book_.Expect(node, pod, adds);
    return true;
  }

  LoadBook book_{cluster_};
  // During a look.
  std::vector<LoadGoal> goals_;
  std::map<NodeId, RealUse> headroom_;
};

}  // namespace

std::unique_ptr<Strategy> MakeLoadStrategy(const Strategy::Context& context) {
  return std::make_unique<LoadStrategy>(context);
}

}  // namespace muster
