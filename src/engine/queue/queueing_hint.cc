#include "engine/queue/queueing_hint.h"

#include <algorithm>
#include <optional>

#include "engine/gangs/member.h"
#include "engine/placement/group_request.h"

namespace muster {

void QueueingHint::Add(const ForShape& watch) {
  // A gang of very many shapes is woken by any opening instead.
  if (shapes.size() > 4 * kMostShapesWeighed) return Add(Event::kOpening);
  const auto same = std::ranges::find(shapes, watch.shape, &ForShape::shape);
  if (same == shapes.end()) return shapes.push_back(watch);
  same->room = std::min(same->room, watch.room);
  same->deficit = std::min(same->deficit, watch.deficit);
}

void QueueingHint::Add(Cluster& cluster, const Gang& gang, const Reason& reason) {
  at = std::min(at, reason.retry_at);
  if (reason.code == ReasonCode::kBindRefused) return;
  if (reason.quota) queues.push_back(reason.quota->queue);
  // Nodes that come add to what the root of the queues has.
  if (reason.quota && !reason.quota->queue->parent) Add(Event::kOpening);
  if (reason.code != ReasonCode::kWaitingForVictims && gang.terms.may_preempt) Add(Event::kVictims);
  if (reason.budgets_in_the_way) Add(Event::kBudgets);
  if (reason.by_min_resources) return;
  queues.insert(queues.end(), reason.spent_guarantees.begin(), reason.spent_guarantees.end());
  // The rankings count what is kept for the gang as taken. An opening on a node of its own hold always wakes it.
  if (!gang.wait->bookings.empty() ||
      std::ranges::any_of(gang.members, [](const Member* m) { return m->migration != nullptr; }))
    Add(Event::kOpening);
  if (reason.steered) Add(Event::kOpening);
  if (reason.constrained) Add(Event::kObjects);

  if (const std::optional<Shortage>& shortage = reason.shortage) {
    for (const ShapeRef& shape : reason.unarranged) {
      if (shape != shortage->shape) Add({shape});
    }
    if (reason.constrained && !reason.unarranged.empty()) Add(Event::kOpening);
    const int64_t room = cluster.placer.rankings().Room(shortage->shape) + shortage->wanted - shortage->room;
    return Add(
        {shortage->shape, room, reason.reach && cluster.ledger.holds().empty() ? shortage->wanted - *reason.reach : 1});
  }
  if (reason.quota) return;
  for (const ShapeRef& shape : reason.unarranged) Add({shape});
  if (reason.constrained || gang.hold) Add(Event::kOpening);
  if (reason.needs_company) Add(Event::kArrival);
}

}  // namespace muster
