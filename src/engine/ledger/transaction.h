#pragma once

#include <boost/container/small_vector.hpp>
#include <utility>
#include <vector>

#include "engine/ledger/allocation.h"
#include "engine/ledger/holds.h"
#include "engine/ledger/ledger.h"
#include "engine/quota/queue_tree.h"
#include "engine/quota/quota.h"

namespace muster {

// Tentative changes to a ledger's nodes, devices and quota, undone in reverse order unless committed. It is the only
// way to try something. Costs O(changes), never O(cluster).
class Transaction {
 public:
  using Savepoint = std::pair<size_t, size_t>;

  explicit Transaction(Ledger& ledger) : ledger_(&ledger) {}
  Transaction(Transaction&& other) noexcept
      : ledger_(other.ledger_),
        toggled_(std::exchange(other.toggled_, {})),
        posted_(std::exchange(other.posted_, {})) {}
  Transaction& operator=(Transaction&&) = delete;
  ~Transaction() { RollBack({}); }

  void Charge(Allocation& allocation) { ledger_->Charge(*toggled_.emplace_back(&allocation)); }
  // Sets the allocation aside, unless it already is.
  void Lift(Allocation& allocation) {
    if (allocation.charged) ledger_->Release(*toggled_.emplace_back(&allocation));
  }
  // Sets aside its places and its promise, unless they already are.
  void Lift(Hold& hold);
  void LiftPromise(Hold& hold);
  // Sets aside the places of other holds on its nodes that it precedes.
  void LiftJuniors(const Hold& hold);
  // Adds to a queue's books (+1), or takes from them (-1).
  void Post(QueueNode& queue, const Usage& usage, int sign);

  Savepoint mark() const { return {toggled_.size(), posted_.size()}; }
  void RollBack(Savepoint mark);
  // Requires: no hold is lifted.
  void Commit() {
    toggled_.clear();
    posted_.clear();
  }

 private:
  struct Posted {
    QueueNode* queue;
    Usage usage;
    int sign;
    Hold* lifted = nullptr;
  };

  Ledger* ledger_;
  boost::container::small_vector<Allocation*, 4> toggled_;
  std::vector<Posted> posted_;
};

}  // namespace muster
