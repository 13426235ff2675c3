#include "engine/quota/queue_tree.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace muster {
namespace {

// ElasticQuotas lend only to each other, as if they had a parent limited to the sum of their minimums. No object can
// have this name.
constexpr std::string_view kElasticParent = "of all ElasticQuotas";

void Book(QueueNode::Books& books, const Usage& usage, int sign) {
  for (const Usage::Posting& posting : usage.postings) {
    books.accounts[Index(posting.account)].Add(posting.resource, sign * posting.amount);
  }
  books.running_gangs += sign * usage.running_gangs;
  books.waiting_gangs += sign * usage.waiting_gangs;
}

void Inherit(const QueueNode& parent, QueueNode& child) {
  const auto lower = [](std::optional<Duration> a, std::optional<Duration> b) {
    return a && b ? std::min(a, b) : a ? a : b;
  };
  child.max_runtime = lower(child.spec.max_runtime, parent.max_runtime);
  child.max_grace_period = lower(child.spec.max_grace_period, parent.max_grace_period);
  child.default_runtime = child.spec.default_runtime ? child.spec.default_runtime : parent.default_runtime;
  child.order = child.spec.order ? child.spec.order : parent.order;
}

// Whether going from `before` to `after` gives anything back.
bool Eases(const Usage& before, const Usage& after) {
  const auto sum = [](const Usage& usage, ResourceId resource, bool with_leaving) {
    int64_t amount = 0;
    for (const Usage::Posting& posting : usage.postings) {
      if (posting.resource != resource || posting.account == Account::kWaiting) continue;
      if (with_leaving || posting.account != Account::kLeaving) amount += posting.amount;
    }
    return amount;
  };
  return std::ranges::any_of(before.postings, [&](const Usage::Posting& posting) {
    return posting.account != Account::kWaiting &&
           (sum(after, posting.resource, true) < sum(before, posting.resource, true) ||
            sum(after, posting.resource, false) < sum(before, posting.resource, false));
  });
}

}  // namespace

void QueueTree::Rebuild() {
  specs_.Resolve();
  by_namespace_.clear();
  for (auto& [name, node] : nodes_) {
    node->in_tree = false;
    node->parent = nullptr;
  }
  Queue elastic_parent;
  for (const auto& [name, spec] : specs_.in_force()) {
    QueueNode& node = Place(name, spec);
    if (!spec.covers_namespace) continue;
    by_namespace_.try_emplace(spec.ref.ns, &node);
    elastic_parent.limit.Add(spec.guarantee);
    // For scheduler-plugins, unlike Koordinator, a `max` with no `min` anywhere has nothing to borrow.
    if (!spec.ref.kind.starts_with("scheduling.x-k8s.io/")) continue;
    for (const auto& [resource, most] : spec.limit)
      elastic_parent.limit.Set(resource, elastic_parent.limit.Get(resource));
  }
  if (!by_namespace_.empty()) Place(std::string(kElasticParent), elastic_parent);

  std::multimap<QueueNode*, QueueNode*> children;
  for (auto& [name, node] : nodes_) {
    if (!node->in_tree) continue;
    const std::string parent = node->spec.covers_namespace ? std::string(kElasticParent) : node->spec.parent;
    node->parent = parent.empty() ? &root_ : Find(parent);
    children.emplace(node->parent, node.get());
  }
  root_.guarantee = {};
  Gather(root_, children);
}

QueueNode& QueueTree::Place(const std::string& name, const Queue& spec) {
  std::unique_ptr<QueueNode>& node = nodes_[name];
  if (!node) node = std::make_unique<QueueNode>(QueueNode{.name = name});
  node->spec = spec;
  node->limit = Quota::Of(spec.limit, names_);
  node->reserved = Quota::Of(spec.reserved, names_);
  node->guarantee = Quota::Of(spec.guarantee, names_);
  node->in_tree = true;
  return *node;
}

