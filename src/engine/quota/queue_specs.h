#pragma once

#include <map>
#include <string>

#include "model/object_ref.h"
#include "model/queue.h"

namespace muster {

// Far more levels than any organisation has. Every charge to a queue goes through all those above it.
inline constexpr int kMaxQueueDepth = 32;

// The name by which pods and other queues know a queue.
std::string QueueName(const Queue& queue);

inline bool IsMusterQueue(const Queue& queue) { return queue.ref.kind.starts_with("muster.dev/"); }

inline bool IsElasticQuota(const Queue& queue) { return queue.ref.kind.ends_with("/ElasticQuota"); }
inline bool IsKoordinatorQuota(const Queue& queue) { return queue.ref.kind == "scheduling.sigs.k8s.io/ElasticQuota"; }

// Keeps a valid tree of queue specs in force, whatever the objects say: a queue whose object would break the tree
// keeps its last good spec, or stays out if it never had one.
class QueueSpecs {
 public:
  struct Problem {
    std::string reason;
    std::string message;
  };

  // True if the tree may have changed.
  bool Set(Queue queue);
  bool Remove(const ObjectRef& ref);
  void Resolve();

  // By ObjectRef::Key.
  const std::map<std::string, Queue>& objects() const { return objects_; }
  // By name. Parents exist, and there is no cycle.
  const std::map<std::string, Queue>& in_force() const { return in_force_; }
  // Null if the object's spec is in force as it stands, and can be honoured.
  const Problem* ProblemOf(const ObjectRef& ref) const;
  // Why there is no queue of this name although an object has it; null if none has.
  const Problem* ProblemOfName(const std::string& name) const;

 private:
  using Specs = std::map<std::string, Queue>;
  void Recall();
  Specs Valid(Specs specs);
  Specs Wanted();
  bool RejectOrphans(Specs& specs);
  bool RejectCycles(Specs& specs);
  bool RejectTooDeep(Specs& specs);
  bool RejectExcess(Specs& specs);
  void NoteLimitsBelowGuarantees();
  bool IsChanged(const Queue& queue) const;
  void Reject(Specs& specs, const std::string& name, Problem problem);

  Specs objects_;
  Specs in_force_;
  Specs recalled_;  // By ObjectRef::Key: what each status says was in force. Used by the first Resolve.
  std::map<std::string, Problem> problems_;  // By ObjectRef::Key.
};

}  // namespace muster
