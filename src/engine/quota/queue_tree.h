#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/amounts.h"
#include "engine/base/ids.h"
#include "engine/base/reason.h"
#include "engine/quota/books.h"
#include "engine/quota/queue_specs.h"
#include "engine/quota/quota.h"
#include "model/queue.h"
#include "model/settings.h"
#include "model/time.h"

namespace muster {

// Only the tree changes one.
struct QueueNode {
  std::string name;
  Queue spec;
  Quota limit;  // With its limits on classes.
  Quota per_user_limit;
  Quota reserved;
  Quota guarantee;  // For a resource that the spec does not list, the sum of the children's.
  QueueNode* parent = nullptr;
  std::vector<QueueNode*> children;
  std::vector<QueueNode*> reserving_children;  // Those with something reserved in their subtree.
  bool in_tree = false;

  Books own;
  Books total;  // `own`, plus the total of every child.
  PastShare past;
  boost::unordered_flat_map<UserId, UserAccount> users;  // Their parts of `own`.

  // What its spec says together with those above it.
  std::optional<Duration> max_runtime;
  std::optional<Duration> default_runtime;
  std::optional<Duration> max_grace_period;
  std::optional<QueueOrder> order;

  int64_t Amount(Account account, ResourceId resource) const { return total.Amount(account, resource); }
  int64_t Taken(ResourceId resource) const { return total.Taken(resource); }
  // Whether it can ever refuse anything.
  bool bounded() const {
    return !limit.empty() || !per_user_limit.empty() || !guarantee.empty() || !reserving_children.empty() ||
           (parent && parent->bounded());
  }
  bool Covers(const QueueNode& other) const { return &other == this || (other.parent && Covers(*other.parent)); }
};

// What the nodes have, in the units of a Quota. The root of the queues hands out no more.
class ClusterSupply {
 public:
  virtual ~ClusterSupply() = default;
  virtual int64_t Total(ResourceId resource) const = 0;
  // On nodes that take no work. `after_drain` adds what the terminating pods of its queues will leave there.
  virtual int64_t IdleOutOfService(ResourceId resource, bool after_drain) const = 0;
};

// The queues in force and what each has taken.
class QueueTree {
 public:
  QueueTree(const ClusterSupply& supply, ResourceNames& names, const Settings& settings)
      : supply_(supply), names_(names), settings_(settings) {
    user_names_.Intern("");
  }

  QueueSpecs& specs() { return specs_; }
  // Puts the specs in force. Nodes keep their addresses; those that left the tree last until Purge.
  void Rebuild();
  void Purge();

  QueueNode* Find(std::string_view name) const;
  // The ElasticQuota of a namespace, if it has one.
  QueueNode* OfNamespace(const std::string& ns) const;
  // The quota of Koordinator's that has this name, in any namespace.
  QueueNode* KoordinatorQuota(const std::string& name) const;
  UserId UserNamed(std::string_view name) { return user_names_.Intern(name); }
  const std::string& NameOf(UserId user) const { return user_names_.name(user); }
  QueueNode& root() { return root_; }
  // By name.
  const std::map<std::string, std::unique_ptr<QueueNode>, std::less<>>& all() const { return nodes_; }

  // Replaces `posted`, which is on `from`, by `usage` on `to`.
  void Repost(QueueNode* from, const Usage& posted, QueueNode* to, const Usage& usage, Time now);
  // The same without the bookkeeping of a lasting change, for transactions.
  void Post(QueueNode& queue, const Usage& usage, int sign);
  // Pods of other schedulers take from the cluster but from no queue.
  void PostOutsider(const Quota& quota, int sign);
  // The queues that have less taken than before.
  [[nodiscard]] std::vector<const QueueNode*> TakeEased() { return std::exchange(eased_, {}); }

  struct Ask {
    const Quota& quota;
    bool pinned = false;
    bool after_drain = false;  // As if pods that are leaving had left.
    UserId user = UserId::kNobody;
  };
  std::optional<QuotaRefusal> Refusal(const QueueNode& queue, const Ask& ask) const;
  // The part of that which is only about work that cannot be preempted.
  std::optional<QuotaRefusal> RefusalToPin(const QueueNode& queue, const Quota& quota) const;
  // For more than the whole cluster has. A resource that no node has is passed over: it may be a class, or yet to come.
  std::optional<QuotaRefusal> Oversize(const Quota& quota) const;

  // Whether the queue's guarantee covers work that takes `quota`, be it still to add or already counted.
  bool Guarantees(const QueueNode& queue, const Quota& quota, bool adding) const;
  // The highest queue from `queue` up to `top` whose guarantee has room for `quota`, or null.
  const QueueNode* Guarantor(const QueueNode& queue, const Quota& quota, const QueueNode* top = nullptr) const;
  bool BelowGuarantee(const QueueNode& queue) const;
  // Its dominant share of the cluster, now and of late, for each unit of weight. The lower goes first.
  double WeightedShare(const QueueNode& queue, Time now) const;
  // The same among the users of one queue, who all have one weight.
  double UserShare(const QueueNode& queue, UserId user, Time now) const;
  // By queue and user, without those that have had nothing to speak of.
  std::vector<RecentShare> RecentShares(Time now) const;
  // Takes up what an earlier leader knew at `as_of`, as if the shares had stayed as they were until `now`. Requires:
  // the tree is built.
  void Recall(const std::vector<RecentShare>& shares, Time as_of, Time now);

 private:
  QueueNode& Place(const std::string& name, const Queue& spec);
  void CoverNamespaces(const std::vector<QueueNode*>& quotas);
  void Gather(QueueNode& node, const std::multimap<QueueNode*, QueueNode*>& children);
  int64_t Withheld(const QueueNode& below, ResourceId resource, const QueueNode& asker) const;
  std::optional<QuotaRefusal> LimitRefusal(const QueueNode& above, const QueueNode& queue, const Need& need,
                                           const Ask& ask) const;
  std::optional<QuotaRefusal> PinnedRefusal(const QueueNode& queue, const Need& need) const;
  void Age(QueueNode& queue, UserId user, Time now);
  double Share(const Books& books) const;
  double MeanAt(const PastShare& past, double share, Time now) const;

  const ClusterSupply& supply_;
  ResourceNames& names_;
  const Settings& settings_;
  QueueSpecs specs_;
  QueueNode root_;
  std::map<std::string, std::unique_ptr<QueueNode>, std::less<>> nodes_;
  std::map<std::string, QueueNode*> by_namespace_;
  std::map<std::string, QueueNode*> koordinator_quotas_;
  NameTable<UserId> user_names_;
  Amounts outsiders_;

  std::vector<const QueueNode*> eased_;
};

}  // namespace muster
