#include "engine/placement/node_picker.h"

#include <algorithm>
#include <array>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>

#include "engine/base/amounts.h"
#include "engine/base/shape.h"
#include "engine/constraints/gang_links.h"
#include "engine/ledger/capacity.h"
#include "engine/placement/ranking.h"

namespace muster {
namespace {

// Whether a pod with no use for GPUs would leave the node's free GPUs under half their share of CPU or memory.
bool StrandsGpus(const NodeState& node, const Shape& shape) {
  const auto total = static_cast<double>(node.GpuMilli(node.empty));
  if (shape.uses_devices || (total == 0 && !node.any_claimed_gpus)) return false;
  // Partitions and other vendors' DRA GPUs are not counted in the ledger, so all of those count as free.
  const double free_part = total == 0 ? 1 : static_cast<double>(node.GpuMilli(node.free)) / total;
  return std::ranges::any_of(std::array{kCpuId, kMemoryId}, [&](ResourceId resource) {
    const int64_t left = node.free.amounts[resource] - shape.Request(resource);
    return shape.Request(resource) > 0 &&
           static_cast<double>(left) < static_cast<double>(node.empty.amounts[resource]) * free_part / 2;
  });
}

// Pods that take the same amount of GPU can fill a node between them.
bool PackAlike(const Shape& a, const Shape& b) { return &a == &b || (a.gpu_milli > 0 && a.gpu_milli == b.gpu_milli); }

// For each pod, how many from it on pack alike.
std::vector<int> AlikeRemaining(const std::vector<PodRequest>& pods) {
  std::vector<int> alike(pods.size(), 1);
  for (size_t i = pods.size(); i > 1; --i) {
    if (PackAlike(*pods[i - 2].allocation->shape, *pods[i - 1].allocation->shape)) alike[i - 2] += alike[i - 1];
  }
  return alike;
}

bool WastesDevices(const Score& score) { return (score.dislike & 1) != 0; }

}  // namespace

// One pass over a gang's pods. What it learns about nodes for one pod serves the next, if that is like it, so that a
// large gang costs O(pods + nodes) and not their product.
class NodePicker::Pass {
 public:
  Pass(NodePicker& picker, const Area& area, std::vector<NodeId>& own, Transaction& txn)
      : picker_(picker), ledger_(picker.ledger_), area_(area), own_(own), known_(own.begin(), own.end()), txn_(txn) {}

  // `alike` counts it and the pods after it that pack alike.
  bool Place(const PodRequest& pod, int alike) {
    Allocation& allocation = *pod.allocation;
    if (!previous_ || !PackAlike(*previous_->shape, *allocation.shape)) near_ = own_;
    if (!previous_ || previous_->shape != allocation.shape) shortlist_.reset();
    previous_ = &allocation;

    const int64_t before = ledger_.work().spent();
    if (pod.resumed && InScope(allocation.shape->uses_devices ? area_.scope : area_.outer, *pod.resumed) &&
        picker_.PlaceAt(allocation, *pod.resumed, txn_)) {
      ledger_.work().Excuse(ledger_.work().spent() - before);
    } else {
      if (ledger_.work().exhausted()) return false;
      const Checks checks = picker_.constraints_.For(allocation, alike - 1 + area_.followers);
      any_checks_ |= !checks.empty();
      const std::optional<NodeId> node =
          Choose(allocation, checks, alike + (allocation.shape->uses_devices ? area_.followers : 0));
      if (!node) return false;
      picker_.Put(allocation, *node, checks, txn_, alike - 1 + area_.followers);
    }
    last_ = &allocation;
    if (known_.insert(allocation.node).second) near_.push_back(own_.emplace_back(allocation.node));
    return true;
  }

  bool any_checks() const { return any_checks_; }

 private:
  std::optional<NodeId> Choose(const Allocation& allocation, const Checks& checks, int pods) {
    if (!checks.problem().empty()) return std::nullopt;
    const Shape& shape = *allocation.shape;
    if (last_ && last_->shape == allocation.shape && shape.uses_devices && !checks.HasPreferences()) {
      const NodeState& state = ledger_.state(last_->node);
      if (!state.has_suspect_gpu && Room(state, state.free, shape) > 0 && checks.Allow(last_->node)) return last_->node;
    }
    std::optional<Score> best = BestInScope(allocation, checks, pods);
    if (area_.scope != area_.outer && !shape.uses_devices && (!best || WastesDevices(*best))) {
      int refusals = 0;
      const std::optional<Score> further = picker_.Best(allocation, checks, pods, area_.outer, refusals);
      if (further && (!best || further->dislike < best->dislike)) best = further;
    }
    if (!best) return std::nullopt;
    // A node of the gang's own wins unless the pod prefers another.
    const std::optional<Score> nearest = Nearest(allocation, checks, pods);
    return nearest && nearest->dislike >> 1 <= best->dislike >> 1 ? nearest->node : best->node;
  }

