#include "engine/placement/domain_choice.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "engine/base/amounts.h"
#include "engine/placement/node_fit.h"
#include "engine/placement/rankings.h"

namespace muster {
namespace {

// A guide only: it does not look at namespaces, nor at whether the other pod has the same port.
bool KeepApart(const Pod& a, const Pod& b) {
  const auto repels = [&](const PodAffinityTerm& term) {
    return term.weight == 0 && term.selector && term.selector->Matches(b.labels);
  };
  return a.relations &&
         ((!a.relations->host_ports.empty() && b.relations && a.relations->host_ports == b.relations->host_ports) ||
          std::ranges::any_of(a.relations->anti_affinity, repels));
}

}  // namespace

DomainChoice::DomainChoice(Placer& placer, const GroupRequest& group, const std::vector<PodRequest>& pods)
    : placer_(placer), group_(group) {
  std::vector<PodRequest> core;
  std::ranges::copy_if(pods, std::back_inserter(core),
                       [](const PodRequest& pod) { return pod.allocation->shape->uses_devices; });
  if (core.empty()) core = pods;
  core_size_ = core.size();
  shapes_ = CountShapes(core);
  if (core.size() > 1 && KeepApart(*core.front().allocation->pod, *core.back().allocation->pod)) most_per_node_ = 1;
}

int DomainChoice::LeastDislike(Scope scope) {
  return placer_.rankings().Best(shapes_[0].shape, 1, scope).value_or(Score{.dislike = INT_MAX}).dislike;
}

std::vector<NodeId> DomainChoice::Machines(const Domains* bound, Scope scope) {
  Rankings& rankings = placer_.rankings();
  const auto& [shape, pods] = shapes_[0];
  const int wanted = pods + group_.followers;
  if (most_per_node_ < static_cast<int>(core_size_)) return {};
  if (!scope && !bound && shapes_.size() == 1) {
    const std::optional<Score> best = rankings.Best(shape, wanted);
    return best && rankings.At(shape, best->node).room >= pods ? std::vector{best->node} : std::vector<NodeId>();
  }
  std::vector<std::pair<ResourceId, double>> sums;
  for (const muster::Need& need : shape->requests) {
    double& sum = sums.emplace_back(need.resource, 0).second;
    for (const ShapeCount& item : shapes_) sum += static_cast<double>(item.shape->Request(need.resource)) * item.count;
  }
  const int liked = LeastDislike(scope);
  std::vector<Score> machines;
  rankings.ForEachFit(shape, scope, [&, count = pods](NodeId node, const NodeFit& fit) {
    if (fit.room < count || fit.dislike > liked || (bound && bound->of_node[Index(node)] == Domains::kNone))
      return true;
    const Amounts& free = placer_.ledger().state(node).free.amounts;
    if (std::ranges::all_of(sums, [&](const auto& sum) { return sum.second <= static_cast<double>(free[sum.first]); }))
      machines.push_back(fit.ScoreOf(node, wanted));
    return true;
  });
  const auto end = machines.begin() + static_cast<ptrdiff_t>(std::min(machines.size(), kMostOptionalTries));
  std::ranges::partial_sort(machines, end);
  std::vector<NodeId> nodes;
  std::transform(machines.begin(), end, std::back_inserter(nodes), [](const Score& score) { return score.node; });
  return nodes;
}

// The last item is for nodes in no domain.
std::vector<int64_t> DomainChoice::RoomByDomain(const Domains& level, const ShapeRef& shape, Scope scope,
                                                int most_dislike) {
  std::vector<int64_t> rooms(level.nodes.size() + 1);
  // Only what is counted as liked is a guide. The rest rules domains out, and so must not be too low.
  const int most = most_dislike == INT_MAX ? INT_MAX : most_per_node_;
  placer_.rankings().ForEachFit(shape, scope, [&](NodeId node, const NodeFit& fit) {
    const int domain = level.of_node[Index(node)];
    if (fit.dislike <= most_dislike)
      (domain == Domains::kNone ? rooms.back() : rooms[domain]) += std::min(fit.room, most);
    return true;
  });
  return rooms;
}

std::vector<DomainChoice::Candidate> DomainChoice::Candidates(const Domains& level, Scope scope, Need need) {
  const int home = need == Need::kRequired ? HomeDomain(level, group_.beside) : CommonDomain(level, group_.beside);
  if (home == Domains::kNone && need != Need::kRequired && !group_.beside.empty()) return {};
  const std::vector<int64_t> liked = RoomByDomain(level, shapes_[0].shape, scope, LeastDislike(scope));
  const int64_t least =
      need == Need::kLiked ? std::max<int64_t>(shapes_[0].count, PacksAsOne() ? CoreInLargestPods() : 0) : 0;
  std::vector<Candidate> candidates;
  for (int i = 0; i < std::ssize(level.nodes); ++i) {
    if ((home == Domains::kNone || home == i) && liked[i] >= least) candidates.push_back({i, liked[i]});
  }
  for (size_t i = need == Need::kLiked ? 1 : 0; i < std::min(shapes_.size(), kMostShapesWeighed) && !candidates.empty();
       ++i) {
    const std::vector<int64_t> rooms = RoomByDomain(level, shapes_[i].shape, scope, INT_MAX);
    std::erase_if(candidates, [&](const Candidate& candidate) { return rooms[candidate.domain] < shapes_[i].count; });
  }
  const int64_t wanted = shapes_[0].count + group_.followers;
  std::ranges::stable_sort(candidates, {},
                           [&](const Candidate& c) { return c.room >= wanted ? c.room : INT64_MAX - c.room; });
  return candidates;
}

std::vector<const Domains*> DomainChoice::Levels() {
  std::vector<const Domains*> levels = placer_.topology().Levels();
  const Domains* preferred = placer_.topology().Preferred(group_.topology);
  if (preferred && std::ranges::count(levels, preferred) == 0) levels.push_back(preferred);
  return levels;
}

std::optional<std::vector<NodeId>> DomainChoice::Narrowed(Scope scope) {
  std::optional<std::vector<NodeId>> narrow;
  std::vector<const Domains*> levels = Levels();
  if (levels.empty() || !group_.beside.empty()) return narrow;
  const int liked = LeastDislike(scope);
  std::ranges::reverse(levels);
  for (const Domains* level : levels) {
    const std::vector<int64_t> rooms = RoomByDomain(*level, shapes_[0].shape, scope, liked);
    std::multimap<int64_t, size_t> by_room;
    for (size_t i = 0; i < rooms.size(); ++i) {
      if (rooms[i] > 0) by_room.emplace(rooms[i], i);
    }
    std::vector<bool> chosen(rooms.size());
    int64_t missing = CoreInLargestPods();
    while (missing > 0 && !by_room.empty()) {
      const auto next = by_room.lower_bound(std::min(missing, by_room.rbegin()->first));
      chosen[next->second] = true;
      missing -= next->first;
      by_room.erase(next);
    }
    if (by_room.empty()) continue;
    std::vector<NodeId> nodes;
    ForEachNode(scope, level->of_node.size(), [&](NodeId node) {
      const int domain = level->of_node[Index(node)];
      if (domain == Domains::kNone ? chosen.back() : chosen[domain]) nodes.push_back(node);
    });
    scope = &narrow.emplace(std::move(nodes));
  }
  return narrow;
}

int64_t DomainChoice::CoreInLargestPods() const {
  const int64_t each = shapes_[0].shape->gpu_milli;
  if (each == 0 || most_per_node_ == 1) return static_cast<int64_t>(core_size_);
  int64_t milli = 0;
  for (const auto& [shape, count] : shapes_) milli += shape->gpu_milli * count;
  return (milli + each - 1) / each;
}

}  // namespace muster
