#include "engine/queue/scheduling_queue.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <iterator>
#include <tuple>
#include <utility>

#include "engine/gangs/member.h"
#include "engine/ledger/holds.h"

namespace muster {
namespace {

// Whether all that bears on the member's chances can be told from a key.
bool FitsAKey(const Member& member, const Member& first) {
  const Relations* relations = member.pod.relations.get();
  if (member.migration || !member.pod.nominated_node.empty()) return false;
  if (!relations || !first.pod.relations) return !relations && !first.pod.relations;
  const bool claims_in_shape = relations->device_claims.empty() ||
                               (member.shape().claims.unallocated && member.allocation.shared_claims.empty());
  return claims_in_shape && !NeedsCompany(member.pod) && relations->anti_affinity.empty() &&
         relations->host_ports == first.pod.relations->host_ports &&
         relations->volume_claims == first.pod.relations->volume_claims;
}

}  // namespace

EquivalenceKey EquivalenceKey::Of(const Gang& gang, Time now) {
  const Wait& wait = *gang.wait;
  // What a gang evicted for must not go to another whose queue has its turn first.
  const bool first_claim = gang.phase == GangPhase::kRepairing || gang.HoldAwaits(Hold::Awaits::kVictims) ||
                           (gang.phase == GangPhase::kStarting && gang.HoldAwaits(Hold::Awaits::kReplacements));
  EquivalenceKey key{.stage = first_claim                         ? Stage::kFirstClaim
                              : gang.phase == GangPhase::kGrowing ? Stage::kSpares
                                                                  : Stage::kMinimum,
                     .queue = gang.queue,
                     .user = gang.user,
                     .priority = wait.priority};
  const bool has_history =
      gang.hold || gang.singular || gang.not_before > now || gang.lapsed_at || gang.starves_from > now;
  const bool plain = gang.phase == GangPhase::kStarting && wait.late.empty() && wait.min_resources.empty() &&
                     gang.spec.flat() &&
                     std::ssize(wait.required) == std::ranges::count_if(gang.members, &Member::pending);
  if (has_history || !plain ||
      !std::ranges::all_of(wait.required, [&](const Member* member) { return FitsAKey(*member, *wait.required[0]); })) {
    key.only = &gang;
    return key;
  }
  key.preemptible = gang.terms.preemptible;
  key.may_preempt = gang.terms.may_preempt;
  if (wait.required.size() == 1) {
    key.shapes.push_back({wait.required[0]->allocation.shape, 1});
  } else {
    std::vector<PodRequest> pods;
    pods.reserve(wait.required.size());
    for (Member* member : wait.required) pods.push_back({&member->allocation});
    std::ranges::move(CountShapes(pods), std::back_inserter(key.shapes));
  }
  if (!gang.wishes().topology.empty()) key.topology = gang.terms.wishes;
  key.relations = wait.required[0]->pod.relations;
  key.bookings = wait.bookings;
  return key;
}

bool EquivalenceKey::operator==(const EquivalenceKey& other) const {
  const auto plain = [](const EquivalenceKey& key) {
    return std::tie(key.only, key.stage, key.queue, key.user, key.priority, key.preemptible, key.may_preempt,
                    key.shapes, key.bookings);
  };
  const bool same_topology =
      topology && other.topology ? topology->topology == other.topology->topology : topology == other.topology;
  const bool same_relations = relations && other.relations
                                  ? relations->host_ports == other.relations->host_ports &&
                                        relations->volume_claims == other.relations->volume_claims
                                  : relations == other.relations;
  return plain(*this) == plain(other) && same_topology && same_relations;
}

size_t hash_value(const EquivalenceKey& key) {
  size_t hash = boost::hash_value(std::tuple(key.only, key.queue, key.user, key.priority));
  for (const auto& [shape, count] : key.shapes) boost::hash_combine(hash, shape->serial * 1024 + count);
  if (key.relations && !key.relations->volume_claims.empty())
    boost::hash_combine(hash, key.relations->volume_claims[0].name);
  return hash;
}

Position EquivalenceClass::position() const {
  Position position{key.stage, head().rank};
  position.rank.priority = key.priority;
  return position;
}

EquivalenceClass& SchedulingQueue::Join(Gang& gang, EquivalenceKey key) {
  EquivalenceClass*& equivalents = by_key_[key];
  if (!equivalents) {
    auto created = std::make_unique<EquivalenceClass>(EquivalenceClass{.serial = next_serial_, .key = std::move(key)});
    equivalents = classes_.emplace_hint(classes_.end(), next_serial_++, std::move(created))->second.get();
  }
  gang.equivalents = equivalents;
  equivalents->gangs.insert(&gang);
  gang.queued_runtime = gang.terms.expected_runtime;
  if (gang.queued_runtime) equivalents->runtimes.insert(*gang.queued_runtime);
  ++gangs_;
  Relist(*equivalents);
  return *equivalents;
}

void SchedulingQueue::Leave(Gang& gang) {
  EquivalenceClass* equivalents = std::exchange(gang.equivalents, nullptr);
  if (!equivalents) return;
  equivalents->gangs.erase(&gang);
  if (gang.queued_runtime) equivalents->runtimes.erase(equivalents->runtimes.find(*gang.queued_runtime));
  --gangs_;
  if (equivalents->gangs.empty()) emptied_.push_back(equivalents);
  Relist(*equivalents);
}

void SchedulingQueue::Sweep(const std::function<void(EquivalenceClass&)>& wake, bool all) {
  for (EquivalenceClass* equivalents : emptied_) {
    if (!equivalents->gangs.empty()) continue;
    wake(*equivalents);
    SetState(*equivalents, EquivalenceClass::State::kActive);
    equivalents->message.reset();
  }
  emptied_.clear();
  if (!all && classes_.size() < drop_at_) return;
  std::erase_if(classes_,
                [this](const auto& item) { return item.second->gangs.empty() && by_key_.erase(item.second->key) > 0; });
  drop_at_ = 2 * classes_.size() + 128;
  for (ActiveByQueue& active : active_) std::erase_if(active, [](const auto& item) { return item.second.empty(); });
}

void SchedulingQueue::SetState(EquivalenceClass& equivalents, EquivalenceClass::State state) {
  if (equivalents.state == state) return;
  if (equivalents.state == EquivalenceClass::State::kPaused) std::erase(paused_, &equivalents);
  if (state == EquivalenceClass::State::kPaused) paused_.push_back(&equivalents);
  equivalents.state = state;
  Relist(equivalents);
}

EquivalenceClass* SchedulingQueue::Unpause() {
  if (paused_.empty()) return nullptr;
  EquivalenceClass* first = paused_.front();
  SetState(*first, EquivalenceClass::State::kActive);
  return first;
}

void SchedulingQueue::Relist(EquivalenceClass& equivalents) {
  const bool due = equivalents.state == EquivalenceClass::State::kActive && !equivalents.gangs.empty();
  if (!due && !equivalents.listed) return;
  ActiveByQueue& active = active_[equivalents.key.stage == EquivalenceKey::Stage::kFirstClaim ? 0 : 1];
  const QueueNode* queue = equivalents.key.queue;
  Active* own = &active[queue];
  bool was_empty = own->empty();
  std::map<Position, EquivalenceClass*>& classes = own->classes[equivalents.key.user];
  if (equivalents.listed) listed_ -= classes.erase(*equivalents.listed);
  equivalents.listed = due ? std::optional(equivalents.position()) : std::nullopt;
  if (due) listed_ += classes.emplace(*equivalents.listed, &equivalents).second ? 1 : 0;
  if (classes.empty()) own->classes.erase(equivalents.key.user);
  // A queue is listed by its parent exactly while it has something active.
  for (; queue->parent && was_empty != own->empty(); queue = queue->parent) {
    const bool listed = !own->empty();
    own = &active[queue->parent];
    was_empty = own->empty();
    listed ? own->children.push_back(queue) : void(std::erase(own->children, queue));
  }
}

EquivalenceClass* SchedulingQueue::Next(const QueueNode& root, Time now) const {
  for (const ActiveByQueue& active : active_) {
    const auto top = active.find(&root);
    if (top != active.end() && !top->second.empty()) return NextBelow(active, root, now);
  }
  return nullptr;
}

bool SchedulingQueue::Contested(const EquivalenceClass& equivalents) const {
  for (const QueueNode* up = equivalents.key.queue; up; up = up->parent) {
    const auto found = active_[1].find(up);
    if (found != active_[1].end() && found->second.children.size() + (found->second.classes.empty() ? 0 : 1) > 1)
      return true;
  }
  return false;
}

EquivalenceClass* SchedulingQueue::NextWithin(const Active& active, const QueueNode& queue, Time now) const {
  if (active.classes.size() == 1) return active.classes.begin()->second.begin()->second;
  EquivalenceClass* best = nullptr;
  std::tuple<int64_t, EquivalenceKey::Stage, double> best_claim;
  for (const auto& [user, classes] : active.classes) {
    const auto& [position, next] = *classes.begin();
    std::tuple claim(-int64_t{position.rank.priority}, position.stage, -1.0);
    if (best && best_claim < claim) continue;
    const bool by_share = position.stage != EquivalenceKey::Stage::kFirstClaim && !next->head().wishes().bumped;
    if (by_share) std::get<double>(claim) = queues_.UserShare(queue, user, now);
    if (best && (best_claim < claim || (claim == best_claim && *best->listed < position))) continue;
    best = next;
    best_claim = claim;
  }
  return best;
}

EquivalenceClass* SchedulingQueue::NextBelow(const ActiveByQueue& active, const QueueNode& queue, Time now) const {
  const Active& here = active.at(&queue);
  EquivalenceClass* own = NextWithin(here, queue, now);
  EquivalenceClass* best = nullptr;
  // A queue whose next turn is for spare members comes after every queue that has a gang to start.
  std::tuple<bool, int, bool, double> best_claim;
  for (const QueueNode* child : here.children) {
    std::tuple<bool, int, bool, double> claim;
    if (here.children.size() > 1)
      claim = {false, -child->spec.priority, !queues_.BelowGuarantee(*child), queues_.WeightedShare(*child, now)};
    if (best && best_claim < claim) continue;
    EquivalenceClass* next = NextBelow(active, *child, now);
    std::get<0>(claim) = next->key.stage == EquivalenceKey::Stage::kSpares;
    if (best && (best_claim < claim || (claim == best_claim && *best->listed < *next->listed))) continue;
    best = next;
    best_claim = claim;
  }
  return !best || (own && *own->listed < *best->listed) ? own : best;
}

}  // namespace muster
