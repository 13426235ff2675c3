#include "engine/holds/holds.h"

#include <algorithm>

namespace muster {

void Hold::Cover(const std::vector<Seat>& seats) {
  for (const Seat& seat : seats) {
    Entry& entry = places.emplace_back(*seat.entry->pod, seat.entry->shape).entry;
    entry.node = seat.entry->node;
    entry.grants = seat.entry->grants;
  }
}

std::vector<NodeId> Hold::Nodes() const {
  std::vector<NodeId> nodes;
  nodes.reserve(places.size());
  for (const Standin& place : places) nodes.push_back(place.entry.node);
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

Hold& Holds::Begin(Hold hold, Time now, const Quota& quota) {
  if (hold.gang && hold.gang->hold) End(*hold.gang->hold, now);
  Hold& begun = holds_.emplace_back(std::move(hold));
  begun.serial = next_serial_++;
  if (begun.short_queue) begun.short_queue->next_in_turn = &begun;
  Quota promised = begun.places.empty() ? quota : Quota{};
  for (Standin& place : begun.places) {
    place.entry.held = true;
    place.entry.hold = &begun;
    ledger_.Charge(place.entry);
    promised.Add(place.entry, ledger_);
    changed_nodes_.push_back(place.entry.node);
  }
  begun.promise.Add(Account::kPromised, promised);
  const bool pinned = begun.gang ? !begun.gang->terms.preemptible : begun.kind == Hold::Kind::kReservation;
  if (pinned) begun.promise.Add(Account::kPinned, promised);
  if (begun.gang) {
    begun.gang->hold = &begun;
    begun.queue = begun.gang->queue;
  }
  queues_.Repost(nullptr, {}, begun.queue, begun.promise, now);
  return begun;
}

void Holds::End(Hold& hold, Time now) {
  for (Standin& place : hold.places) {
    ledger_.Vacate(place.entry);
    changed_nodes_.push_back(place.entry.node);
  }
  queues_.Repost(hold.queue, hold.promise, nullptr, {}, now);
  if (hold.gang) hold.gang->hold = nullptr;
  if (hold.short_queue) hold.short_queue->next_in_turn = nullptr;
  starvation_ended_ |= hold.kind == Hold::Kind::kStarvation;
  holds_.erase(std::ranges::find(holds_, &hold, [](const Hold& other) { return &other; }));
}

void Holds::MoveTo(Hold& hold, QueueNode* queue, Time now) {
  queues_.Repost(std::exchange(hold.queue, queue), hold.promise, queue, hold.promise, now);
}

void Holds::LiftJuniors(const Hold& hold, Trial& trial, Time now) const {
  const auto waits = [](const Hold& other) {
    return other.kind == Hold::Kind::kStarvation || other.kind == Hold::Kind::kPreemption;
  };
  for (NodeId node : hold.Nodes()) {
    for (Entry* entry : std::vector(ledger_.state(node).entries)) {
      if (!entry->hold) continue;
      const bool later = entry->hold->serial > hold.serial;
      // A reservation is laid out anew with each draw, so its serial says nothing against a hold that waits.
      const bool junior = entry->hold->kind == Hold::Kind::kReservation
                              ? hold.gang && !waits(hold)
                              : waits(*entry->hold) && (later || !waits(hold));
      // Work that backfills a hold is charged on top of it, and so would seem to have taken a preemptor's place.
      const bool backfilled = hold.kind == Hold::Kind::kPreemption && entry->hold->needed_at > now;
      if (junior || backfilled) trial.Lift(*entry);
    }
  }
}

void Holds::Lift(Hold& hold, Trial& trial, QueueTrial& queue_trial) {
  for (Standin& place : hold.places) trial.Lift(place.entry);
  queue_trial.Lift(hold.queue, hold.promise);
}

}  // namespace muster
