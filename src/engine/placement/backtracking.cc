// Seating::Search: bin packing for the gangs that a greedy order gets wrong.

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "engine/placement/seating.h"

namespace muster {

class Seating::Backtracker {
 public:
  static constexpr size_t kMostSeats = 256;
  // Nodes looked at: a few milliseconds.
  static constexpr int64_t kBudget = 400'000;
  static constexpr int64_t kWorkPerStep = 20;

  Backtracker(Seating& seating, std::vector<Seat> seats, Scope scope, Trial& trial)
      : seating_(seating),
        ledger_(seating.ledger_),
        seats_(std::move(seats)),
        shapes_(CountShapes(seats_)),
        trial_(trial),
        work_limit_(seating.work_ + kBudget) {
    std::vector<const Ranking*> rankings;
    rankings.reserve(shapes_.size());
    for (const ShapeCount& item : shapes_) rankings.push_back(&seating_.rankings_.For(item.shape));
    ForEachNode(scope, ledger_.nodes().size(), [&](NodeId node) {
      size_t suits = 0;
      for (const Ranking* ranking : rankings) boost::hash_combine(suits, ranking->row(node).room > 0);
      if (std::ranges::any_of(rankings, [&](const Ranking* r) { return r->row(node).room > 0; })) {
        nodes_.push_back({node, suits});
      }
    });
    interchangeable_ =
        std::ranges::all_of(seats_, [&](const Seat& seat) { return Checks(ledger_, *seat.entry).empty(); });
  }

  // With one shape and no rules, the greedy answer was exact.
  bool Run() { return (!interchangeable_ || shapes_.size() > 1) && SumsFit() && PlaceFrom(0); }

 private:
  struct Usable {
    NodeId node{};
    size_t suits = 0;  // A digest of which shapes it had room for.
  };

  bool SumsFit() const {
    Amounts missing;
    for (const Seat& seat : seats_) {
      for (const Need& need : seat.entry->shape->requests) missing.Add(need.resource, need.amount);
    }
    for (size_t i = 0; i < missing.size(); ++i) {
      int64_t amount = missing[static_cast<ResourceId>(i)];
      for (size_t n = 0; n < nodes_.size() && amount > 0; ++n) {
        amount -= std::max<int64_t>(ledger_.state(nodes_[n].node).free.amounts[static_cast<ResourceId>(i)], 0);
      }
      if (amount > 0) return false;
    }
    return true;
  }

  size_t Digest(const Usable& usable) const {
    const NodeState& state = ledger_.state(usable.node);
    size_t digest = usable.suits;
    for (size_t i = 0; i < state.free.amounts.size(); ++i) {
      boost::hash_combine(digest, state.free.amounts[static_cast<ResourceId>(i)]);
    }
    boost::hash_range(digest, state.free.gpu_milli.begin(), state.free.gpu_milli.end());
    return digest;
  }

  // Best first. Of nodes in the same state only one is offered, when nothing else can tell them apart.
  std::vector<Merit> Options(const Entry& entry) {
    const Checks checks(ledger_, entry);
    const Ranking& ranking = seating_.rankings_.For(entry.shape);
    seating_.work_ += std::ssize(nodes_) + kWorkPerStep;
    std::vector<Merit> options;
    boost::unordered_flat_set<size_t> states;
    for (const Usable& usable : nodes_) {
      if (ranking.row(usable.node).room == 0 || !checks.Allow(usable.node)) continue;
      if (std::ranges::count(dead_ends_, std::pair(entry.shape.get(), usable.node)) > 0) continue;
      if (!interchangeable_ || states.insert(Digest(usable)).second) options.push_back(ranking.MeritOf(usable.node, 1));
    }
    std::ranges::sort(options);
    return options;
  }

  bool PlaceFrom(size_t next) {
    if (next == seats_.size()) return true;
    std::vector<Merit> options = Options(*seats_[next].entry);
    // Under affinity, a seat with no node now may get one once a later seat is placed.
    for (size_t other = next + 1; options.empty() && !interchangeable_ && other < seats_.size(); ++other) {
      options = Options(*seats_[other].entry);
      if (!options.empty()) std::swap(seats_[next], seats_[other]);
    }
    Entry& entry = *seats_[next].entry;
    const size_t mark = trial_.mark();
    const size_t dead_ends = dead_ends_.size();
    for (const Merit& option : options) {
      if (seating_.work_ > work_limit_) break;
      seating_.Put(entry, option.node, Checks(ledger_, entry), trial_);
      if (PlaceFrom(next + 1)) return true;
      trial_.RollBack(mark);
      // Its twins would fail on that node too.
      if (interchangeable_) dead_ends_.emplace_back(entry.shape.get(), option.node);
    }
    dead_ends_.resize(dead_ends);
    return false;
  }

  Seating& seating_;
  const Ledger& ledger_;
  std::vector<Seat> seats_;
  std::vector<ShapeCount> shapes_;
  Trial& trial_;
  int64_t work_limit_;
  std::vector<Usable> nodes_;
  bool interchangeable_ = false;  // Seats of one shape are twins, as are nodes in one state.
  std::vector<std::pair<const Shape*, NodeId>> dead_ends_;
};

bool Seating::Search(std::vector<Seat> seats, Scope scope, Trial& trial) {
  if (seats.size() < 2) return false;
  SortSeats(seats);
  const auto plain = [&](const Seat& seat) {
    return seat.entry->shape == seats[0].entry->shape && !seat.entry->pod->relations;
  };
  if (!std::ranges::all_of(seats, plain) && InOtherOrders(seats, scope, trial)) return true;
  return seats.size() <= Backtracker::kMostSeats && Backtracker(*this, std::move(seats), scope, trial).Run();
}

}  // namespace muster
