#include "engine/waiting/waitlist.h"

#include <boost/container_hash/hash.hpp>
#include <tuple>

namespace muster {

size_t hash_value(const Signature& signature) {
  size_t hash = boost::hash_value(signature.only);
  boost::hash_combine(hash, signature.queue);
  boost::hash_combine(hash, signature.priority);
  for (const auto& [shape, count] : signature.shapes) {
    boost::hash_combine(hash, shape->serial);
    boost::hash_combine(hash, count);
  }
  return hash;
}

Line& Waitlist::Join(Gang& gang, Signature signature) {
  Line*& line = by_signature_[signature];
  if (!line) {
    auto created = std::make_unique<Line>(Line{.serial = next_serial_, .signature = std::move(signature)});
    line = lines_.emplace_hint(lines_.end(), next_serial_++, std::move(created))->second.get();
  }
  gang.line = line;
  line->gangs.insert(&gang);
  Relist(*line);
  return *line;
}

void Waitlist::Leave(Gang& gang) {
  Line* line = std::exchange(gang.line, nullptr);
  if (!line) return;
  line->gangs.erase(&gang);
  if (line->gangs.empty()) emptied_.push_back(line->serial);
  Relist(*line);
}

void Waitlist::SetAwake(Line& line, bool awake) {
  line.awake = awake;
  Relist(line);
}

void Waitlist::Relist(Line& line) {
  const bool due = line.awake && !line.gangs.empty();
  if (!due && !line.listed) return;
  Desks& desks = desks_[Index(line.signature.stage)];
  const QueueNode* queue = line.signature.queue;
  const bool was_busy = desks.contains(queue);
  Desk& desk = desks[queue];
  if (line.listed) listed_ -= desk.lines.erase(*line.listed);
  line.listed = due ? std::optional(line.head().rank) : std::nullopt;
  if (due) listed_ += desk.lines.emplace(*line.listed, &line).second ? 1 : 0;

  // A desk exists, and is listed by its parent's, exactly while it is not empty.
  for (bool is_new = !was_busy; is_new && queue->parent; queue = queue->parent) {
    is_new = !desks.contains(queue->parent);
    desks[queue->parent].children.push_back(queue);
  }
  for (queue = line.signature.queue; queue && desks.at(queue).empty(); queue = queue->parent) {
    desks.erase(queue);
    if (queue->parent) std::erase(desks.at(queue->parent).children, queue);
  }
}

Line* Waitlist::Next(const QueueNode& root, Time now) const {
  for (const Desks& desks : desks_) {
    if (!desks.empty()) return NextBelow(desks, root, now);
  }
  return nullptr;
}

bool Waitlist::Contested(const Line& line) const {
  const Desks& desks = desks_[Index(line.signature.stage)];
  for (const QueueNode* up = line.signature.queue; up; up = up->parent) {
    const Desk& desk = desks.at(up);
    if (desk.children.size() + (desk.lines.empty() ? 0 : 1) > 1) return true;
  }
  return false;
}

Line* Waitlist::NextBelow(const Desks& desks, const QueueNode& queue, Time now) const {
  const Desk& desk = desks.at(&queue);
  Line* own = desk.lines.empty() ? nullptr : desk.lines.begin()->second;
  Line* best = nullptr;
  std::tuple<int, bool, double> best_claim;
  for (const QueueNode* child : desk.children) {
    std::tuple<int, bool, double> claim;
    if (desk.children.size() > 1) {
      claim = {-child->spec.priority, !queues_.BelowGuarantee(*child), queues_.WeightedShare(*child, now)};
    }
    if (best && best_claim < claim) continue;
    Line* line = NextBelow(desks, *child, now);
    if (best && claim == best_claim && *best->listed < *line->listed) continue;
    best = line;
    best_claim = claim;
  }
  return !best || (own && *own->listed < *best->listed) ? own : best;
}

}  // namespace muster
