#include "engine/placement/group_search.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/base/shape.h"
#include "engine/base/work_meter.h"
#include "engine/nodes/node_table.h"
#include "engine/placement/domain_choice.h"
#include "engine/placement/node_fit.h"

namespace muster {
namespace {

bool WeighsOtherPods(const PodRequest& pod) {
  const Relations* relations = pod.allocation->pod->relations.get();
  if (!relations) return false;
  const auto weighed = [](const PodAffinityTerm& term) { return term.weight > 0; };
  return std::ranges::any_of(relations->affinity, weighed) || std::ranges::any_of(relations->anti_affinity, weighed) ||
         !relations->spread.empty();
}

std::pair<int64_t, size_t> Bulk(const GroupRequest& group) {
  const std::vector<PodRequest> pods = group.AllPods();
  int64_t gpu_milli = 0;
  for (const PodRequest& pod : pods) gpu_milli += pod.allocation->shape->gpu_milli;
  return {gpu_milli, pods.size()};
}

// The search for one group's place within one scope.
class GroupSearch {
 public:
  GroupSearch(Placer& placer, const GroupRequest& group, std::vector<NodeId>& own, Transaction& txn,
              PlacementProgress* progress = nullptr)
      : placer_(placer),
        work_(placer.ledger().work()),
        group_(group),
        own_(own),
        txn_(txn),
        progress_(progress),
        pods_(group.AllPods()),
        choice_(placer, group, pods_),
        weighs_others_(std::ranges::any_of(pods_, WeighsOtherPods)) {
    std::vector<std::pair<std::pair<int64_t, size_t>, const GroupRequest*>> by_bulk;
    by_bulk.reserve(group.children.size());
    for (const GroupRequest& child : group.children) by_bulk.emplace_back(Bulk(child), &child);
    std::ranges::stable_sort(by_bulk, std::greater(), [](const auto& item) { return item.first; });
    for (const auto& [bulk, child] : by_bulk) children_.push_back(child);
  }

  bool Run(Scope scope) {
    const Domains* required = placer_.topology().Required(group_.topology);
    const Domains* preferred = placer_.topology().Preferred(group_.topology);
    if (Tighten(preferred ? preferred : required, required, scope)) return true;
    if (preferred &&
        (InOneDomain(*preferred, required, required, scope, Need::kPreferred) || Tighten(required, required, scope)))
      return true;
    return required ? InAnyDomain(*required, scope, Need::kRequired, &GroupSearch::Anywhere) : Anywhere(scope);
  }

 private:
  using Need = DomainChoice::Need;

  // One machine, else one domain of the narrowest level that lies within a domain of `bound`.
  bool Tighten(const Domains* bound, const Domains* required, Scope scope) {
    if ((pods_.size() == 1 && group_.beside.empty()) || weighs_others_ || work_.exhausted()) return false;
    const auto on_machine = [&](NodeId node) { return Within({node}, required, scope); };
    if (group_.beside.empty() && std::ranges::any_of(choice_.Machines(bound, scope), on_machine)) return true;
    return std::ranges::any_of(placer_.topology().Levels(), [&](const Domains* level) {
      return InOneDomain(*level, bound, required, scope, Need::kLiked);
    });
  }

  bool InOneDomain(const Domains& level, const Domains* bound, const Domains* required, Scope scope, Need need) {
    if (work_.exhausted()) return false;
    size_t tries = 0;
    for (const DomainChoice::Candidate& candidate : choice_.Candidates(level, scope, need)) {
      const std::vector<NodeId> nodes = Intersection(level.nodes[candidate.domain], scope);
      if (bound && CommonDomain(*bound, nodes) == Domains::kNone) continue;
      if (Within(choice_.Narrowed(&nodes).value_or(nodes), required, scope)) return true;
      if (++tries == kMostOptionalTries || work_.exhausted()) break;
    }
    return false;
  }

  bool InAnyDomain(const Domains& level, Scope scope, Need need, bool (GroupSearch::*place)(Scope)) {
    for (const DomainChoice::Candidate& candidate : choice_.Candidates(level, scope, need)) {
      if (work_.exhausted()) break;
      const std::vector<NodeId> nodes = Intersection(level.nodes[candidate.domain], scope);
      if (Try([&] { return (this->*place)(&nodes); })) return true;
    }
    return false;
  }

  // The core on `nodes`, and the other pods near it.
  bool Within(const std::vector<NodeId>& nodes, const Domains* required, Scope scope) {
    if (!required) return FillNear(nodes, scope);
    const int domain = CommonDomain(*required, nodes);
    const int home = HomeDomain(*required, group_.beside);
    if (domain == Domains::kNone || (home != Domains::kNone && home != domain)) return false;
    const std::vector<NodeId> outer = Intersection(required->nodes[domain], scope);
    return FillNear(nodes, &outer);
  }

