#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/placement/placer.h"

namespace muster {

struct Gang;

// What it costs to have something out of the way. A set costs its highest rank, then the sum of its losses.
struct Price {
  int64_t rank = INT64_MIN;
  double loss = 0;

  auto operator<=>(const Price&) const = default;
};

// Entries that can only go together. Two blockers may share entries.
struct Blocker {
  Price price;
  Gang* gang = nullptr;
  Hold* hold = nullptr;  // A hold that goes with it.
  uint32_t first = 0;
  uint32_t count = 0;
  bool taken = false;
  bool listed = false;  // In the list of those chosen.
  bool barred = false;  // The terms did not allow it.
};

// Finds the cheapest blockers without which a party fits, and no more than it needs. It knows nothing of why they
// might go: preemption asks whom to evict, a starving gang which work ends first. Its work is bounded.
class Clearing {
 public:
  // Conditions beyond the nodes. `entries` are those that the blocker adds to, or takes from, the set.
  class Terms {
   public:
    virtual ~Terms() = default;
    virtual bool Allows(const Blocker& /*blocker*/, std::span<Entry* const> /*entries*/) { return true; }
    virtual void Changed(const Blocker& /*blocker*/, std::span<Entry* const> /*entries*/) {}
    virtual bool Met() { return true; }
    // Asked while they are not met.
    virtual bool Helps(const Blocker& /*blocker*/) { return false; }
  };

  Clearing(Ledger& ledger, Rankings& rankings, Placer& placer, Terms& terms)
      : ledger_(ledger), rankings_(rankings), placer_(placer), terms_(terms) {}
  Clearing(const Clearing&) = delete;
  Clearing& operator=(const Clearing&) = delete;
  ~Clearing() { ReturnAll(); }

  // The entries must be charged.
  void Add(Blocker blocker, std::span<Entry* const> entries);
  bool empty() const { return blockers_.empty(); }

  // Once only. On success the chosen blockers stay lifted from the ledger for as long as this object lives.
  bool Solve(const Party& party);
  const std::vector<Blocker*>& chosen() const { return chosen_; }
  std::span<Entry* const> EntriesOf(const Blocker& blocker) const { return {&pool_[blocker.first], blocker.count}; }
  // After a failure for plain lack of room: how many pods of the shape would fit with every blocker gone.
  std::optional<ShapeCount> reach() const { return reach_; }

 private:
  struct Presence {
    Blocker* blocker = nullptr;
    Entry* entry = nullptr;
  };
  // The cheapest way to gain room on one node.
  struct Offer {
    Price price;  // For each pod gained.
    std::vector<Blocker*> blockers;
  };
  class Scratch;

  void IndexByNode();
  std::span<const Presence> On(NodeId node) const;
  bool Clear(const Party& party, Scope scope);
  // Exact only if it is less than what is wanted.
  int64_t Reach(const ShapeCount& wanted, Scope scope);
  bool MakeRoom(const ShapeCount& wanted, Scope scope);
  std::optional<Offer> OfferOn(NodeId node, const Shape& shape, int64_t missing, Scratch& scratch);
  bool TakeUntilFits(const Party& party, Scope scope);
  bool Reprieve(std::span<Blocker* const> blockers, const Party& party, Scope scope);
  bool Suffices(const Party& party, Scope scope);
  bool OutOfWork() const;

  bool Take(Blocker& blocker, bool ask = true);
  void Return(Blocker& blocker);
  void Prune();
  void ReturnAll();

  Ledger& ledger_;
  Rankings& rankings_;
  Placer& placer_;
  Terms& terms_;
  std::vector<Blocker> blockers_;
  std::vector<Entry*> pool_;
  std::vector<Presence> presences_;  // By node, then by price.
  std::vector<uint32_t> node_starts_;
  std::vector<Blocker*> chosen_;
  boost::unordered_flat_map<const Entry*, int> lifts_;
  std::optional<ShapeCount> reach_;
  int64_t work_ = 0;
};

}  // namespace muster