void QueueTree::Gather(QueueNode& node, const std::multimap<QueueNode*, QueueNode*>& children) {
  const Quota listed = node.guarantee;
  node.total = node.own;
  node.reserving_children.clear();
  for (auto [at, end] = children.equal_range(&node); at != end; ++at) {
    QueueNode& child = *at->second;
    Inherit(node, child);
    Gather(child, children);
    for (size_t i = 0; i < kAccounts; ++i) node.total.accounts[i].Add(child.total.accounts[i], +1);
    node.total.running_gangs += child.total.running_gangs;
    node.total.waiting_gangs += child.total.waiting_gangs;
    if (!child.reserved.empty() || !child.reserving_children.empty()) node.reserving_children.push_back(&child);
    for (const Need& need : child.guarantee) {
      if (!listed.Find(need.resource)) node.guarantee.Add(need.resource, need.amount);
    }
  }
}

void QueueTree::Purge() {
  std::erase_if(eased_, [this](const QueueNode* queue) { return !queue->in_tree && queue != &root_; });
  std::erase_if(nodes_, [](const auto& item) { return !item.second->in_tree; });
}

QueueNode* QueueTree::Find(std::string_view name) const {
  const auto found = nodes_.find(name);
  return found != nodes_.end() && found->second->in_tree ? found->second.get() : nullptr;
}

QueueNode* QueueTree::OfNamespace(const std::string& ns) const {
  const auto found = by_namespace_.find(ns);
  return found == by_namespace_.end() ? nullptr : found->second;
}

void QueueTree::Post(QueueNode& queue, const Usage& usage, int sign) {
  Book(queue.own, usage, sign);
  for (QueueNode* up = &queue; up; up = up->parent) Book(up->total, usage, sign);
}

void QueueTree::Repost(QueueNode* from, const Usage& posted, QueueNode* to, const Usage& usage, Time now) {
  if (from == to && posted == usage) return;
  for (QueueNode* start : {from, to}) {
    for (QueueNode* up = start; up && up != &root_; up = up->parent) {
      if (up->past_at == now) continue;
      up->past_share = PastShare(*up, now);
      up->past_at = now;
    }
  }
  if (from) Post(*from, posted, -1);
  if (to) Post(*to, usage, +1);
  if (!Eases(posted, from == to ? usage : Usage{})) return;
  for (const QueueNode* up = from; up; up = up->parent) eased_.push_back(up);
}

void QueueTree::PostOutsider(const Quota& quota, int sign) {
  for (const Need& need : quota) outsiders_.Add(need.resource, sign * need.amount);
  if (sign < 0 && !root_.reserving_children.empty()) eased_.push_back(&root_);
}

int64_t QueueTree::Withheld(const QueueNode& below, ResourceId resource, const QueueNode& asker) const {
  int64_t withheld = 0;
  for (const QueueNode* child : below.reserving_children) {
    const int64_t idle = child->Covers(asker) ? 0 : child->reserved.Find(resource).value_or(0) - child->Taken(resource);
    withheld += std::max(idle, Withheld(*child, resource, asker));
  }
  return withheld;
}