  // Pods that need no device and are better off elsewhere go to the nearest nodes that have no GPUs to strand.
  bool FillNear(const std::vector<NodeId>& nodes, Scope outer) {
    if (choice_.core_size() == pods_.size()) return Fill(&nodes, outer);
    const ShapeRef& helper = std::ranges::find_if(pods_, [](const PodRequest& pod) {
                               return !pod.allocation->shape->uses_devices;
                             })->allocation->shape;
    const int liked = placer_.rankings().Best(helper, 1).value_or(Score{}).dislike;
    for (const Domains* level : placer_.topology().Levels()) {
      if (CommonDomain(*level, nodes) == Domains::kNone) continue;
      const std::vector<NodeId> around = Intersection(Neighbours(*level, nodes), outer);
      const std::optional<Score> spare = placer_.rankings().Best(helper, 1, &around);
      if (spare && spare->dislike <= liked && Fill(&nodes, &around)) return true;
    }
    return Fill(&nodes, outer);
  }

  // A gang that already spans several domains keeps to those.
  bool AmongOwn(Scope scope) {
    if (group_.beside.empty() || weighs_others_) return false;
    return std::ranges::any_of(choice_.Levels(), [&](const Domains* level) {
      const std::vector<NodeId> near = Intersection(Neighbours(*level, group_.beside), scope);
      return choice_.LeastDislike(&near) <= choice_.LeastDislike(scope) && Fill(&near, scope);
    });
  }

  bool Anywhere(Scope scope) {
    if (AmongOwn(scope)) return true;
    const std::optional<std::vector<NodeId>> narrow =
        pods_.size() > 1 && !weighs_others_ ? choice_.Narrowed(scope) : std::nullopt;
    if ((narrow && Fill(&*narrow, scope)) || FillAll(scope) || FollowAffinity(scope)) return true;
    return Try(
        [&] { return children_.empty() ? placer_.picker().Search(group_.pods, scope, txn_) : Backtrack(scope); });
  }

  // The first member of a gang that must stay together by affinity picks the domain for all, so try each.
  bool FollowAffinity(Scope scope) {
    for (const PodRequest& pod : pods_) {
      if (!pod.allocation->pod->relations || pods_.size() == 1) continue;
      for (const PodAffinityTerm& term : pod.allocation->pod->relations->affinity) {
        if (term.weight == 0)
          return InAnyDomain(placer_.topology().Labelled(term.topology_key), scope, Need::kPreferred,
                             &GroupSearch::FillAll);
      }
    }
    return false;
  }

  // Tries come in the same order each time, so a search that resumes can pass over those that have failed.
  template <typename Attempt>
  bool Try(Attempt attempt) {
    if (work_.exhausted()) return false;
    if (!progress_ || trying_) return attempt();
    if (++tries_ <= progress_->failed_tries) return false;
    trying_ = true;
    const bool placed = attempt();
    trying_ = false;
    if (!work_.exhausted()) *progress_ = {.failed_tries = tries_};
    return placed;
  }

  bool FillAll(Scope scope) { return Fill(scope, scope); }

  bool Fill(Scope scope, Scope outer) {
    return Try([&] {
      const Transaction::Savepoint mark = txn_.mark();
      const size_t own = own_.size();
      size_t next = 0;
      while (next < children_.size() && PlaceChild(next, scope)) ++next;
      if (next == children_.size() &&
          placer_.picker().Greedy(group_.pods, {scope, outer, group_.followers}, own_, txn_).empty())
        return true;
      if (progress_ && work_.exhausted()) NoteProgress();
      txn_.RollBack(mark);
      own_.resize(own);
      return false;
    });
  }

  void NoteProgress() {
    progress_->nodes.clear();
    for (const PodRequest& pod : pods_)
      progress_->nodes.push_back(pod.allocation->charged ? std::optional(pod.allocation->node) : std::nullopt);
  }

  // The part of the scope that an exclusive child's siblings leave to it. Those before it must be placed.
  std::optional<std::vector<NodeId>> LeftFor(size_t index, Scope scope) {
    const GroupRequest& child = *children_[index];
    const Domains* level = child.exclusive ? placer_.topology().Required(child.topology) : nullptr;
    if (!level) return std::nullopt;
    std::vector<bool> taken(level->nodes.size());
    const auto take = [&](NodeId node) {
      if (const int domain = level->of_node[Index(node)]; domain != Domains::kNone) taken[domain] = true;
    };
    std::ranges::for_each(child.rivals, take);
    for (const GroupRequest* sibling : std::span(children_).first(index)) {
      if (sibling->exclusive) take(sibling->AllPods()[0].allocation->node);
    }
    std::vector<NodeId> nodes;
    ForEachNode(scope, level->of_node.size(), [&](NodeId node) {
      if (const int domain = level->of_node[Index(node)]; domain != Domains::kNone && !taken[domain])
        nodes.push_back(node);
    });
    return nodes;
  }