  // Own nodes that will not do are dropped, as they are unlikely to do for the next pod.
  std::optional<Score> Nearest(const Allocation& allocation, const Checks& checks, int pods) {
    std::optional<Score> nearest;
    std::erase_if(near_, [&](NodeId node) {
      if (!InScope(area_.outer, node) || StrandsGpus(ledger_.state(node), *allocation.shape)) return true;
      const NodeFit fit = picker_.rankings_.At(allocation.shape, node);
      if (fit.room == 0) return true;
      if (!checks.Allow(node)) return !NeedsCompany(*allocation.pod);
      Score score = fit.ScoreOf(node, pods);
      score.dislike -= 2 * checks.Preference(node);
      if (!nearest || score < *nearest) nearest = score;
      return false;
    });
    return nearest;
  }

  std::optional<Score> BestInScope(const Allocation& allocation, const Checks& checks, int pods) {
    constexpr int kFew = 16;
    if (shortlist_ && !checks.HasPreferences() && !NeedsCompany(*allocation.pod)) {
      if (const std::optional<Score> best = FromShortlist(allocation, checks, pods)) return best;
      // The nodes that it dropped may do for this pod.
      shortlist_.reset();
    }
    int refusals = 0;
    const std::optional<Score> best = picker_.Best(allocation, checks, pods, area_.scope, refusals);
    const bool was_dear = refusals > kFew || (area_.scope && std::ssize(*area_.scope) > kFew);
    if (best && was_dear && pods > 2 && std::exchange(dear_shape_, allocation.shape.get()) == allocation.shape.get() &&
        !shortlist_) {
      shortlist_.emplace();
      listed_for_ = 0;
      picker_.rankings_.ForEachFit(allocation.shape, area_.scope, [&](NodeId node, const NodeFit& fit) {
        shortlist_->emplace_back(Score{}, fit).first.node = node;
        return true;
      });
    }
    return best;
  }

  std::optional<Score> FromShortlist(const Allocation& allocation, const Checks& checks, int pods) {
    auto& list = *shortlist_;
    const auto worse = [](const auto& a, const auto& b) { return a.first > b.first; };
    if (std::exchange(listed_for_, std::min(pods, kRoomBits)) != std::min(pods, kRoomBits)) {
      ledger_.work().SpendScan(4 * list.size());
      for (auto& [score, fit] : list) score = fit.ScoreOf(score.node, pods);
      std::ranges::make_heap(list, worse);
    }
    while (!list.empty()) {
      const Score listed = list.front().first;
      const NodeFit fit = picker_.rankings_.At(allocation.shape, listed.node);
      const bool will_do = fit.room > 0 && checks.Allow(listed.node);
      if (will_do && fit.ScoreOf(listed.node, pods) <= listed) return listed;
      std::ranges::pop_heap(list, worse);
      list.pop_back();
      if (!will_do) continue;
      list.emplace_back(fit.ScoreOf(listed.node, pods), fit);
      std::ranges::push_heap(list, worse);
    }
    return std::nullopt;
  }

