#include <fmt/format.h>
#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/reason.h"
#include "engine/explain/grounds.h"
#include "engine/explain/inspector.h"
#include "engine/explain/remedies.h"
#include "engine/explain/tree_view.h"
#include "engine/explain/views.h"
#include "engine/explain/wording.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/member.h"
#include "engine/gangs/run_time.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/holds.h"
#include "engine/nodes/domains.h"
#include "engine/policies/shared/gpu_reports.h"
#include "engine/queue/scheduling_queue.h"
#include "engine/quota/queue_tree.h"
#include "model/gpu.h"
#include "model/grants.h"
#include "model/group.h"
#include "model/object_ref.h"
#include "model/reason_code.h"
#include "model/time.h"
#include "model/wishes.h"

namespace muster {
namespace {

int CountPending(const Gang& gang) { return static_cast<int>(std::ranges::count_if(gang.members, &Member::pending)); }

// A PodGroup that outlives its pods waits for nothing.
bool IsWaiting(const Gang& gang) { return gang.wait && (gang.wait->asks_admission || CountPending(gang) > 0); }

bool IsServedBefore(const Gang* a, const Gang* b) {
  const auto order = [](const Gang* gang) {
    const bool spares = gang->wait->has_minimum;
    Position position{spares ? EquivalenceKey::Stage::kSpares : EquivalenceKey::Stage::kMinimum, gang->rank};
    position.rank.priority = gang->wait->priority;
    return std::tuple(!gang->queued(), spares || gang->bound == 0, position);
  };
  return order(a) < order(b);
}

std::vector<const Gang*> WaitingInOrder(Cluster& cluster) {
  std::vector<const Gang*> waiting;
  for (const Gang& gang : cluster.cache.gangs()) {
    if (IsWaiting(gang)) waiting.push_back(&gang);
  }
  std::ranges::sort(waiting, IsServedBefore);
  return waiting;
}

WaitingMessage ReportedReason(const Gang& gang) {
  bool gated = false;
  for (const Member* member : gang.members) {
    if (!member->pending()) continue;
    if (!member->pod.gated && !member->pod.waiting_message.empty())
      return {member->pod.waiting_code, member->pod.waiting_message};
    gated |= member->pod.gated;
  }
  const Reason* blocker = gang.wait ? gang.wait->blocker.get() : nullptr;
  if (const Group* group = gang.definition(); group && group->status && !group->status->waiting_message.empty()) {
    const bool explained = gang.equivalents && gang.equivalents->message;
    return {explained ? gang.equivalents->message->code
            : blocker ? blocker->code
                      : ReasonCode::kNone,
            group->status->waiting_message};
  }
  if (blocker) return {blocker->code, gang.Subject() + ' ' + DescribeBlocker(*blocker)};
  return gated ? WaitingMessage{ReasonCode::kSchedulingGated, gang.Subject() + " has scheduling gates"}
               : WaitingMessage{};
}

GangView ViewOf(const Gang& gang) {
  WaitingMessage reason = ReportedReason(gang);
  using enum GangView::State;
  GangView view{.title = gang.Title(),
                .queue = !gang.queue        ? ""
                         : LacksQueue(gang) ? gang.wishes().queue
                                            : gang.queue->name,
                .priority = gang.rank.priority,
                .min_members = std::max(gang.spec.min_members(), 1),
                .bound = gang.bound,
                .waiting = CountPending(gang),
                .created = gang.rank.created,
                .reason = std::move(reason.text),
                .code = reason.code,
                .hold = gang.hold ? LabelOf(*gang.hold) : ""};
  const bool to_come = view.waiting > 0 || gang.members.empty();
  const GangView::State over = std::ranges::any_of(gang.members, &Member::leaving) ? kTerminating : kFinished;
  view.state = gang.partial() ? kPartial : gang.bound > 0 ? kRunning : to_come ? kWaiting : over;
  int64_t milli = 0;
  int64_t bound_milli = 0;
  for (const Member* member : gang.members) {
    milli += member->pending() ? member->shape().gpu_milli : 0;
    bound_milli += member->bound() ? member->shape().gpu_milli : 0;
  }
  for (const LateMembers& late : gang.wait ? std::span(gang.wait->late) : std::span<LateMembers>())
    milli += late.missing * late.shape->gpu_milli;
  if (gang.terms.ended && gang.bound > 0) {
    view.state = kEnded;
    view.priority = gang.members[0]->pod.priority;
    view.reason =
        fmt::format("its job has ended, but {} still {} GPUs. They are the first to be preempted",
                    gang.bound == 1 ? "1 pod" : Plural(gang.bound, "pod"),
                    fmt::format("hold{} {}", gang.bound == 1 ? "s" : "", static_cast<double>(bound_milli) / kWholeGpu));
  }
  view.waiting_gpus = static_cast<double>(milli) / kWholeGpu;
  return view;
}

// Of a job that Muster could stop only in a way that fails it.
std::vector<std::string> WarningsFor(const Cluster& cluster, const Gang& gang) {
  std::set<std::string> warnings;
  for (const Member* member : gang.members) {
    if (!member->job || member->pod.finished() || !FailsIfEvicted(member->job, member->job->pods.size())) continue;
    const Suspendable suspendable = SuspendableOwnerOf(*member, cluster.settings);
    if (!suspendable.owner) warnings.insert(EvictionWarning(*member->job, suspendable.why_not) + '.');
  }
  return {warnings.begin(), warnings.end()};
}

Gang* FindGang(Cluster& cluster, const ObjectRef& ref) {
  if (ref.kind == "Pod") {
    const Member* member = cluster.cache.Find(ref);
    return member && member->ours ? member->gang : nullptr;
  }
  const auto found = std::ranges::find(cluster.cache.gangs(), ref.Key(), &Gang::key);
  return found == cluster.cache.gangs().end() ? nullptr : &*found;
}

void AddPlaceInLine(Cluster& cluster, const Gang& gang, GangDetails& details) {
  constexpr size_t kMostNamed = 5;
  for (const Gang* other : WaitingInOrder(cluster)) {
    if (!other->queued() || other->queue != gang.queue) continue;
    ++details.line_length;
    if (other == &gang) details.gang.place = details.line_length;
    if (details.gang.place == 0 && details.ahead.size() < kMostNamed) details.ahead.push_back(other->Title());
  }
}

}  // namespace

std::vector<GangView> Inspector::Waiting(size_t most) const {
  std::vector<GangView> views;
  std::map<const QueueNode*, int> places;
  for (const Gang* gang : WaitingInOrder(cluster_)) {
    if (views.size() == most) break;
    views.push_back(ViewOf(*gang));
    if (gang->queued()) views.back().place = ++places[gang->queue];
  }
  return views;
}

ClusterTotals Inspector::Totals() const {
  ClusterTotals totals;
  for (const Gang& gang : cluster_.cache.gangs()) {
    if (!IsWaiting(gang)) continue;
    ++totals.waiting_gangs;
    totals.waiting_pods += CountPending(gang);
    for (const Member* member : gang.members) {
      if (member->pending() && member->pod.waiting_message.find(kMissedWebhook) != std::string::npos)
        ++totals.pods_that_missed_webhook;
    }
    totals.partial_gangs += gang.partial() ? 1 : 0;
    if (gang.queued() && !gang.wait->required.empty())
      totals.oldest_waiting = std::min(totals.oldest_waiting.value_or(kNever), gang.wait->since);
  }
  for (std::string_view kind : kHoldLabelNames) totals.holds[std::string(kind)] = 0;
  for (const Hold& hold : cluster_.ledger.holds().all()) {
    ++totals.holds[LabelOf(hold)];
    for (const Placeholder& place : hold.places)
      totals.gpus_held += static_cast<double>(place.allocation.shape->gpu_milli) / kWholeGpu;
  }
  for (const auto& [path, booking] : cluster_.calendar.all())
    totals.pending_reservations += booking.spec.status.phase == ReservationStatus::Phase::kPending ? 1 : 0;
  ForEachNode(nullptr, cluster_.ledger.nodes().size(), [&](NodeId node) {
    const GpuNode* inventory = cluster_.ledger.state(node).inventory;
    if (!inventory) return;
    for (const Gpu& gpu : inventory->gpus) {
      totals.suspect_gpus += gpu.health == GpuHealth::kSuspect && gpu.cause != "BurnInPending" ? 1 : 0;
      totals.quarantined_gpus += gpu.health == GpuHealth::kQuarantined ? 1 : 0;
    }
    const Node* host = cluster_.ledger.nodes().Get(node);
    if (!host || !cluster_.settings.node_pool.Matches(host->labels)) return;
    const Time silent_from = gpu_reports_.FreshUntil(host->ref.name);
    if (silent_from > cluster_.now) {
      totals.next_silence = std::min(totals.next_silence, silent_from);
    } else {
      ++totals.silent_agents;
    }
  });
  return totals;
}

std::optional<GangDetails> Inspector::Describe(const ObjectRef& pod_or_group) const {
  Gang* gang = FindGang(cluster_, pod_or_group);
  if (!gang) return std::nullopt;
  GangDetails details{.gang = ViewOf(*gang),
                      .tree = TreeOf(cluster_, *gang),
                      .warnings = WarningsFor(cluster_, *gang),
                      .remedies = RemediesFor(cluster_, *gang)};
  for (const Member* member : gang->members) {
    GangDetails::Member& view = details.members.emplace_back(GangDetails::Member{.pod = member->pod.ref.Path()});
    if (!member->placed) continue;
    view.node = cluster_.ledger.nodes().name(member->allocation.node);
    for (const GpuGrant& gpu : member->allocation.grants.gpus) view.gpus.push_back(gpu.uuid);
    details.declared_end = std::max(details.declared_end, DeclaredEnd(member->pod.ref));
  }
  if (gang->queued() && IsWaiting(*gang)) AddPlaceInLine(cluster_, *gang, details);
  if (gang->bound > 0) details.grounds = GroundsFor(cluster_, *gang);
  return details;
}

std::optional<Time> Inspector::DeclaredEnd(const ObjectRef& pod) const {
  const Member* member = cluster_.cache.Find(pod);
  if (!member || !member->ours || !member->placed || member->since == kNever) return std::nullopt;
  const Time end = member->gang->DeclaredEnd(*member);
  return end == kNever ? std::nullopt : std::optional(end);
}

std::optional<Inspector::Ends> Inspector::ExpectedEnds(const ObjectRef& pod) const {
  const Member* member = cluster_.cache.Find(pod);
  if (!member || !member->ours || !member->placed || !member->gang->queue) return std::nullopt;
  const Gang& gang = *member->gang;
  const Time declared = gang.DeclaredEnd(*member);
  const std::optional<RunTimeGuess> guess = GuessRunTime(cluster_, gang);
  // Work that has outrun its declared time could end at any time, or never.
  const Time bound = declared >= cluster_.now ? declared : kNever;
  if (!guess) return bound == kNever ? std::nullopt : std::optional(Ends{bound, bound, bound});
  const Time start = std::min(gang.started, member->since);
  return Ends{std::min(start + guess->least, bound), std::min(start + guess->likely, bound),
              std::min(start + guess->most, bound)};
}

std::vector<std::string> Inspector::Warnings(const ObjectRef& pod) const {
  const Gang* gang = FindGang(cluster_, pod);
  return gang ? WarningsFor(cluster_, *gang) : std::vector<std::string>();
}

double Inspector::GpusKeptForReplacements() const {
  int64_t milli = 0;
  for (const Hold& hold : cluster_.ledger.holds().all()) {
    if (hold.awaits != Hold::Awaits::kReplacements) continue;
    for (const Placeholder& place : hold.places) milli += place.allocation.shape->gpu_milli;
  }
  return static_cast<double>(milli) / kWholeGpu;
}

}  // namespace muster
