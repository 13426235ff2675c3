#include "engine/reports/reporter.h"

#include <algorithm>

#include "engine/reports/explanation.h"
#include "engine/waiting/min_resources.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kGatherFor = 1s;
constexpr Duration kRestPerLine = 2ms;
constexpr Duration kRestPerWrite = 20ms;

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
  int started = 0;
  for (const Member* member : gang.members) {
    status.running += member->pod.phase == PodPhase::kRunning ? 1 : 0;
    status.succeeded += member->pod.phase == PodPhase::kSucceeded ? 1 : 0;
    status.failed += member->pod.phase == PodPhase::kFailed ? 1 : 0;
    started += member->placed && !member->bind_unsettled() ? 1 : 0;
  }
  const int minimum = std::max(std::min(gang.spec()->min_members, gang.terms.min_members), 1);
  const bool over = status.succeeded + status.failed == status.members;
  if (over && status.members >= minimum) {
    status.phase = status.succeeded >= minimum ? GroupPhase::kSucceeded : GroupPhase::kFailed;
  } else if (started + status.succeeded >= minimum) {
    status.phase = GroupPhase::kRunning;
  } else if (gang.members.empty() && gang.spec()->status->phase > GroupPhase::kRunning) {
    status.phase = gang.spec()->status->phase;
  } else if (gang.admitted_at != kNever) {
    status.phase = GroupPhase::kAdmitted;
  }
  return status;
}

// For a gang that lacks room although it outranks running work.
std::string_view WhyItEvictsNothing(const Cluster& cluster, const Gang& gang) {
  const std::map<int32_t, int>& bound = cluster.bound_gangs_by_priority;
  const bool outranks = !bound.empty() && bound.begin()->first < gang.rank.priority;
  if (!outranks || gang.wait->asks_admission || (gang.hold && gang.hold->kind == Hold::Kind::kPreemption)) return {};
  return gang.terms.may_preempt ? ". The work of lower priority is protected, or evicting it would not make room"
                                : ". It may not preempt work of lower priority";
}

std::string ReasonOf(Cluster& cluster, Gang& gang) {
  if (const std::optional<QuotaRefusal> refusal = MinResourcesRefusal(cluster, gang))
    return cluster.queues.Describe(*refusal) + ". It asks for that in minResources";
  std::string reason = ExplainWait(cluster, gang);
  const bool lacks_room = reason.starts_with("needs ") || reason.starts_with("wants ");
  if (lacks_room) reason += WhyItEvictsNothing(cluster, gang);
  return reason;
}

}  // namespace

void Reporter::Note(Gang& gang) {
  if (gang.wait || (gang.spec() && gang.spec()->status)) fresh_.emplace(gang.rank.serial, &gang);
}

void Reporter::Note(const Line& line) {
  if (!line.reason) fresh_lines_.push_back(line.serial);
}

void Reporter::Forget(const Gang& gang) {
  fresh_.erase(gang.rank.serial);
  deferred_.erase(gang.rank.serial);
}

void Reporter::Report() {
  ReportTaints();
  // While gangs are still being placed, reasons would be out of date at once.
  const bool busy = cluster_.waitlist.any_awake() && !cluster_.settings.strict_fifo;
  busy_since_ = busy ? std::min(busy_since_, cluster_.now) : kNever;
  if (busy && cluster_.now < busy_since_ + kGatherFor) return;
  if (busy) busy_since_ = cluster_.now;

  const auto& lines = cluster_.waitlist.lines();
  for (uint64_t serial : std::exchange(fresh_lines_, {})) {
    if (const auto line = lines.find(serial); line != lines.end()) Explain(*line->second);
  }
  for (const auto& [serial, gang] : std::exchange(fresh_, {})) {
    const bool incomplete = gang->wait && !gang->wait->blocker.empty() && !gang->members.empty() && !gang->line;
    if (incomplete) {
      deferred_.emplace(serial, gang);
    } else {
      ReportGang(*gang);
    }
  }
  if (cluster_.now >= sweep_at_) Sweep();
  const bool anything_to_say = !lines.empty() || !cluster_.queues.specs().objects().empty();
  if (sweep_at_ == kNever && ((swept_changes_ != cluster_.changes && anything_to_say) || !deferred_.empty())) {
    sweep_at_ = std::max(cluster_.now + kGatherFor, rest_until_);
  }
}