  NodePicker& picker_;
  Ledger& ledger_;
  const Area& area_;
  std::vector<NodeId>& own_;
  boost::unordered_flat_set<NodeId> known_;  // The same.
  Transaction& txn_;
  const Allocation* previous_ = nullptr;
  const Allocation* last_ = nullptr;  // That was placed.
  std::vector<NodeId> near_;          // Own nodes that may still have room.
  // A heap of the scope's nodes, for a run of pods of one shape for which asking the rankings each time is dear.
  std::optional<std::vector<std::pair<Score, NodeFit>>> shortlist_;
  const Shape* dear_shape_ = nullptr;
  int listed_for_ = 0;  // The number of pods to place that its scores are for.
  bool any_checks_ = false;
};

void NodePicker::Put(Allocation& allocation, NodeId node, const Checks& checks, Transaction& txn,
                     std::optional<int> followers) {
  ledger_.work().Spend(4);
  const bool links = allocation.shape->direct_gpus().count > 0 && LinksWithGang(allocation);
  const GangGpus gang = links ? GangGpusOf(ledger_, allocation, node, followers) : GangGpus{};
  allocation.node = node;
  allocation.grants = {.gpus = packing_.ChooseGpus(node, *allocation.shape, gang)};
  checks.Grant(node, allocation.grants);
  txn.Charge(allocation);
}

bool NodePicker::PlaceAt(Allocation& allocation, NodeId node, Transaction& txn) {
  if (rankings_.At(allocation.shape, node).room == 0) return false;
  const Checks checks = constraints_.For(allocation);
  if (!checks.Allow(node)) return false;
  Put(allocation, node, checks, txn);
  return true;
}

bool NodePicker::PlaceAlone(Allocation& allocation, int followers, Scope scope, Transaction& txn) {
  const Checks checks = constraints_.For(allocation, followers);
  if (!checks.problem().empty()) return false;
  int refusals = 0;
  const std::optional<Score> best =
      Best(allocation, checks, 1 + (allocation.shape->uses_devices ? followers : 0), scope, refusals);
  if (best) Put(allocation, best->node, checks, txn, followers);
  return best.has_value();
}

std::optional<Score> NodePicker::Best(const Allocation& allocation, const Checks& checks, int pods_to_place,
                                      Scope scope, int& refusals) {
  if (checks.empty()) return rankings_.Best(allocation.shape, pods_to_place, scope);
  const Ranking::Accept allows = [&](NodeId node) {
    ledger_.work().Spend(2);
    const bool allowed = checks.Allow(node);
    refusals += allowed ? 0 : 1;
    return allowed;
  };
  const bool weighs = checks.HasPreferences();
  if (!scope && !weighs) {
    const std::optional<Score> first = rankings_.Best(allocation.shape, pods_to_place);
    return !first || allows(first->node) ? first : rankings_.RankingOf(allocation.shape).Best(pods_to_place, &allows);
  }
  std::optional<Score> best;
  rankings_.ForEachFit(allocation.shape, scope, [&](NodeId node, const NodeFit& fit) {
    Score score = fit.ScoreOf(node, pods_to_place);
    if (weighs) {
      ledger_.work().Spend(1);
      score.dislike -= 2 * checks.Preference(node);
    }
    if ((!best || score < *best) && allows(node)) best = score;
    return true;
  });
  return best;
}

std::vector<PodRequest> NodePicker::Greedy(std::vector<PodRequest> pods, const Area& area, std::vector<NodeId>& own,
                                           Transaction& txn) {
  SortHardestFirst(pods);
  return InOrder(std::move(pods), area, own, txn);
}

std::vector<PodRequest> NodePicker::InOrder(std::vector<PodRequest> pods, const Area& area, std::vector<NodeId>& own,
                                            Transaction& txn) {
  // A pod may need another of its gang to be there first, so those left over go round again while any is placed.
  while (true) {
    const std::vector<int> alike = AlikeRemaining(pods);
    std::vector<PodRequest> left;
    Pass pass(*this, area, own, txn);
    for (size_t i = 0; i < pods.size(); ++i) {
      // Others' anti-affinity and the pod's own affinity go by its labels.
      const Allocation& allocation = *pods[i].allocation;
      const bool hopeless =
          i > 0 && !left.empty() && left.back().allocation == pods[i - 1].allocation &&
          AskAlike(*left.back().allocation, allocation) &&
          (!pass.any_checks() || left.size() > 8 || left.back().allocation->pod->labels == allocation.pod->labels);
      if (hopeless || !pass.Place(pods[i], alike[i])) left.push_back(pods[i]);
    }
    const auto needs_company = [](const PodRequest& pod) { return NeedsCompany(*pod.allocation->pod); };
    if (left.size() == pods.size() || std::ranges::none_of(left, needs_company)) return left;
    pods = std::move(left);
  }
}

// Whoever was left over goes first the next time, with its likes: size is a poor guide to who is hardest to place.
bool NodePicker::InOtherOrders(std::vector<PodRequest> pods, Scope scope, Transaction& txn) {
  constexpr int kMostOrders = 6;
  const Transaction::Savepoint mark = txn.mark();
  for (int order = 0; order < kMostOrders && !ledger_.work().exhausted(); ++order) {
    std::vector<NodeId> own;
    const std::vector<PodRequest> left = InOrder(pods, {scope, scope}, own, txn);
    if (left.empty()) return true;
    txn.RollBack(mark);
    const auto like_first_left = [&](const PodRequest& pod) { return AskAlike(*pod.allocation, *left[0].allocation); };
    if (std::ranges::is_partitioned(pods, like_first_left)) break;
    std::ranges::stable_partition(pods, like_first_left);
  }
  return false;
}

}  // namespace muster
