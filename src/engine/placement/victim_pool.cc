#include "engine/placement/victim_pool.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "engine/base/check.h"
#include "engine/ledger/capacity.h"

namespace muster {

// One node with some of its victims gone. Where amounts alone decide, that is reckoned on the side, which is far
// cheaper than changing the ledger. Constraints and claims follow only the ledger.
class VictimPool::Probe {
 public:
  using Run = std::span<const Presence>;  // One victim's allocations on the node.

  // `constrained` is the pod to make room for, or null if amounts alone decide.
  Probe(VictimPool& pool, NodeId node, const Shape& shape, const Allocation* constrained)
      : pool_(pool),
        node_(node),
        state_(pool.ledger_.state(node)),
        shape_(shape),
        pod_(constrained),
        capacity_(state_.free),
        txn_(pool.ledger_) {
    for (std::span<const Presence> rest = pool.On(node); !rest.empty();) {
      const Victim* victim = rest[0].victim;
      const auto end = std::ranges::find_if(rest, [&](const Presence& p) { return p.victim != victim; });
      if (!victim->taken && !victim->barred) runs.emplace_back(rest.begin(), end);
      rest = {end, rest.end()};
    }
    pool.ledger_.work().Spend(4 + 3 * std::ssize(runs));
  }

  // Takes the run away (+1) or puts it back (-1).
  void Toggle(Run run, int sign) {
    for (const Presence& presence : run) {
      Allocation& allocation = *presence.allocation;
      const auto gone = std::ranges::find(gone_, &allocation);
      if (gone == gone_.end() && !allocation.charged) continue;
      if (sign < 0) gone_.erase(gone);
      const bool changes = std::ranges::find(gone_, &allocation) == gone_.end();
      if (sign > 0) gone_.push_back(&allocation);
      if (!changes) continue;
      if (!InLedger()) {
        capacity_.Apply(allocation, sign);
      } else {
        sign > 0 ? txn_.Lift(allocation) : txn_.Charge(allocation);
      }
    }
  }

  int RoomForPod() const {
    const int room = Room(state_, InLedger() ? state_.free : capacity_, shape_);
    if (room == 0 || !pod_) return room;
    if (!pool_.placer_.constraints().For(*pod_).Allow(node_)) return 0;
    const Relations* relations = pod_->pod->relations.get();
    return relations && (!relations->host_ports.empty() || !relations->anti_affinity.empty()) ? 1 : room;
  }

  boost::container::small_vector<Run, 16> runs;  // Of the victims that could still go, cheapest first.

 private:
  // Allocations that take turns do not simply add up.
  bool InLedger() const { return pod_ || takes_turns_; }

