#include "engine/eviction/clearing.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <numeric>
#include <queue>
#include <tuple>

namespace muster {
namespace {

// In nodes looked at; some tens of milliseconds.
constexpr int64_t kClearingBudget = 20'000'000;
constexpr int64_t kWorkPerEntry = 30;

bool Cheaper(const Blocker* a, const Blocker* b) { return std::tie(a->price, a->first) < std::tie(b->price, b->first); }

Price PriceOf(const std::vector<Blocker*>& blockers) {
  Price total;
  for (const Blocker* blocker : blockers)
    total = {std::max(total.rank, blocker->price.rank), total.loss + blocker->price.loss};
  return total;
}

}  // namespace

// One node's capacity with some of its blockers gone, reckoned on the side as that is far cheaper than the ledger.
class Clearing::Scratch {
 public:
  using Run = std::span<const Presence>;  // One blocker's entries on the node.

  void Reset(const NodeState& node, std::span<const Presence> presences) {
    node_ = &node;
    capacity_ = node.free;
    gone_.clear();
    runs.clear();
    while (!presences.empty()) {
      const Blocker* blocker = presences[0].blocker;
      const auto end = std::ranges::find_if(presences, [&](const Presence& p) { return p.blocker != blocker; });
      if (!blocker->taken && !blocker->barred) runs.emplace_back(presences.begin(), end);
      presences = {end, presences.end()};
    }
  }

  // Takes the run away (+1) or puts it back (-1).
  void Toggle(Run run, int sign) {
    for (const Presence& presence : run) {
      if (!presence.entry->charged) continue;
      if (sign < 0) gone_.erase(std::ranges::find(gone_, presence.entry));
      if (std::ranges::find(gone_, presence.entry) == gone_.end()) capacity_.Apply(*presence.entry, sign);
      if (sign > 0) gone_.push_back(presence.entry);
    }
  }

  int RoomFor(const Shape& shape) const { return Room(*node_, capacity_, shape); }

  std::vector<Run> runs;  // Of the blockers that could still go, cheapest first.

