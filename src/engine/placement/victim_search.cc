#include "engine/placement/victim_search.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <functional>
#include <utility>

#include "engine/base/obstacle.h"
#include "engine/base/shape.h"
#include "engine/base/work_meter.h"
#include "engine/constraints/constraints.h"
#include "engine/ledger/allocation.h"
#include "engine/placement/node_fit.h"

namespace muster {

bool VictimSearch::Solve(const GroupRequest& group, VictimProgress* progress) {
  VictimProgress unkept;
  progress_ = progress ? progress : &unkept;
  if (!memo_ && progress_->position > 0) memo_ = &progress_->memo;
  const std::vector<PodRequest> pods = group.AllPods();
  shapes_ = CountShapes(pods);
  plain_ = shapes_.size() == 1 && group.children.empty() && !placer_.Constrained(pods);
  if (!std::ranges::all_of(shapes_, [&](const ShapeCount& item) { return placer_.rankings().Prepare(item.shape); }))
    return false;

  GroupRequest within = group.WithoutHints();
  Scope scope = group.allowed.get();
  const auto scopes = placer_.RequiredScopes(group, scope);
  if (scopes) {
    within.topology.required_level.clear();
    within.topology.required_tier.reset();
    const std::optional<size_t> cheapest = scopes->size() == 1 ? 0 : CheapestScope(within, *scopes);
    reach_.reset();
    if (!cheapest) return false;
    scope = &(*scopes)[*cheapest];
  }
  if (!Clear(within, scope)) {
    if (scope) reach_.reset();
    return false;
  }
  // The victims were chosen pod by pod. A fresh search may find the gang a closer place in the same room.
  const WorkMeter::Limit brief(ledger_.work(), 20'000);
  if (placer_.Place(within, placed_, scope) || PlaceWhereFound(within, scope, placed_)) return true;
  const WorkMeter::Limit unlimited(ledger_.work(), INT32_MAX);
  return placer_.Place(within, placed_, scope);
}

std::optional<size_t> VictimSearch::CheapestScope(const GroupRequest& group,
                                                  const std::vector<std::vector<NodeId>>& scopes) {
  auto& best = progress_->best_scope;
  for (size_t& next = progress_->next_scope; next < scopes.size(); ++next) {
    const bool cleared = Clear(group, &scopes[next]);
    Price price;
    for (const Victim* victim : pool_.Chosen())
      price = {std::max(price.rank, victim->price.rank), price.loss + victim->price.loss};
    pool_.ReturnAll();
    if (!cleared && ledger_.work().exhausted()) return std::nullopt;
    progress_->taken.clear();
    progress_->most_taken = 0;
    ++progress_->position;
    if (cleared && (!best || price < best->first)) best = {price, next};
    if (best && best->first == Price{}) next = scopes.size();
  }
  return best && best->second < scopes.size() ? std::optional(best->second) : std::nullopt;
}

bool VictimSearch::Clear(const GroupRequest& group, Scope scope) {
  WorkMeter& work = ledger_.work();
  if (work.exhausted()) return false;
  TakeAgain();
  found_.clear();
  reach_.reset();
  // Pod by pod says nothing of the subgroups' topologies.
  const bool by_offers = MakeRoomPodByPod(group, scope) && (group.children.empty() || Fits(group, scope));
  if (!by_offers && work.exhausted()) {
    progress_->taken.clear();
    for (const Victim* victim : pool_.Chosen())
      progress_->taken.emplace_back(victim->allocations[0]->node, victim->key);
    for (; progress_->most_taken < progress_->taken.size(); ++progress_->most_taken) ++progress_->position;
    return false;
  }
  if (!by_offers && (reach_ || !ReachesAll(scope) || !TakeUntilFits(group, scope))) return false;
  if (!MeetTerms()) return false;
  // Each offer was the least that would do on its node, so that set is good enough if there is no time for better.
  return Reprieve(group, scope) || by_offers;
}

void VictimSearch::TakeAgain() {
  const int64_t before = ledger_.work().spent();
  for (const auto& [node, key] : progress_->taken) {
    if (Victim* victim = pool_.Find(node, key); victim && !victim->taken) pool_.Take(*victim);
  }
  ledger_.work().Excuse(ledger_.work().spent() - before);
}

// Places the pods, the hardest first. Where one has no room, the cheapest offer of any node makes some.
bool VictimSearch::MakeRoomPodByPod(const GroupRequest& group, Scope scope) {
  std::vector<PodRequest> pods = group.AllPods();
  SortHardestFirst(pods);
  bool all = true;
  std::vector<NodeId> own;
  for (auto first = pods.begin(); all && first != pods.end();) {
    const auto end = std::find_if(
        first, pods.end(), [&](const PodRequest& pod) { return !AskAlike(*pod.allocation, *first->allocation); });
    std::vector<PodRequest> left;
    {
      // Pods that had room before the search was paused have it again.
      const int64_t before = ledger_.work().spent();
      const bool resumes = !progress_->taken.empty();
      std::optional<WorkMeter::Limit> unlimited;
      if (resumes) unlimited.emplace(ledger_.work(), INT32_MAX);
      left = placer_.picker().Greedy({first, end}, {scope, scope}, own, placed_);
      unlimited.reset();
      if (resumes) ledger_.work().Excuse(ledger_.work().spent() - before);
    }
    const size_t unplaced = left.empty() ? 0 : MakeRoom(left, scope);
    all = unplaced == 0;
    // With nothing else placed and nothing but amounts to go by, no other choice of victims gets further.
    if (!all && first == pods.begin() && !ledger_.work().exhausted() &&
        placer_.constraints().For(*left.back().allocation).empty()) {
      reach_ = {first->allocation->shape, static_cast<int>(end - first) - static_cast<int>(unplaced)};
    }
    first = end;
  }
  if (all) NoteNodes(group);
  placed_.RollBack({});
  return all;
}

// For pods that ask alike. Returns how many are still without a place.
size_t VictimSearch::MakeRoom(std::span<const PodRequest> pods, Scope scope) {
  const ShapeRef shape = pods[0].allocation->shape;
  bool constrained = false;
  {
    const Checks checks = placer_.constraints().For(*pods[0].allocation);
    if (!checks.problem().empty() || ledger_.work().exhausted()) return pods.size();
    constrained = !checks.empty();
  }
  OfferMemo* memo = memo_ && (!constrained || memo_ == &progress_->memo) ? memo_ : nullptr;
  if (memo && std::exchange(memo->shape, shape) != shape) memo->by_node.clear();
  if (memo) memo->by_node.resize(ledger_.nodes().size());
  progress_->looked_at.resize(ledger_.nodes().size());

  // Each node bids a lower bound, so that its offer is worked out only if it could win.
  using Bid = std::pair<Price, NodeId>;
  std::vector<Bid> bids;
  // Asking the constraints is dear, so they are asked only about a node that wins on amounts alone.
  std::vector<bool> screened(ledger_.nodes().size(), !constrained);
  // Under affinity or spread, a node that is refused now may do once other pods of the gang are placed.
  const bool may_open = NeedsCompany(*pods[0].allocation->pod);
  std::vector<NodeId> refused;
  size_t left_when_refused = pods.size();
  const std::span<const FilterResult::Verdict> verdicts = placer_.rankings().Verdicts(shape);
  ForEachNode(scope, verdicts.size(), [&](NodeId node) {
    if (verdicts[Index(node)].obstacle != Obstacle::kNone) return;
    const bool known = memo && memo->by_node[Index(node)].revision == ledger_.revision(node);
    if (known) screened[Index(node)] = true;
    if (const std::optional<Price> floor =
            known ? memo->by_node[Index(node)].price : policy_.Floor(node, *shape, std::ssize(pods)))
      bids.emplace_back(*floor, node);
  });
  ledger_.work().SpendScan(4 * (scope ? scope->size() : verdicts.size()));
  std::ranges::make_heap(bids, std::greater());
  const auto bid = [&](const Price& price, NodeId node) {
    bids.emplace_back(price, node);
    std::ranges::push_heap(bids, std::greater());
  };

  while (!pods.empty() && !ledger_.work().exhausted()) {
    if (bids.empty() && std::exchange(left_when_refused, pods.size()) > pods.size()) {
      for (const NodeId node : std::exchange(refused, {})) bid({}, node);
    }
    if (bids.empty()) break;
    std::ranges::pop_heap(bids, std::greater());
    const NodeId node = bids.back().second;
    bids.pop_back();
    const int64_t before = ledger_.work().spent();
    while (!pods.empty() && placer_.picker().PlaceAt(*pods[0].allocation, node, placed_)) pods = pods.subspan(1);
    if (pods.empty()) break;

    const bool screens = !screened[Index(node)];
    screened[Index(node)] = true;
    const std::optional<VictimPool::Offer> offer =
        pool_.OfferOn(node, *pods[0].allocation, constrained && !screens, std::ssize(pods));
    const bool again = progress_->looked_at[Index(node)];
    progress_->looked_at[Index(node)] = true;
    progress_->position += again ? 0 : 1;
    // After a pause, the nodes that have already given all they can are asked once more.
    if (again && !offer && !may_open) ledger_.work().Excuse(ledger_.work().spent() - before);
    if (!offer && may_open && !screens) {
      refused.push_back(node);
      continue;
    }
    if (memo) memo->by_node[Index(node)] = {ledger_.revision(node), offer ? std::optional(offer->price) : std::nullopt};
    if (!offer || (offer->victims.empty() && !screens)) continue;
    if (screens || (!bids.empty() && Bid(offer->price, node) > bids.front())) {
      bid(offer->price, node);
      continue;
    }
    bid({}, node);
    for (Victim* victim : offer->victims) {
      if (!pool_.Take(*victim)) break;
      for (const Allocation* allocation : victim->allocations) {
        const NodeId other = allocation->node;
        if (other != node && InScope(scope, other) && verdicts[Index(other)].obstacle == Obstacle::kNone)
          bid({}, other);
      }
    }
  }
  return pods.size();
}

bool VictimSearch::ReachesAll(Scope scope) {
  for (const auto& [shape, count] : std::span(shapes_).first(std::min(shapes_.size(), kMostShapesWeighed))) {
    const std::span<const FilterResult::Verdict> verdicts = placer_.rankings().Verdicts(shape);
    int64_t reach = 0;
    ForEachNode(scope, verdicts.size(), [&, &each = *shape, wanted = count](NodeId node) {
      if (reach >= wanted || verdicts[Index(node)].obstacle != Obstacle::kNone || RoomIfEmpty(ledger_, node, each) == 0)
        return;
      reach += pool_.RoomWithoutVictims(node, each);
    });
    if (reach >= count) continue;
    reach_ = {shape, static_cast<int>(reach)};
    return false;
  }
  return true;
}

// For what one node at a time cannot see: unequal members, subgroups, constraints across nodes. Takes ever more of the
// cheapest, then puts back at once all that are nowhere near where the group went.
bool VictimSearch::TakeUntilFits(const GroupRequest& group, Scope scope) {
  const auto nowhere = [&](const PodRequest& pod) {
    return !placer_.constraints().For(*pod.allocation).problem().empty();
  };
  if (std::ranges::any_of(group.AllPods(), nowhere)) return false;
  pool_.ReturnAll();
  const std::vector<Victim*> victims = pool_.All(scope);
  for (size_t next = 0; !Fits(group, scope);) {
    if (next == victims.size() || ledger_.work().exhausted()) return false;
    for (const size_t end = std::min(2 * next + 1, victims.size()); next < end; ++next) pool_.Take(*victims[next]);
  }
  const boost::unordered_flat_set<NodeId> used(found_.begin(), found_.end());
  std::vector<Victim*> far = pool_.Chosen();
  std::erase_if(far, [&](const Victim* victim) {
    return std::ranges::any_of(victim->allocations,
                               [&](const Allocation* allocation) { return used.contains(allocation->node); });
  });
  for (Victim* victim : far) pool_.Return(*victim);
  if (Fits(group, scope)) return true;
  for (Victim* victim : far) pool_.Retake(*victim);
  return true;
}

bool VictimSearch::MeetTerms() {
  if (policy_.Met()) return true;
  for (Victim* victim : pool_.All(nullptr)) {
    if (!victim->taken && policy_.Helps(*victim) && pool_.Take(*victim) && policy_.Met()) return true;
  }
  return false;
}

// Puts back every victim that the group can do without, the dearest first. False if the work ran out.
bool VictimSearch::Reprieve(const GroupRequest& group, Scope scope) {
  std::vector<Victim*> dearest_first = pool_.Chosen();
  std::ranges::sort(dearest_first, [](const Victim* a, const Victim* b) { return Cheaper(b, a); });
  for (Victim* victim : dearest_first) {
    if (ledger_.work().exhausted()) return false;
    pool_.Return(*victim);
    if (!policy_.Met() || !Fits(group, scope)) pool_.Retake(*victim);
  }
  return true;
}

bool VictimSearch::Fits(const GroupRequest& group, Scope scope) {
  if (placer_.FindShortage(shapes_, scope)) return false;
  if (plain_) return true;
  Transaction txn(ledger_);
  if (!PlaceWhereFound(group, scope, txn) && !placer_.Place(group, txn, scope)) return false;
  NoteNodes(group);
  return true;
}

void VictimSearch::NoteNodes(const GroupRequest& group) {
  found_.clear();
  for (const PodRequest& pod : group.AllPods()) found_.push_back(pod.allocation->node);
}

bool VictimSearch::PlaceWhereFound(const GroupRequest& group, Scope scope, Transaction& txn) {
  if (found_.empty()) return false;
  GroupRequest hinted = group;
  hinted.ForEachPod([next = found_.begin()](PodRequest& pod) mutable { pod.hint = *next++; });
  return placer_.PlaceAtHints(hinted, txn, scope);
}

}  // namespace muster
