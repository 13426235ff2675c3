#include <algorithm>
#include <optional>

#include "engine/quota/queue_tree.h"

namespace muster {

namespace {

// What the user has in the queue and below it.
int64_t AmountOfUser(const QueueNode& queue, UserId user, Account account, ResourceId resource) {
  const auto found = queue.users.find(user);
  int64_t amount = found == queue.users.end() ? 0 : found->second.books.Amount(account, resource);
  for (const QueueNode* child : queue.children) amount += AmountOfUser(*child, user, account, resource);
  return amount;
}

std::optional<QuotaRefusal> UserRefusal(const QueueNode& queue, const Need& need, const QueueTree::Ask& ask) {
  const std::optional<int64_t> limit = queue.per_user_limit.Find(need.resource);
  if (!limit || ask.user == UserId::kNobody) return std::nullopt;
  const auto amount = [&](Account account) { return AmountOfUser(queue, ask.user, account, need.resource); };
  QuotaRefusal refusal{QuotaRefusal::Kind::kUserLimit, &queue, need.resource, need.amount};
  refusal.promised = amount(Account::kPromised);
  refusal.taken = amount(Account::kUsed) + refusal.promised + (ask.after_drain ? 0 : amount(Account::kLeaving));
  refusal.bound = *limit;
  return refusal.taken + need.amount > *limit ? std::optional(refusal) : std::nullopt;
}

// What nobody could take back from the work in the queue and below it, with what is guaranteed to the queues below it.
int64_t Committed(const QueueNode& queue, ResourceId resource) {
  int64_t committed = queue.own.Amount(Account::kPinned, resource);
  for (const QueueNode* child : queue.children)
    committed += std::max(child->guarantee.Find(resource).value_or(0), Committed(*child, resource));
  return committed;
}

}  // namespace

int64_t QueueTree::Withheld(const QueueNode& below, ResourceId resource, const QueueNode& asker) const {
  int64_t withheld = 0;
  for (const QueueNode* child : below.reserving_children) {
    const int64_t idle = child->Covers(asker) ? 0 : child->reserved.Find(resource).value_or(0) - child->Taken(resource);
    withheld += std::max(idle, Withheld(*child, resource, asker));
  }
  return withheld;
}

std::optional<QuotaRefusal> QueueTree::LimitRefusal(const QueueNode& above, const QueueNode& queue, const Need& need,
                                                    const Ask& ask) const {
  const ResourceId resource = need.resource;
  QuotaRefusal refusal{.queue = &above, .resource = resource, .wanted = need.amount};
  refusal.taken = above.Taken(resource) + (ask.after_drain ? 0 : above.Amount(Account::kLeaving, resource));
  refusal.promised = above.Amount(Account::kPromised, resource);
  refusal.withheld = Withheld(above, resource, queue);
  std::optional<int64_t> limit = above.limit.Find(resource);
  if (&above == &root_ && refusal.withheld > 0 && supply_.Total(resource) > 0) {
    limit = supply_.Total(resource);
    refusal.out_of_service = supply_.IdleOutOfService(resource, ask.after_drain);
    refusal.withheld += refusal.out_of_service;
    refusal.taken += std::min(outsiders_[resource], kMaxAmount);
  }
  if (!limit) return std::nullopt;
  refusal.bound = *limit;
  // A reservation that is lent until it starts is pinned but not taken, and only what can be evicted may borrow it.
  if (const int64_t lent = above.Amount(Account::kPinned, resource) - refusal.taken; ask.pinned && lent > 0) {
    refusal.taken += lent;
    refusal.promised += lent;
  }
  return refusal.taken + refusal.withheld + need.amount > *limit ? std::optional(refusal) : std::nullopt;
}

// Going up the tree, each guarantee takes in what it has room for. The rest must be found in what no sibling is owed.
std::optional<QuotaRefusal> QueueTree::PinnedRefusal(const QueueNode& queue, const Need& need) const {
  const ResourceId resource = need.resource;
  if (!root_.guarantee.Find(resource)) return std::nullopt;
  int64_t beyond = need.amount;
  for (const QueueNode* up = &queue; up; up = up->parent) {
    const int64_t guarantee = up->guarantee.Find(resource).value_or(0);
    const int64_t pinned = up->Amount(Account::kPinned, resource);
    const bool listed = up->spec.guarantee.Find(names_.name(resource)).has_value();
    if (listed && pinned + need.amount > guarantee)
      return QuotaRefusal{QuotaRefusal::Kind::kPinned, up, resource, need.amount, pinned, 0, guarantee};
    if (beyond == 0) continue;
    std::optional<int64_t> bound = listed ? guarantee : up->limit.Find(resource);
    if (up == &root_ && supply_.Total(resource) > 0) bound = supply_.Total(resource);
    const int64_t committed = Committed(*up, resource);
    if (bound && committed > pinned && committed + beyond > *bound) {
      const int64_t owed = committed - pinned - (need.amount - beyond);
      return QuotaRefusal{QuotaRefusal::Kind::kGuaranteedToOthers, up, resource, need.amount, pinned, owed, *bound};
    }
    beyond = std::max(guarantee, committed + beyond) - std::max(guarantee, committed);
  }
  return std::nullopt;
}

std::optional<QuotaRefusal> QueueTree::Refusal(const QueueNode& queue, const Ask& ask) const {
  for (const QueueNode* up = &queue; up; up = up->parent) {
    if (up->limit.empty() && up->reserving_children.empty() && up->per_user_limit.empty()) continue;
    for (const Need& need : ask.quota) {
      if (need.amount == 0) continue;
      if (std::optional<QuotaRefusal> refusal = UserRefusal(*up, need, ask)) return refusal;
      if (std::optional<QuotaRefusal> refusal = LimitRefusal(*up, queue, need, ask)) return refusal;
    }
  }
  return ask.pinned ? RefusalToPin(queue, ask.quota) : std::nullopt;
}

std::optional<QuotaRefusal> QueueTree::RefusalToPin(const QueueNode& queue, const Quota& quota) const {
  for (const Need& need : quota) {
    if (need.amount == 0) continue;
    if (std::optional<QuotaRefusal> refusal = PinnedRefusal(queue, need)) return refusal;
  }
  return std::nullopt;
}

std::optional<QuotaRefusal> QueueTree::Oversize(const Quota& quota) const {
  for (const auto& [resource, wanted] : quota) {
    const int64_t all = supply_.Total(resource);
    if (all > 0 && wanted > all)
      return QuotaRefusal{.queue = &root_, .resource = resource, .wanted = wanted, .bound = all};
  }
  return std::nullopt;
}

}  // namespace muster
