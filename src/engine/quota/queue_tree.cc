#include "engine/quota/queue_tree.h"

#include <algorithm>

namespace muster {
namespace {

// ElasticQuotas lend only to each other, as if they had a parent limited to the sum of their minimums. No object can
// have this name.
constexpr std::string_view kElasticParent = "of all ElasticQuotas";

// What all ElasticQuotas together may use: the sum of their minimums, in which a parent's stands for its children's.
Resources ElasticLimit(const std::map<std::string, Queue>& specs) {
  Resources limit;
  for (const auto& [name, spec] : specs) {
    if (!IsElasticQuota(spec)) continue;
    for (const auto& [resource, amount] : spec.guarantee) {
      const Queue* above = &spec;
      do {
        above = above->parent.empty() ? nullptr : &specs.at(above->parent);
      } while (above && !above->guarantee.Find(resource));
      if (!above) limit.Add({{resource, amount}});
    }
    // For scheduler-plugins, unlike Koordinator, a `max` with no `min` anywhere has nothing to borrow.
    if (IsKoordinatorQuota(spec)) continue;
    for (const auto& [resource, most] : spec.limit) limit.Set(resource, limit.Get(resource));
  }
  return limit;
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
  koordinator_quotas_.clear();
  for (auto& [name, node] : nodes_) {
    node->in_tree = false;
    node->parent = nullptr;
  }
  std::vector<QueueNode*> elastic;
  for (const auto& [name, spec] : specs_.in_force()) {
    QueueNode& node = Place(name, spec);
    if (IsElasticQuota(spec)) elastic.push_back(&node);
    if (IsKoordinatorQuota(spec)) koordinator_quotas_.try_emplace(spec.ref.name, &node);
  }
  if (!elastic.empty()) Place(std::string(kElasticParent), {.limit = ElasticLimit(specs_.in_force())});
  CoverNamespaces(elastic);

  std::multimap<QueueNode*, QueueNode*> children;
  for (auto& [name, node] : nodes_) {
    if (!node->in_tree) continue;
    const std::string& parent = node->spec.parent;
    node->parent = !parent.empty() ? Find(parent) : IsElasticQuota(node->spec) ? Find(kElasticParent) : &root_;
    children.emplace(node->parent, node.get());
  }
  root_.guarantee = {};
  Gather(root_, children);
}

// As in Koordinator, a quota that is named for its namespace comes first, and then one that lists the namespace.
void QueueTree::CoverNamespaces(const std::vector<QueueNode*>& quotas) {
  for (QueueNode* quota : quotas) {
    const Queue& spec = quota->spec;
    if (spec.covers_namespace && spec.ref.name == spec.ref.ns) by_namespace_.try_emplace(spec.ref.ns, quota);
  }
  for (QueueNode* quota : quotas) {
    for (const std::string& ns : quota->spec.covered_namespaces) by_namespace_.try_emplace(ns, quota);
  }
  for (QueueNode* quota : quotas) {
    if (quota->spec.covers_namespace) by_namespace_.try_emplace(quota->spec.ref.ns, quota);
  }
}

QueueNode& QueueTree::Place(const std::string& name, const Queue& spec) {
  std::unique_ptr<QueueNode>& node = nodes_[name];
  if (!node) node = std::make_unique<QueueNode>(QueueNode{.name = name});
  node->spec = spec;
  node->limit = Quota::Of(spec.limit, names_);
  for (const auto& [gpu_class, gpus] : spec.class_limits) {
    const ResourceId resource = names_.Intern(std::string(kClassResourcePrefix) + gpu_class);
    node->limit.Add(resource, InQuotaUnits(resource, gpus, names_));
  }
  node->per_user_limit = Quota::Of(spec.per_user_limit, names_);
  node->reserved = Quota::Of(spec.reserved, names_);
  node->guarantee = Quota::Of(spec.guarantee, names_);
  node->in_tree = true;
  return *node;
}

void QueueTree::Gather(QueueNode& node, const std::multimap<QueueNode*, QueueNode*>& children) {
  const Quota listed = node.guarantee;
  node.total = node.own;
  node.children.clear();
  node.reserving_children.clear();
  for (auto [at, end] = children.equal_range(&node); at != end; ++at) {
    QueueNode& child = *at->second;
    node.children.push_back(&child);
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

QueueNode* QueueTree::KoordinatorQuota(const std::string& name) const {
  const auto found = koordinator_quotas_.find(name);
  return found == koordinator_quotas_.end() ? nullptr : found->second;
}

void QueueTree::Post(QueueNode& queue, const Usage& usage, int sign) {
  queue.own.Post(usage, sign);
  if (usage.user != UserId::kNobody) queue.users[usage.user].books.Post(usage, sign);
  for (QueueNode* up = &queue; up; up = up->parent) up->total.Post(usage, sign);
}

void QueueTree::Repost(QueueNode* from, const Usage& posted, QueueNode* to, const Usage& usage, Time now) {
  if (from == to && posted == usage) return;
  if (from) Age(*from, posted.user, now);
  if (to) Age(*to, usage.user, now);
  if (from) Post(*from, posted, -1);
  if (to) Post(*to, usage, +1);
  if (!Eases(posted, from == to && posted.user == usage.user ? usage : Usage{})) return;
  for (const QueueNode* up = from; up; up = up->parent) eased_.push_back(up);
}

void QueueTree::PostOutsider(const Quota& quota, int sign) {
  for (const Need& need : quota) outsiders_.Add(need.resource, sign * need.amount);
  if (sign < 0 && !root_.reserving_children.empty()) eased_.push_back(&root_);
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

}  // namespace muster