  VictimPool& pool_;
  NodeId node_;
  const NodeState& state_;
  const Shape& shape_;
  const Allocation* pod_;
  bool takes_turns_ = state_.held_allocations > 0 && state_.ending_allocations > 0;
  Capacity capacity_;
  boost::container::small_vector<const Allocation*, 16> gone_;
  Transaction txn_;
};

void VictimPool::Add(Victim victim) {
  Victim& added = victims_.emplace_back(std::move(victim));
  ledger_.work().Spend(2 + 2 * std::ssize(added.allocations));
  for (Allocation* allocation : added.allocations) by_node_[allocation->node].presences.push_back({&added, allocation});
}

std::span<const VictimPool::Presence> VictimPool::On(NodeId node) {
  OnNode& known = by_node_[node];
  if (std::exchange(known.listed, true)) return known.presences;
  const VictimPolicy::Add add = [this](Victim victim) { Add(std::move(victim)); };
  known.presences.reserve(ledger_.state(node).allocations.size());
  for (Allocation* allocation : ledger_.state(node).allocations) policy_.ListVictims(*allocation, add);
  std::ranges::sort(known.presences, Cheaper, &Presence::victim);
  return known.presences;
}

std::vector<Victim*> VictimPool::All(Scope scope) {
  std::vector<Victim*> all;
  ForEachNode(scope, ledger_.nodes().size(), [&](NodeId node) {
    for (const Presence& presence : On(node)) all.push_back(presence.victim);
  });
  if (!scope && !std::exchange(others_listed_, true))
    policy_.ListOthers([this](Victim victim) { Add(std::move(victim)); });
  for (Victim& victim : victims_) {
    if (!scope && victim.allocations.empty()) all.push_back(&victim);
  }
  std::ranges::sort(all, Cheaper);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

Victim* VictimPool::Find(NodeId node, uint64_t key) {
  const std::span<const Presence> presences = On(node);
  const auto found = std::ranges::find(presences, key, [](const Presence& presence) { return presence.victim->key; });
  return found == presences.end() ? nullptr : found->victim;
}

int VictimPool::RoomWithoutVictims(NodeId node, const Shape& shape) {
  Probe probe(*this, node, shape, nullptr);
  for (const Probe::Run run : probe.runs) probe.Toggle(run, +1);
  return probe.RoomForPod();
}

// The cheapest few, less those that turn out not to be needed; or else a single one that does it alone.
std::optional<VictimPool::Offer> VictimPool::OfferOn(NodeId node, const Allocation& pod, bool constrained,
                                                     int64_t missing) {
  Probe probe(*this, node, *pod.shape, constrained ? &pod : nullptr);
  const auto offer_of = [&](std::span<const Probe::Run> runs) {
    const double gain = probe.RoomForPod();
    Offer offer;
    for (const Probe::Run run : runs) {
      // A gang that spans nodes is taken to make as much room on each.
      Victim* victim = run[0].victim;
      const double pods =
          std::min(gain * static_cast<double>(victim->allocations.size()) / static_cast<double>(run.size()),
                   static_cast<double>(missing));
      offer.price = {std::max(offer.price.rank, victim->price.rank), offer.price.loss + victim->price.loss / pods};
      offer.victims.push_back(victim);
    }
    return offer;
  };

  size_t count = 0;
  int room = probe.RoomForPod();
  for (; room == 0 && count < probe.runs.size(); room = probe.RoomForPod()) probe.Toggle(probe.runs[count++], +1);
  if (room == 0) return std::nullopt;
  boost::container::small_vector<Probe::Run, 8> needed;
  for (size_t i = count; i-- > 0;) {
    probe.Toggle(probe.runs[i], -1);
    if (probe.RoomForPod() == 0) probe.Toggle(needed.emplace_back(probe.runs[i]), +1);
  }
  Offer best = offer_of({needed.data(), needed.size()});
  if (count == probe.runs.size()) return best;
  for (const Probe::Run run : needed) probe.Toggle(run, -1);
  for (size_t i = count; i < probe.runs.size() && probe.runs[i][0].victim->price.rank <= best.price.rank; ++i) {
    probe.Toggle(probe.runs[i], +1);
    if (probe.RoomForPod() > 0) {
      if (Offer alone = offer_of({&probe.runs[i], 1}); alone.price < best.price) best = std::move(alone);
    }
    probe.Toggle(probe.runs[i], -1);
  }
  return best;
}

boost::container::small_vector<Allocation*, 8> VictimPool::Charged(const Victim& victim) {
  boost::container::small_vector<Allocation*, 8> charged;
  std::ranges::copy_if(victim.allocations, std::back_inserter(charged), &Allocation::charged);
  return charged;
}

bool VictimPool::Take(Victim& victim) {
  const auto charged = Charged(victim);
  if (!victim.barred && !policy_.Allows(victim, {charged.data(), charged.size()}))
    barred_.emplace_back(&victim)->barred = true;
  if (!victim.barred) Retake(victim);
  return !victim.barred;
}

void VictimPool::Retake(Victim& victim) {
  MUSTER_CHECK(!victim.taken);
  const auto charged = Charged(victim);
  victim.taken = true;
  if (!std::exchange(victim.listed, true)) chosen_.push_back(&victim);
  policy_.Changed(victim, {charged.data(), charged.size()}, txn_);
  for (Allocation* allocation : victim.allocations) ++lifts_[allocation];
  for (Allocation* allocation : charged) txn_.Lift(*allocation);
}

void VictimPool::Return(Victim& victim) {
  MUSTER_CHECK(victim.taken);
  boost::container::small_vector<Allocation*, 8> restored;
  for (Allocation* allocation : victim.allocations) {
    if (--lifts_[allocation] == 0) txn_.Charge(*restored.emplace_back(allocation));
  }
  victim.taken = false;
  policy_.Changed(victim, {restored.data(), restored.size()}, txn_);
}

void VictimPool::ReturnAll() {
  for (Victim* victim : Chosen()) Return(*victim);
  // All that was done has been undone, so there is nothing left to roll back.
  txn_.Commit();
  for (Victim* victim : std::exchange(barred_, {})) victim->barred = false;
}

const std::vector<Victim*>& VictimPool::Chosen() {
  std::erase_if(chosen_, [](Victim* victim) { return !(victim->listed = victim->taken); });
  return chosen_;
}

}  // namespace muster
