#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "engine/base/amounts.h"
#include "engine/base/ids.h"
#include "engine/base/work_meter.h"
#include "engine/constraints/constraints.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/ledger.h"
#include "engine/ledger/transaction.h"
#include "engine/nodes/domains.h"
#include "engine/placement/group_request.h"
#include "engine/placement/node_fit.h"
#include "engine/placement/node_picker.h"
#include "engine/placement/rankings.h"
#include "model/demands.h"

namespace muster {
namespace {

// Either can take the other's place in any arrangement.
bool AreTwins(const Allocation& a, const Allocation& b) {
  const Relations* relations = a.pod->relations.get();
  const bool goes_by_labels = relations && (NeedsCompany(*a.pod) || !relations->anti_affinity.empty());
  return AskAlike(a, b) && (!goes_by_labels || a.pod->labels == b.pod->labels);
}

// Equal pods that at most keep each other out of a node or a domain fit in any order, if they fit at all.
bool GreedyIsExact(const std::vector<PodRequest>& pods) {
  const Allocation& first = *pods[0].allocation;
  const Relations* relations = first.pod->relations.get();
  const bool simple = !relations || (!NeedsCompany(*first.pod) && relations->anti_affinity.size() <= 1 &&
                                     relations->volume_claims.empty() && first.shared_claims.empty());
  return simple && std::ranges::all_of(pods, [&](const PodRequest& pod) { return AskAlike(*pod.allocation, first); });
}

// Whether the scope's free capacity, taken together, covers the pods.
bool SumsFit(const Ledger& ledger, const std::vector<PodRequest>& pods, Scope scope) {
  Amounts missing;
  for (const PodRequest& pod : pods) {
    for (const Need& need : pod.allocation->shape->requests) missing.Add(need.resource, need.amount);
  }
  for (size_t i = 0; i < missing.size(); ++i) {
    int64_t amount = missing[static_cast<ResourceId>(i)];
    ForEachNode(scope, ledger.nodes().size(), [&](NodeId node) {
      if (amount > 0) amount -= std::max<int64_t>(ledger.state(node).free.amounts[static_cast<ResourceId>(i)], 0);
    });
    if (amount > 0) return false;
  }
  return true;
}

}  // namespace

// NodePicker::Search: bin packing for the gangs that a greedy order gets wrong.
class NodePicker::Backtracker {
 public:
  static constexpr size_t kMostPods = 256;
  static constexpr int64_t kMostWork = 80'000;

  Backtracker(NodePicker& picker, std::vector<PodRequest> pods, Scope scope, Transaction& txn)
      : picker_(picker),
        work_(picker.ledger_.work()),
        pods_(std::move(pods)),
        txn_(txn),
        work_limit_(work_.spent() + kMostWork) {
    std::map<NodeId, size_t> suits;
    for (const ShapeCount& item : CountShapes(pods_)) {
      picker_.rankings_.ForEachFit(item.shape, scope, [&](NodeId node, const NodeFit& /*fit*/) {
        work_.Spend(1);
        boost::hash_combine(suits[node], item.shape->serial);
        return !OutOfWork();
      });
    }
    for (const auto& [node, shapes] : suits) nodes_.push_back(node);
    suits_.insert(suits.begin(), suits.end());
    equal_nodes_ = std::ranges::all_of(pods_, [&](const PodRequest& pod) {
      return Rankings::GoesByDigest(*pod.allocation->shape) && picker_.constraints_.For(*pod.allocation).empty();
    });
  }

  bool Run() {
    if (PlaceFrom(0)) return true;
    // If only the turn's work has run out, the search is made again after the pause.
    picker_.gave_up_ |= work_.spent() > work_limit_;
    return false;
  }

 private:
  bool OutOfWork() const { return work_.spent() > work_limit_ || work_.exhausted(); }

  // Best first. Of nodes in the same state only one is offered, when nothing else can tell them apart.
  std::vector<Score> Options(const Allocation& allocation) {
    const Checks checks = picker_.constraints_.For(allocation);
    const std::span<const size_t> digests = picker_.rankings_.Digests();
    std::vector<Score> options;
    boost::unordered_flat_set<size_t> states;
    work_.Spend(10);
    work_.SpendScan(4 * nodes_.size());
    picker_.rankings_.ForEachFit(allocation.shape, &nodes_, [&](NodeId node, const NodeFit& fit) {
      const auto failed = [&](const auto& dead_end) {
        return dead_end.second == node && AreTwins(*dead_end.first, allocation);
      };
      if (std::ranges::any_of(dead_ends_, failed) || !checks.Allow(node)) return true;
      if (!equal_nodes_ || states.insert(digests[Index(node)] ^ suits_[node]).second)
        options.push_back(fit.ScoreOf(node, 1));
      return true;
    });
    std::ranges::sort(options);
    return options;
  }

  bool PlaceFrom(size_t next) {
    if (next == pods_.size()) return true;
    std::vector<Score> options = Options(*pods_[next].allocation);
    // Under affinity, a pod with no node now may get one once a later pod is placed.
    const bool may_wait = NeedsCompany(*pods_[next].allocation->pod);
    for (size_t other = next + 1; options.empty() && may_wait && other < pods_.size(); ++other) {
      options = Options(*pods_[other].allocation);
      if (!options.empty()) std::swap(pods_[next], pods_[other]);
    }
    Allocation& allocation = *pods_[next].allocation;
    const Transaction::Savepoint mark = txn_.mark();
    const size_t dead_ends = dead_ends_.size();
    for (const Score& option : options) {
      if (OutOfWork()) break;
      picker_.Put(allocation, option.node, picker_.constraints_.For(allocation), txn_);
      if (PlaceFrom(next + 1)) return true;
      txn_.RollBack(mark);
      if (!NeedsCompany(*allocation.pod)) dead_ends_.emplace_back(&allocation, option.node);
    }
    dead_ends_.resize(dead_ends);
    return false;
  }

  NodePicker& picker_;
  WorkMeter& work_;
  std::vector<PodRequest> pods_;
  Transaction& txn_;
  int64_t work_limit_;
  std::vector<NodeId> nodes_;                        // That have room for some pod.
  boost::unordered_flat_map<NodeId, size_t> suits_;  // A digest of the shapes that each had room for.
  bool equal_nodes_ = false;
  std::vector<std::pair<const Allocation*, NodeId>> dead_ends_;  // The pod's twins would fail on that node too.
};

bool NodePicker::Search(std::vector<PodRequest> pods, Scope scope, Transaction& txn) {
  if (pods.size() < 2 || GreedyIsExact(pods) || !SumsFit(ledger_, pods, scope)) return false;
  const auto nowhere = [&](const PodRequest& pod) { return !constraints_.For(*pod.allocation).problem().empty(); };
  if (std::ranges::any_of(pods, nowhere)) return false;
  SortHardestFirst(pods);
  if (InOtherOrders(pods, scope, txn)) return true;
  if (pods.size() <= Backtracker::kMostPods) return Backtracker(*this, std::move(pods), scope, txn).Run();
  gave_up_ = true;
  return false;
}

}  // namespace muster
