#include "engine/explain/statuses.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

#include "engine/base/amounts.h"
#include "engine/gangs/member.h"
#include "engine/gangs/wait.h"
#include "engine/nodes/node_table.h"
#include "engine/quota/queue_specs.h"
#include "engine/quota/queue_tree.h"
#include "engine/quota/quota.h"

namespace muster {
namespace {

Resources ToResources(const Amounts& amounts, const ResourceNames& names) {
  Resources resources;
  for (size_t i = 0; i < amounts.size(); ++i) {
    const auto resource = static_cast<ResourceId>(i);
    const int64_t scale = QuotaScale(resource, names);
    const int64_t amount = std::min(amounts[resource], kMaxAmount);
    if (amount > 0) resources.Set(names.name(resource), (amount + scale - 1) / scale);
  }
  return resources;
}

GroupStatus StatusOf(const Gang& gang) {
  GroupStatus status{.members = static_cast<int>(gang.members.size())};
  // Only admission depends on it, and only that API stores it.
  status.has_run = gang.has_run && !gang.definition()->admitted_by.empty();
  int started = 0;
  for (const Member* member : gang.members) {
    status.running += member->pod.phase == PodPhase::kRunning ? 1 : 0;
    status.succeeded += member->pod.phase == PodPhase::kSucceeded ? 1 : 0;
    status.failed += member->pod.phase == PodPhase::kFailed ? 1 : 0;
    started += member->placed && !member->bind_unsettled() ? 1 : 0;
  }
  const int minimum = std::max(std::min(gang.definition()->min_members, gang.spec.min_members()), 1);
  const bool over = status.succeeded + status.failed == status.members;
  if (over && status.members >= minimum) {
    status.phase = status.succeeded >= minimum ? GroupPhase::kSucceeded : GroupPhase::kFailed;
  } else if (started + status.succeeded >= minimum) {
    status.phase = GroupPhase::kRunning;
  } else if (gang.members.empty() && gang.definition()->status->phase > GroupPhase::kRunning) {
    status.phase = gang.definition()->status->phase;
  } else if (gang.admitted_at != kNever) {
    status.phase = GroupPhase::kAdmitted;
  }
  return status;
}

}  // namespace

void StatusReporter::ReportGroupStatus(Gang& gang, const std::string& message) {
  Group& group = *gang.group->group;
  if (!IsOurs(cluster_, gang) || gang.key != group.ref.Key()) return;
  GroupStatus status = StatusOf(gang);
  const bool awaits_pods = gang.members.empty() && status.phase != GroupPhase::kPending;
  // A gang that its queue or its own definition keeps out of line is at no stage.
  const bool barred = gang.wait && !gang.queued() && gang.counted < gang.spec.min_members();
  if (gang.wait && (!gang.wait->has_minimum || barred) && !awaits_pods) {
    status.waiting_message = message;
    status.lacks_members = gang.wait->lacks_members && !gang.members.empty();
  }
  // Not every API stores the number of members, so that alone is no news.
  GroupStatus known = *group.status;
  if (!gang.group->reported) known.members = status.members;
  if (status == known) return;
  // It has no pod to carry the event.
  if (barred && gang.members.empty() && !status.waiting_message.empty() &&
      status.waiting_message != known.waiting_message)
    decisions_.emplace_back(Notice{group.ref, true, "Unschedulable", status.waiting_message});
  group.status = status;
  gang.group->reported = true;
  decisions_.emplace_back(ReportGroup{group.ref, std::move(status)});
}

void StatusReporter::ReportQueues() {
  QueueTree& queues = cluster_.ledger.queues();
  const ResourceNames& names = cluster_.ledger.resources();
  if (!cluster_.peers.writes_shared_statuses()) return queue_status_.clear();
  std::map<std::string, QueueStatus> reported;
  for (const auto& [key, spec] : queues.specs().objects()) {
    QueueStatus status;
    const QueueNode* node = queues.Find(QueueName(spec));
    if (node && node->spec.ref.kind == spec.ref.kind) {
      Amounts used = node->total.accounts[Index(Account::kUsed)];
      used.Add(node->total.accounts[Index(Account::kLeaving)], +1);
      status = {.used = ToResources(used, names),
                .promised = ToResources(node->total.accounts[Index(Account::kPromised)], names),
                .waiting = ToResources(node->total.accounts[Index(Account::kWaiting)], names),
                .running_gangs = node->total.running_gangs,
                .waiting_gangs = node->total.waiting_gangs};
      if (IsMusterQueue(spec)) status.in_force = node->spec;
    }
    if (const QueueSpecs::Problem* problem = queues.specs().ProblemOf(spec.ref)) {
      status.problem_reason = problem->reason;
      status.problem = problem->message;
    }
    for (const auto& [gpu_class, gpus] : spec.class_limits) {
      if (!status.problem.empty() || cluster_.definitions.gpu_classes.Find(gpu_class)) continue;
      status.problem_reason = "UnknownClass";
      status.problem =
          "its classLimits name " + gpu_class + ", but there is no such ResourceClass, so that limits nothing";
    }
    const auto before = queue_status_.find(spec.ref.uid + key);
    const bool is_new = before == queue_status_.end();
    if (!status.problem.empty() && (is_new || before->second.problem != status.problem)) {
      decisions_.emplace_back(Notice{spec.ref, true, status.problem_reason, status.problem});
    }
    // A peer's queue that Muster has never used may be in the care of the peer itself.
    const bool concerns_us =
        IsMusterQueue(spec) || cluster_.cache.AnswersTo("volcano") || !is_new || status != QueueStatus{};
    if (!concerns_us) continue;
    if (is_new || before->second != status) decisions_.emplace_back(ReportQueue{spec.ref, status});
    reported.emplace(spec.ref.uid + key, std::move(status));
  }
  queue_status_ = std::move(reported);
}

// kube-scheduler watches pods and nodes apart, so it may see the taint go before it sees a pod that was bound earlier.
bool StatusReporter::BindsAreUnseen(NodeId node) {
  constexpr Duration kWatchLag = std::chrono::seconds(2);
  const Member* latest = nullptr;
  bool unanswered = false;
  for (const Allocation* allocation : cluster_.ledger.state(node).allocations) {
    const Member* member = MemberOf(*allocation);
    if (!member || !member->ours || member->since == kNever) continue;
    unanswered |= member->bind_unsettled();
    if (!latest || std::pair(member->since, member->serial) > std::pair(latest->since, latest->serial)) latest = member;
  }
  if (!latest) return false;
  if (!lift_at_.contains(node) && !unanswered && cluster_.now >= latest->since + kWatchLag) return false;
  // The wait is set once, so that later binds, which no hold protected, cannot prolong it.
  Time& lift_at = lift_at_.try_emplace(node, kNever).first->second;
  if (lift_at == kNever && !unanswered) lift_at = cluster_.now + kWatchLag;
  if (cluster_.now >= lift_at) return false;
  cluster_.cache.TouchAt(*latest->gang, lift_at);
  return true;
}

void StatusReporter::ReportTaints() {
  const NodeTable& nodes = cluster_.ledger.nodes();
  std::vector<NodeId> changed = cluster_.ledger.holds().TakeChangedNodes();
  changed.insert(changed.end(), nodes_.begin(), nodes_.end());
  nodes_.clear();
  for (NodeId id : changed) {
    const Node* node = nodes.Get(id);
    if (!node || !cluster_.settings.node_pool.Matches(node->labels)) {
      taints_asked_.erase(nodes.name(id));
      lift_at_.erase(id);
      continue;
    }
    const bool wanted = cluster_.settings.holds.taint_nodes && cluster_.ledger.state(id).held_allocations > 0;
    const auto asked = taints_asked_.find(node->ref.name);
    const bool tainted = asked == taints_asked_.end() ? node->has_held_taint : asked->second;
    if (tainted && !wanted && BindsAreUnseen(id)) {
      if (std::ranges::count(nodes_, id) == 0) nodes_.push_back(id);
      continue;
    }
    lift_at_.erase(id);
    if (wanted != tainted) {
      taints_asked_[node->ref.name] = wanted;
      decisions_.emplace_back(MarkHeld{node->ref, wanted});
    } else if (asked != taints_asked_.end() && wanted == node->has_held_taint) {
      taints_asked_.erase(asked);
    }
  }
}

}  // namespace muster