Time Reporter::NextWake() const {
  const bool held_back = !fresh_.empty() || !fresh_lines_.empty() || sweep_at_ != kNever;
  return busy_since_ != kNever && held_back ? busy_since_ + kGatherFor : sweep_at_;
}

void Reporter::Sweep() {
  const size_t before = cluster_.decisions.size();
  for (const auto& [serial, line] : cluster_.waitlist.lines()) Explain(*line);
  for (const auto& [serial, gang] : std::exchange(fresh_, {})) ReportGang(*gang);
  ReportQueues();
  const auto writes = static_cast<int64_t>(cluster_.decisions.size() - before);
  rest_until_ = cluster_.now + kRestPerLine * std::ssize(cluster_.waitlist.lines()) + kRestPerWrite * writes;
  for (const auto& [serial, gang] : std::exchange(deferred_, {})) ReportGang(*gang);
  swept_changes_ = cluster_.changes;
  sweep_at_ = kNever;
}

void Reporter::Explain(Line& line) {
  if (line.awake || line.gangs.empty()) return;
  // Members above the minimum each have a reason of their own.
  const bool elastic = line.head().wait->stage == Stage::kElastic;
  std::string reason = elastic ? "" : ReasonOf(cluster_, line.head());
  cluster_.rankings.Trim();
  if (line.reason == reason && !elastic) return;
  line.reason = std::move(reason);
  for (Gang* gang : line.gangs) fresh_.emplace(gang->rank.serial, gang);
}

void Reporter::ReportGang(Gang& gang) {
  std::string message;
  if (gang.line && gang.line->reason && !gang.line->reason->empty()) {
    message = gang.Subject() + ' ' + *gang.line->reason;
  } else if (gang.wait && !gang.wait->blocker.empty()) {
    message = gang.Subject() + ' ' + gang.wait->blocker;
  }
  if (gang.wait) ReportMembers(gang, message);
  ReportNominations(gang);
  if (gang.spec() && gang.spec()->status) ReportGroupStatus(gang, message);
}

void Reporter::ReportMembers(Gang& gang, const std::string& message) {
  const bool elastic = gang.line && !gang.line->awake && gang.wait->stage == Stage::kElastic;
  std::map<const Shape*, std::string> by_shape;
  const auto elastic_message = [&](Member& member) {
    if (gang.hold)
      return gang.Subject() + " has its minimum; capacity is held for further members while pods terminate";
    const bool alike = !member.pod.relations && gang.terms.subgroups.empty();
    std::string& text = by_shape[alike ? member.entry.shape.get() : nullptr];
    if (alike && !text.empty()) return text;
    const std::optional<Lineup> lineup = ElasticLineup(cluster_, gang, member);
    return text = gang.Subject() + " has its minimum; this further member " +
                  (lineup ? ExplainLineup(cluster_, gang, *lineup) : "waits for the rest of its subgroup");
  };
  for (Member* member : gang.members) {
    // The API server speaks for a gated pod.
    if (!member->pending() || member->pod.gated) continue;
    const std::string& problem = member->pod.problem;
    std::string text = !problem.empty() ? "pod cannot be scheduled: " + problem
                       : elastic        ? elastic_message(*member)
                                        : message;
    if (text.empty() || text == member->pod.waiting_message) continue;
    member->reported = true;
    member->pod.waiting_message = text;
    cluster_.decisions.emplace_back(ReportWaiting{member->pod.ref, std::move(text)});
  }
}