 private:
  const NodeState* node_ = nullptr;
  Capacity capacity_;
  std::vector<const Entry*> gone_;
};

void Clearing::Add(Blocker blocker, std::span<Entry* const> entries) {
  blocker.first = static_cast<uint32_t>(pool_.size());
  blocker.count = static_cast<uint32_t>(entries.size());
  blockers_.push_back(blocker);
  pool_.insert(pool_.end(), entries.begin(), entries.end());
  // A hold on quota alone has no entries, but still needs a position of its own.
  if (entries.empty()) pool_.push_back(nullptr);
}

void Clearing::IndexByNode() {
  std::ranges::sort(blockers_, [](const Blocker& a, const Blocker& b) { return Cheaper(&a, &b); });
  node_starts_.assign(ledger_.nodes().size() + 2, 0);
  for (const Entry* entry : pool_) {
    if (entry) ++node_starts_[Index(entry->node) + 2];
  }
  std::partial_sum(node_starts_.begin(), node_starts_.end(), node_starts_.begin());
  presences_.resize(node_starts_.back());
  for (Blocker& blocker : blockers_) {
    for (Entry* entry : EntriesOf(blocker)) presences_[node_starts_[Index(entry->node) + 1]++] = {&blocker, entry};
  }
}

std::span<const Clearing::Presence> Clearing::On(NodeId node) const {
  return std::span(presences_)
      .subspan(node_starts_[Index(node)], node_starts_[Index(node) + 1] - node_starts_[Index(node)]);
}

bool Clearing::OutOfWork() const { return work_ + placer_.seating().work() > kClearingBudget; }

bool Clearing::Solve(const Party& party) {
  work_ = -placer_.seating().work();
  IndexByNode();
  const auto scopes = placer_.RequiredScopes(party);
  if (!scopes) return Clear(party, nullptr);

  Party within = party;
  within.topology = {};
  std::optional<std::vector<Blocker*>> best;
  for (const std::vector<NodeId>& scope : *scopes) {
    if (Clear(within, &scope) && (!best || PriceOf(chosen_) < PriceOf(*best))) best = chosen_;
    ReturnAll();
    if (OutOfWork() || (best && best->empty())) break;
  }
  reach_.reset();
  if (!best) return false;
  for (Blocker* blocker : *best) Take(*blocker, /*ask=*/false);
  return true;
}

bool Clearing::Clear(const Party& party, Scope scope) {
  const std::vector<ShapeCount> shapes = CountShapes(party.AllSeats());
  for (const ShapeCount& wanted : shapes) {
    if (placer_.RoomIn(scope, wanted.shape) >= wanted.count) continue;
    if (const int64_t reach = Reach(wanted, scope); reach < wanted.count) {
      reach_ = {wanted.shape, static_cast<int>(reach)};
      return false;
    }
  }
  if (!std::ranges::all_of(shapes, [&](const ShapeCount& wanted) { return MakeRoom(wanted, scope); })) return false;
  if (!TakeUntilFits(party, scope)) return false;
  for (auto next = blockers_.begin(); !terms_.Met(); ++next) {
    next = std::find_if(next, blockers_.end(), [&](Blocker& b) { return !b.taken && terms_.Helps(b) && Take(b); });
    if (next == blockers_.end()) return false;
  }
  std::vector<Blocker*> dearest_first = chosen_;
  std::ranges::sort(dearest_first, [](const Blocker* a, const Blocker* b) { return Cheaper(b, a); });
  return Reprieve(dearest_first, party, scope);
}

int64_t Clearing::Reach(const ShapeCount& wanted, Scope scope) {
  const Ranking& ranking = rankings_.For(wanted.shape);
  Scratch scratch;
  int64_t reach = 0;
  ForEachNode(scope, ledger_.nodes().size(), [&](NodeId node) {
    if (reach >= wanted.count || !ranking.row(node).suited() || ranking.row(node).room_if_empty == 0) return;
    work_ += kWorkPerEntry;
    scratch.Reset(ledger_.state(node), On(node));
    for (Scratch::Run run : scratch.runs) scratch.Toggle(run, +1);
    reach += scratch.RoomFor(*wanted.shape);
  });
  return reach;
}

std::optional<Clearing::Offer> Clearing::OfferOn(NodeId node, const Shape& shape, int64_t missing, Scratch& scratch) {
  // Most of the time here goes to cache misses, which this lets overlap.
  for (const Presence& presence : On(node)) {
    __builtin_prefetch(presence.blocker);
    __builtin_prefetch(&presence.entry->shape);
    __builtin_prefetch(&presence.entry->grants);
  }
  scratch.Reset(ledger_.state(node), On(node));
  work_ += kWorkPerEntry * std::ssize(scratch.runs);
  const int before = scratch.RoomFor(shape);
  const auto offer_of = [&](std::span<const Scratch::Run> runs) {
    const double gain = scratch.RoomFor(shape) - before;
    Offer offer;
    for (Scratch::Run run : runs) {
      // A gang that spans nodes is taken to make as much room on each.
      Blocker* blocker = run[0].blocker;
      const double pods =
          std::min(gain * blocker->count / static_cast<double>(run.size()), static_cast<double>(missing));
      offer.price = {std::max(offer.price.rank, blocker->price.rank), offer.price.loss + blocker->price.loss / pods};
      offer.blockers.push_back(blocker);
    }
    return offer;
  };

  // The cheapest few, less those that turn out not to be needed; or else a single one that does it alone.
  size_t count = 0;
  while (count < scratch.runs.size() && scratch.RoomFor(shape) == before) scratch.Toggle(scratch.runs[count++], +1);
  if (scratch.RoomFor(shape) == before) return std::nullopt;
  std::vector<Scratch::Run> needed;
  for (size_t i = count; i-- > 0;) {
    scratch.Toggle(scratch.runs[i], -1);
    if (scratch.RoomFor(shape) > before) continue;
    scratch.Toggle(needed.emplace_back(scratch.runs[i]), +1);
  }
  Offer best = offer_of(needed);
  for (Scratch::Run run : needed) scratch.Toggle(run, -1);
  for (size_t i = count; i < scratch.runs.size() && scratch.runs[i][0].blocker->price.rank <= best.price.rank; ++i) {
    scratch.Toggle(scratch.runs[i], +1);
    if (scratch.RoomFor(shape) > before) {
      if (Offer alone = offer_of({&scratch.runs[i], 1}); alone.price < best.price) best = std::move(alone);
    }
    scratch.Toggle(scratch.runs[i], -1);
  }
  return best;
}

bool Clearing::MakeRoom(const ShapeCount& wanted, Scope scope) {
  const auto missing_now = [&] { return wanted.count - placer_.RoomIn(scope, wanted.shape); };
  int64_t missing = missing_now();
  if (missing <= 0) return true;
  const Ranking& ranking = rankings_.For(wanted.shape);
  Scratch scratch;
  using Bid = std::pair<Price, NodeId>;
  std::priority_queue<Bid, std::vector<Bid>, std::greater<>> bids;
  const auto bid = [&](NodeId node) {
    const Ranking::Row& row = ranking.row(node);
    if (!row.suited() || row.room >= row.room_if_empty || On(node).empty()) return;
    // A lower bound, so that the offer is worked out only if it could win.
    bids.emplace(Price{.rank = On(node)[0].blocker->price.rank}, node);
  };
  ForEachNode(scope, ledger_.nodes().size(), bid);

  while (missing > 0 && !bids.empty() && !OutOfWork()) {
    const auto [price, node] = bids.top();
    bids.pop();
    const std::optional<Offer> offer = OfferOn(node, *wanted.shape, missing, scratch);
    if (!offer) continue;
    if (offer->price > price) {
      bids.emplace(offer->price, node);
      continue;
    }
    std::vector<NodeId> changed = {node};
    for (Blocker* blocker : offer->blockers) {
      if (!Take(*blocker)) break;
      for (const Entry* entry : EntriesOf(*blocker)) changed.push_back(entry->node);
    }
    missing = missing_now();
    std::ranges::sort(changed);
    changed.erase(std::unique(changed.begin(), changed.end()), changed.end());
    for (NodeId other : changed) {
      if (missing > 0 && (!scope || std::ranges::binary_search(*scope, other))) bid(other);
    }
  }
  return missing <= 0;
}

// For what counting room cannot see: unequal members, rules, subgroups. Takes ever more of the cheapest, then puts
// back at once all that are nowhere near where the party went.
bool Clearing::TakeUntilFits(const Party& party, Scope scope) {
  if (placer_.Fits(party, scope)) return true;
  std::vector<Blocker*> candidates;
  ForEachNode(scope, ledger_.nodes().size(), [&](NodeId node) {
    for (const Presence& presence : On(node)) candidates.push_back(presence.blocker);
  });
  std::ranges::sort(candidates, Cheaper);
  candidates.erase(std::unique(candidates.begin(), candidates.end()), candidates.end());

  boost::unordered_flat_set<NodeId> used;
  for (size_t next = 0; used.empty();) {
    if (next == candidates.size() || OutOfWork()) return false;
    for (const size_t end = std::min(2 * next + 1, candidates.size()); next < end; ++next) {
      if (!candidates[next]->taken) Take(*candidates[next]);
    }
    Trial trial(ledger_);
    if (!placer_.Place(party, trial, scope)) continue;
    for (const Seat& seat : party.AllSeats()) used.insert(seat.entry->node);
  }
  std::vector<Blocker*> far = chosen_;
  std::erase_if(far, [&](const Blocker* blocker) {
    return std::ranges::any_of(EntriesOf(*blocker), [&](const Entry* entry) { return used.contains(entry->node); });
  });
  for (Blocker* blocker : far) Return(*blocker);
  if (!placer_.Fits(party, scope)) {
    for (Blocker* blocker : far) Take(*blocker, /*ask=*/false);
  }
  Prune();
  return true;
}

bool Clearing::Suffices(const Party& party, Scope scope) {
  work_ += std::ssize(party.seats) + (scope ? std::ssize(*scope) : 0);
  return terms_.Met() && placer_.Fits(party, scope);
}

// Puts back all of them if the party still fits, else as many as it can of each half. False when out of work, as
// the set could then be larger than needed.
bool Clearing::Reprieve(std::span<Blocker* const> blockers, const Party& party, Scope scope) {
  if (blockers.empty()) return true;
  if (OutOfWork()) return false;
  for (Blocker* blocker : blockers) Return(*blocker);
  if (Suffices(party, scope)) {
    Prune();
    return true;
  }
  for (Blocker* blocker : blockers) Take(*blocker, /*ask=*/false);
  const size_t half = blockers.size() / 2;
  return half == 0 || (Reprieve(blockers.first(half), party, scope) && Reprieve(blockers.subspan(half), party, scope));
}

bool Clearing::Take(Blocker& blocker, bool ask) {
  std::vector<Entry*> lifted;
  for (Entry* entry : EntriesOf(blocker)) {
    if (entry->charged) lifted.push_back(entry);
  }
  if (ask && (blocker.barred || !terms_.Allows(blocker, lifted))) {
    blocker.barred = true;
    return false;
  }
  blocker.taken = true;
  if (!std::exchange(blocker.listed, true)) chosen_.push_back(&blocker);
  terms_.Changed(blocker, lifted);
  for (Entry* entry : EntriesOf(blocker)) ++lifts_[entry];
  for (Entry* entry : lifted) ledger_.Release(*entry);
  work_ += kWorkPerEntry * blocker.count;
  return true;
}

// The blocker stays in `chosen_` until Prune, so that taking it again is cheap.
void Clearing::Return(Blocker& blocker) {
  std::vector<Entry*> restored;
  for (Entry* entry : EntriesOf(blocker)) {
    if (--lifts_[entry] == 0) ledger_.Charge(*restored.emplace_back(entry));
  }
  blocker.taken = false;
  terms_.Changed(blocker, restored);
}

void Clearing::Prune() {
  std::erase_if(chosen_, [](Blocker* blocker) {
    blocker->listed = blocker->taken;
    return !blocker->taken;
  });
}

void Clearing::ReturnAll() {
  for (Blocker* blocker : chosen_) {
    if (blocker->taken) Return(*blocker);
  }
  Prune();
}

}  // namespace muster
