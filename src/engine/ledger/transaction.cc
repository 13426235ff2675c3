#include "engine/ledger/transaction.h"

namespace muster {

void Transaction::Lift(Hold& hold) {
  for (Placeholder& place : hold.places) Lift(place.allocation);
  LiftPromise(hold);
}

void Transaction::LiftPromise(Hold& hold) {
  if (std::exchange(hold.lifted, true)) return;
  ledger_->queues().Post(*hold.queue, hold.promise, -1);
  posted_.push_back({hold.queue, hold.promise, -1, &hold});
}

void Transaction::LiftJuniors(const Hold& hold) {
  for (NodeId node : hold.Nodes()) {
    if (ledger_->state(node).held_allocations == 0) continue;
    for (Allocation* other : std::vector(ledger_->state(node).allocations)) {
      if (other->hold && hold.Precedes(*other->hold)) Lift(*other);
    }
  }
}

void Transaction::Post(QueueNode& queue, const Usage& usage, int sign) {
  if (usage.postings.empty()) return;
  ledger_->queues().Post(queue, usage, sign);
  ledger_->work().Spend(2);
  posted_.push_back({&queue, usage, sign});
}

void Transaction::RollBack(Savepoint mark) {
  for (; toggled_.size() > mark.first; toggled_.pop_back()) {
    Allocation& allocation = *toggled_.back();
    allocation.charged ? ledger_->Release(allocation) : ledger_->Charge(allocation);
  }
  for (; posted_.size() > mark.second; posted_.pop_back()) {
    const Posted& posted = posted_.back();
    ledger_->queues().Post(*posted.queue, posted.usage, -posted.sign);
    if (posted.lifted) posted.lifted->lifted = false;
  }
}

}  // namespace muster