void Reporter::ReportNominations(Gang& gang) {
  if (gang.line && gang.line->awake) return;
  std::map<std::string_view, NodeId> nominated;
  if (gang.hold && gang.hold->kind == Hold::Kind::kPreemption) {
    for (const Standin& place : gang.hold->places) nominated.emplace(place.pod.ref.uid, place.entry.node);
  }
  for (Member* member : gang.members) {
    if (!member->pending()) continue;
    const auto place = nominated.find(member->pod.ref.uid);
    const std::string node = place == nominated.end() ? "" : cluster_.ledger.nodes().name(place->second);
    if (node == member->pod.nominated_node) continue;
    member->reported = true;
    member->pod.nominated_node = node;
    cluster_.decisions.emplace_back(Nominate{member->pod.ref, node});
  }
}

void Reporter::ReportGroupStatus(Gang& gang, const std::string& message) {
  Group& group = *gang.group->group;
  const bool ours = gang.members.empty() ? cluster_.roster.AnswersTo(group.admitted_by)
                                         : std::ranges::any_of(gang.members, &Member::ours);
  if (!ours || gang.key != group.ref.Key()) return;
  GroupStatus status = StatusOf(gang);
  const bool awaits_pods = gang.members.empty() && status.phase != GroupPhase::kPending;
  // A gang that its queue or its own definition keeps out of line is at no stage.
  const bool barred = gang.wait && !gang.line && gang.counted < gang.terms.min_members;
  if (gang.wait && (gang.wait->stage != Stage::kElastic || barred) && !awaits_pods) {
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
    cluster_.decisions.emplace_back(Notice{group.ref, true, "Unschedulable", status.waiting_message});
  group.status = status;
  gang.group->reported = true;
  cluster_.decisions.emplace_back(ReportGroup{group.ref, std::move(status)});
}

void Reporter::ReportQueues() {
  QueueTree& queues = cluster_.queues;
  const ResourceNames& names = cluster_.ledger.resources();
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
    const auto before = queue_status_.find(spec.ref.uid + key);
    const bool is_new = before == queue_status_.end();
    if (!status.problem.empty() && (is_new || before->second.problem != status.problem)) {
      cluster_.decisions.emplace_back(Notice{spec.ref, true, status.problem_reason, status.problem});
    }
    // A peer's queue that Muster has never used may be in the care of the peer itself.
    const bool concerns_us =
        IsMusterQueue(spec) || cluster_.roster.AnswersTo("volcano") || !is_new || status != QueueStatus{};
    if (!concerns_us) continue;
    if (is_new || before->second != status) cluster_.decisions.emplace_back(ReportQueue{spec.ref, status});
    reported.emplace(spec.ref.uid + key, std::move(status));
  }
  queue_status_ = std::move(reported);
}

void Reporter::ReportTaints() {
  const NodeTable& nodes = cluster_.ledger.nodes();
  std::vector<NodeId> changed = cluster_.holds.TakeChangedNodes();
  changed.insert(changed.end(), nodes_.begin(), nodes_.end());
  nodes_.clear();
  for (NodeId id : changed) {
    const Node* node = nodes.Get(id);
    if (!node || !cluster_.settings.node_pool.Matches(node->labels)) {
      taints_asked_.erase(nodes.name(id));
      continue;
    }
    const bool wanted = cluster_.settings.holds.taint_nodes && cluster_.ledger.state(id).held_entries > 0;
    const auto asked = taints_asked_.find(node->ref.name);
    if (wanted != (asked == taints_asked_.end() ? node->has_held_taint : asked->second)) {
      taints_asked_[node->ref.name] = wanted;
      cluster_.decisions.emplace_back(MarkHeld{node->ref, wanted});
    } else if (asked != taints_asked_.end() && wanted == node->has_held_taint) {
      taints_asked_.erase(asked);
    }
  }
}

}  // namespace muster
