#include "engine/waiting/alarms.h"

#include <algorithm>

namespace muster {
namespace {

// A search for victims is dear, so the openings that might make one succeed are gathered for this long.
constexpr Duration kCreditInterval = std::chrono::seconds(1);

bool HasGuarantee(const QueueNode* queue) {
  return queue && queue->parent && (!queue->guarantee.empty() || HasGuarantee(queue->parent));
}

}  // namespace

void Alarms::Sleep(Line& line, Alarm alarm) {
  Wake(line);
  waitlist_.SetAwake(line, false);
  Sleeper& sleeper = sleepers_[&line];
  for (const Alarm::ForShape& item : alarm.shapes) {
    Watch& watch = watches_[item.shape.get()];
    watch.shape = item.shape;
    watch.top_priority = std::max(watch.top_priority, line.signature.priority);
    watch.reclaims |= HasGuarantee(line.signature.queue);
    watch.by_room.emplace(item.room, &line);
    watch.by_credit.emplace(sleeper.credits.emplace_back(watch.credit + std::max<int64_t>(item.deficit, 1)), &line);
  }
  for (Topic topic : alarm.topics) topics_[Index(topic)].insert(&line);
  for (const QueueNode* queue : alarm.queues) by_queue_[queue].insert(&line);
  if (alarm.at != kNever) by_time_.emplace(alarm.at, &line);
  sleeper.alarm = std::move(alarm);
}

void Alarms::Wake(Line& line) {
  if (line.awake) return;
  waitlist_.SetAwake(line, true);
  const auto found = sleepers_.find(&line);
  const auto& [alarm, credits] = found->second;
  for (size_t i = 0; i < alarm.shapes.size(); ++i) {
    const auto watch = watches_.find(alarm.shapes[i].shape.get());
    if (watch == watches_.end()) continue;
    watch->second.by_room.erase({alarm.shapes[i].room, &line});
    watch->second.by_credit.erase({credits[i], &line});
    if (watch->second.by_room.empty()) watches_.erase(watch);
  }
  for (Topic topic : alarm.topics) topics_[Index(topic)].erase(&line);
  for (const QueueNode* queue : alarm.queues) {
    by_queue_[queue].erase(&line);
    if (by_queue_[queue].empty()) by_queue_.erase(queue);
  }
  by_time_.erase({alarm.at, &line});
  sleepers_.erase(found);
}

void Alarms::WakeAll() {
  for (const auto& [serial, line] : waitlist_.lines()) Wake(*line);
}

void Alarms::WakeEach(const std::set<Line*>& lines) {
  for (Line* line : std::vector(lines.begin(), lines.end())) Wake(*line);
}

void Alarms::Eased(const QueueNode& queue) {
  if (const auto found = by_queue_.find(&queue); found != by_queue_.end()) WakeEach(found->second);
}

void Alarms::CollectUpTo(const Ordered& lines, int64_t bound, std::set<Line*>& due) {
  for (auto at = lines.begin(); at != lines.end() && at->first <= bound; ++at) due.insert(at->second);
}

void Alarms::Opened(const std::vector<Opening>& openings) {
  std::set<Line*> due = topics_[Index(Topic::kOpening)];
  for (auto& [shape, watch] : watches_) {
    bool gained = false;
    for (const Opening& opening : openings) {
      const NodeState& node = ledger_.state(opening.node);
      const bool has_room = Room(node, node.free, *shape) > 0;
      const int64_t credit = Credit(watch, opening, has_room);
      if ((!has_room && credit == 0) || Judge(ledger_, settings_, opening.node, *shape).unsuited != Unsuited::kNo)
        continue;
      gained |= has_room;
      watch.credit += credit;
    }
    if (gained) CollectUpTo(watch.by_room, rankings_.For(watch.shape).room(), due);
    credit_due_ |= watch.by_credit.begin()->first <= watch.credit;
  }
  WakeEach(due);
}

int64_t Alarms::Credit(const Watch& watch, const Opening& opening, bool has_room) const {
  const NodeState& node = ledger_.state(opening.node);
  const Shape& shape = *watch.shape;
  const auto could_go = [&](const Entry* entry) {
    return entry->held || (entry->member && entry->member->ours && entry->member->gang &&
                           (watch.reclaims || entry->member->gang->rank.priority < watch.top_priority));
  };
  const int64_t most = Room(node, node.empty, shape);
  int64_t credit = opening.shape ? 0 : most;
  if (opening.shape) {
    // Only a resource that was short for the most that the node can take has made a difference.
    for (const Need& need : shape.requests) {
      const int64_t freed = opening.shape->Request(need.resource);
      if (freed == 0 || (node.free.amounts[need.resource] - freed) / need.amount >= most) continue;
      credit = std::max(credit, (freed + need.amount - 1) / need.amount);
    }
    if (shape.direct_gpus().count > 0 && opening.shape->direct_gpus().count > 0) credit = most;
  }
  return credit > 0 && (has_room || std::ranges::any_of(node.entries, could_go)) ? std::min(credit, most) : 0;
}

void Alarms::Tick(Time now) {
  while (!by_time_.empty() && by_time_.begin()->first <= now) Wake(*by_time_.begin()->second);
  if (!credit_due_ || now < next_credit_check_) return;
  credit_due_ = false;
  next_credit_check_ = now + kCreditInterval;
  std::set<Line*> due;
  for (const auto& [shape, watch] : watches_) CollectUpTo(watch.by_credit, watch.credit, due);
  WakeEach(due);
}

Time Alarms::NextWake() const {
  return std::min(by_time_.empty() ? kNever : by_time_.begin()->first, credit_due_ ? next_credit_check_ : kNever);
}

}  // namespace muster
