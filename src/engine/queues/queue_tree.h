#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/queues/queue_specs.h"
#include "engine/queues/quota.h"
#include "model/settings.h"

namespace muster {

// Only the tree changes one.
struct QueueNode {
  struct Books {
    std::array<Amounts, kAccounts> accounts;
    int running_gangs = 0;
    int waiting_gangs = 0;
  };

  std::string name;
  Queue spec;
  Quota limit;
  Quota reserved;
  Quota guarantee;  // For a resource that the spec does not list, the sum of the children's.
  QueueNode* parent = nullptr;
  std::vector<QueueNode*> reserving_children;  // Those with something reserved in their subtree.
  bool in_tree = false;
  const Hold* next_in_turn = nullptr;  // Kept by Holds: the starving gang that is to get this queue's next free quota.

  Books own;
  Books total;            // `own`, plus the total of every child.
  double past_share = 0;  // The decaying mean of its dominant share, as of `past_at`.
  Time past_at;

  int64_t Amount(Account account, ResourceId resource) const { return total.accounts[Index(account)][resource]; }
  int64_t Taken(ResourceId resource) const {
    return Amount(Account::kUsed, resource) + Amount(Account::kPromised, resource);
  }
  // Whether it can ever refuse anything.
  bool bounded() const {
    return !limit.empty() || !guarantee.empty() || !reserving_children.empty() || (parent && parent->bounded());
  }
  bool Covers(const QueueNode& other) const { return &other == this || (other.parent && Covers(*other.parent)); }
};

// Why a queue has no room for something.
struct QuotaRefusal {
  enum class Kind : uint8_t { kLimit, kPinned };
  Kind kind = Kind::kLimit;
  const QueueNode* queue = nullptr;  // The root stands for the whole cluster.
  ResourceId resource{};
  int64_t wanted = 0;
  int64_t taken = 0;
  int64_t withheld = 0;  // Idle, but reserved for other queues or of no use to them.
  int64_t bound = 0;
  int64_t out_of_service = 0;  // The part of `withheld` that is on nodes which take no work.

  bool for_good() const { return wanted > bound; }
};

// The queues in force and what each has taken.
class QueueTree {
 public:
  QueueTree(Ledger& ledger, const Settings& settings) : ledger_(ledger), settings_(settings) {}

  QueueSpecs& specs() { return specs_; }
  // Puts the specs in force. Nodes keep their addresses; those that left the tree last until Purge.
  void Rebuild();
  void Purge();

  QueueNode* Find(const std::string& name) const;
  // The ElasticQuota of a namespace, if it has one.
  QueueNode* OfNamespace(const std::string& ns) const;
  QueueNode& root() { return root_; }

  // Replaces `posted`, which is on `from`, by `usage` on `to`.
  void Repost(QueueNode* from, const Usage& posted, QueueNode* to, const Usage& usage, Time now);
  // The same without the bookkeeping of a lasting change, for trials.
  void Post(QueueNode& queue, const Usage& usage, int sign);
  // Pods of other schedulers take from the cluster but from no queue.
  void PostOutsider(const Entry& entry, int sign);
  // After a change to the node.
  void NoteNode(NodeId id);
  // The queues that have less taken than before.
  [[nodiscard]] std::vector<const QueueNode*> TakeEased() { return std::exchange(eased_, {}); }

  struct Ask {
    const Quota& quota;
    bool pinned = false;
    bool after_drain = false;  // As if pods that are leaving had left.
  };
  std::optional<QuotaRefusal> Refusal(const QueueNode& queue, const Ask& ask) const;
  // For more than the whole cluster has. A resource that no node has is passed over: it may be a class, or yet to come.
  std::optional<QuotaRefusal> Oversize(const Quota& quota) const;
  // The rest of `gang train ...`.
  std::string Describe(const QuotaRefusal& refusal) const;

  // Whether the queue's guarantee covers work that takes `quota`, be it still to add or already counted.
  bool Guarantees(const QueueNode& queue, const Quota& quota, bool adding) const;
  // The highest queue from `queue` up to `top` whose guarantee has room for `quota`, or null.
  const QueueNode* Guarantor(const QueueNode& queue, const Quota& quota, const QueueNode* top = nullptr) const;
  bool BelowGuarantee(const QueueNode& queue) const;
  // Its dominant share of the cluster, now and of late, for each unit of weight. The lower goes first.
  double WeightedShare(const QueueNode& queue, Time now) const;

 private:
  QueueNode& Place(const std::string& name, const Queue& spec);
  void Gather(QueueNode& node, const std::multimap<QueueNode*, QueueNode*>& children);
  int64_t Withheld(const QueueNode& below, ResourceId resource, const QueueNode& asker) const;
  int64_t ClusterAmount(ResourceId resource) const;
  int64_t IdleOutOfService(ResourceId resource) const;
  double Share(const QueueNode& queue) const;
  double PastShare(const QueueNode& queue, Time now) const;

  Ledger& ledger_;
  const Settings& settings_;
  QueueSpecs specs_;
  QueueNode root_;
  std::map<std::string, std::unique_ptr<QueueNode>> nodes_;
  std::map<std::string, QueueNode*> by_namespace_;
  Amounts outsiders_;
  std::set<NodeId> out_of_service_;
  std::vector<const QueueNode*> eased_;
};

// Usage taken off queues while a trial lasts.
class QueueTrial {
 public:
  explicit QueueTrial(QueueTree& tree) : tree_(tree) {}
  QueueTrial(const QueueTrial&) = delete;
  QueueTrial& operator=(const QueueTrial&) = delete;
  ~QueueTrial() {
    for (const auto& [queue, usage] : lifted_) tree_.Post(*queue, usage, +1);
  }

  void Lift(QueueNode* queue, const Usage& usage) {
    if (!queue || usage.postings.empty()) return;
    tree_.Post(*queue, usage, -1);
    lifted_.emplace_back(queue, usage);
  }

 private:
  QueueTree& tree_;
  std::vector<std::pair<QueueNode*, Usage>> lifted_;
};

}  // namespace muster