  bool PlaceChild(size_t index, Scope scope) {
    const std::optional<std::vector<NodeId>> left = LeftFor(index, scope);
    if (left) scope = &*left;
    const GroupRequest& child = *children_[index];
    if (child.AllPods().back().resumed) {
      GroupRequest again = child;
      again.ForEachPod([](PodRequest& pod) { pod.hint = pod.resumed; });
      const int64_t before = work_.spent();
      const bool placed = placer_.PlaceAtHints(again, txn_, scope);
      work_.Excuse(work_.spent() - before);
      if (placed) return true;
    }
    // A subgroup that has a topology stays near its own members, not near the whole gang.
    std::vector<NodeId> near = child.beside;
    return GroupSearch(placer_, child, child.topology.empty() ? own_ : near, txn_).Run(scope);
  }

  // For subgroups that the greedy order got wrong: every domain for each, then every node for each pod.
  bool Backtrack(Scope scope) {
    constexpr int64_t kMostWork = 80'000;
    const int64_t limit = work_.spent() + kMostWork;
    std::vector<PodRequest> loose = group_.pods;
    std::vector<const GroupRequest*> bound;
    for (const GroupRequest* child : children_) {
      if (HasRequiredTopology(*child)) {
        bound.push_back(child);
      } else {
        std::ranges::copy(child->AllPods(), std::back_inserter(loose));
      }
    }
    std::swap(children_, bound);
    const bool placed = BacktrackFrom(0, loose, scope, limit);
    std::swap(children_, bound);
    if (!placed && work_.spent() > limit) placer_.picker().NoteGaveUp();
    return placed;
  }

  bool HasRequiredTopology(const GroupRequest& group) {
    return placer_.topology().Required(group.topology) ||
           std::ranges::any_of(group.children,
                               [this](const GroupRequest& child) { return HasRequiredTopology(child); });
  }

  bool BacktrackFrom(size_t index, const std::vector<PodRequest>& loose, Scope scope, int64_t limit) {
    const Transaction::Savepoint mark = txn_.mark();
    if (index == children_.size()) {
      std::vector<NodeId> own;
      if (placer_.picker().Greedy(loose, {scope, scope}, own, txn_).empty()) return true;
      txn_.RollBack(mark);
      return placer_.picker().Search(loose, scope, txn_);
    }
    const GroupRequest& child = *children_[index];
    const std::optional<std::vector<NodeId>> left = LeftFor(index, scope);
    const Scope open = left ? &*left : scope;
    const auto place_in = [&](Scope nodes) {
      if (work_.spent() > limit || work_.exhausted()) return false;
      std::vector<NodeId> near = child.beside;
      if (GroupSearch(placer_, child, near, txn_).Run(nodes) && BacktrackFrom(index + 1, loose, scope, limit))
        return true;
      txn_.RollBack(mark);
      return false;
    };
    const Domains* level = placer_.topology().Required(child.topology);
    if (!level) return place_in(open);
    const auto candidates = DomainChoice(placer_, child, child.AllPods()).Candidates(*level, open, Need::kRequired);
    return std::ranges::any_of(candidates, [&](const DomainChoice::Candidate& candidate) {
      const std::vector<NodeId> nodes = Intersection(level->nodes[candidate.domain], open);
      // The best node for one subgroup may be the only one for the next, so in a small domain each gets a turn.
      const auto on_machine = [&](NodeId node) {
        const std::vector<NodeId> one = {node};
        return place_in(&one);
      };
      return place_in(&nodes) ||
             (nodes.size() > 1 && nodes.size() <= kMostOptionalTries && std::ranges::any_of(nodes, on_machine));
    });
  }

  Placer& placer_;
  WorkMeter& work_;
  const GroupRequest& group_;
  std::vector<NodeId>& own_;
  Transaction& txn_;
  PlacementProgress* progress_;  // Null below the root.
  std::vector<PodRequest> pods_;
  DomainChoice choice_;
  bool weighs_others_;
  std::vector<const GroupRequest*> children_;  // The largest first, as it has the fewest domains to choose from.
  int tries_ = 0;
  bool trying_ = false;
};

}  // namespace

bool SearchForGroup(Placer& placer, const GroupRequest& group, Transaction& txn, Scope scope,
                    PlacementProgress* progress) {
  std::vector<NodeId> own = group.beside;
  return GroupSearch(placer, group, own, txn, progress).Run(scope);
}

}  // namespace muster