std::optional<QuotaRefusal> QueueTree::Refusal(const QueueNode& queue, const Ask& ask) const {
  for (const QueueNode* up = &queue; up; up = up->parent) {
    if (up->limit.empty() && up->reserving_children.empty() && !ask.pinned) continue;
    for (const auto& [resource, wanted] : ask.quota) {
      if (wanted == 0) continue;
      QuotaRefusal refusal{.queue = up, .resource = resource, .wanted = wanted};
      refusal.taken = up->Taken(resource) + (ask.after_drain ? 0 : up->Amount(Account::kLeaving, resource));
      refusal.promised = up->Amount(Account::kPromised, resource);
      refusal.withheld = Withheld(*up, resource, queue);
      std::optional<int64_t> limit = up->limit.Find(resource);
      if (up == &root_ && refusal.withheld > 0 && supply_.Total(resource) > 0) {
        limit = supply_.Total(resource);
        refusal.out_of_service = supply_.IdleOutOfService(resource);
        refusal.withheld += refusal.out_of_service;
        refusal.taken += std::min(outsiders_[resource], kMaxAmount);
      }
      refusal.bound = limit.value_or(0);
      // A reservation that is lent until it starts is pinned but not taken, and only what can be evicted may borrow it.
      if (const int64_t lent = up->Amount(Account::kPinned, resource) - refusal.taken; ask.pinned && lent > 0) {
        refusal.taken += lent;
        refusal.promised += lent;
      }
      if (limit && refusal.taken + refusal.withheld + wanted > *limit) return refusal;

      if (!ask.pinned || !up->spec.guarantee.Find(names_.name(resource))) continue;
      refusal = {QuotaRefusal::Kind::kPinned,  up, resource, wanted, up->Amount(Account::kPinned, resource), 0,
                 *up->guarantee.Find(resource)};
      if (refusal.taken + wanted > refusal.bound) return refusal;
    }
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

// What decides is the scarce thing: work that uses devices is judged by the guarantee of devices alone. Otherwise a
// queue with guaranteed CPU and one with guaranteed GPUs could each take from the other without end.
bool QueueTree::Guarantees(const QueueNode& queue, const Quota& quota, bool adding) const {
  if (queue.guarantee.empty()) return false;
  const auto extended = [this](const Need& need) { return names_.IsExtended(need.resource); };
  const bool uses_devices = std::ranges::any_of(quota, extended);
  bool covered = false;
  for (const Need& need : quota) {
    const std::optional<int64_t> guaranteed = queue.guarantee.Find(need.resource);
    if (!guaranteed || extended(need) != uses_devices) continue;
    if (queue.Taken(need.resource) + (adding ? need.amount : 0) > *guaranteed) return false;
    covered = true;
  }
  return covered;
}

const QueueNode* QueueTree::Guarantor(const QueueNode& queue, const Quota& quota, const QueueNode* top) const {
  const QueueNode* guarantor = nullptr;
  for (const QueueNode* up = &queue; up->parent; up = up->parent) {
    if (Guarantees(*up, quota, /*adding=*/true)) guarantor = up;
    if (up == top) break;
  }
  return guarantor;
}

bool QueueTree::BelowGuarantee(const QueueNode& queue) const {
  const auto extended = [this](const Need& need) { return names_.IsExtended(need.resource); };
  const bool lists_devices = std::ranges::any_of(queue.guarantee, extended);
  return !queue.guarantee.empty() && std::ranges::all_of(queue.guarantee, [&](const Need& need) {
    return extended(need) != lists_devices || queue.Taken(need.resource) < need.amount;
  });
}

double QueueTree::Share(const QueueNode& queue) const {
  const Amounts& used = queue.total.accounts[Index(Account::kUsed)];
  double share = 0;
  for (size_t i = 0; i < used.size(); ++i) {
    const auto resource = static_cast<ResourceId>(i);
    const int64_t all = resource == kPodsId || used[resource] == 0 ? 0 : supply_.Total(resource);
    if (all > 0) share = std::max(share, static_cast<double>(used[resource]) / static_cast<double>(all));
  }
  return share;
}

double QueueTree::PastShare(const QueueNode& queue, Time now) const {
  if (now == queue.past_at) return queue.past_share;
  if (settings_.usage_half_life <= Duration{0}) return 0;
  const double kept = std::exp2(-std::chrono::duration<double>(now - queue.past_at) / settings_.usage_half_life);
  return queue.past_share * kept + Share(queue) * (1 - kept);
}

double QueueTree::WeightedShare(const QueueNode& queue, Time now) const {
  return (Share(queue) + PastShare(queue, now)) / std::max(queue.spec.weight, 1);
}

}  // namespace muster
