#include <fmt/format.h>
#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/reason.h"
#include "engine/explain/gpu_count.h"
#include "engine/explain/grounds.h"
#include "engine/explain/inspector.h"
#include "engine/explain/remedies.h"
#include "engine/explain/start_forecast.h"
#include "engine/explain/tree_view.h"
#include "engine/explain/views.h"
#include "engine/explain/wording.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/member.h"
#include "engine/gangs/run_time.h"
#include "engine/gangs/terms.h"
#include "engine/gangs/wait.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/holds.h"
#include "engine/nodes/domains.h"
#include "engine/nodes/node_traits.h"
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

// Within each queue, as SchedulingQueue serves them while the users' shares stay as they are.
std::vector<Gang*> WaitingInOrder(Cluster& cluster) {
  using Stage = EquivalenceKey::Stage;
  std::map<std::pair<const QueueNode*, UserId>, double> shares;
  std::vector<std::pair<std::tuple<bool, bool, int64_t, Stage, double, Rank>, Gang*>> ranked;
  for (Gang& gang : cluster.cache.gangs()) {
    if (!IsWaiting(gang)) continue;
    const bool spares = gang.wait->has_minimum;
    const bool first_claim = !spares && gang.bound > 0;
    const auto [share, is_new] = shares.try_emplace({gang.queue, gang.user});
    if (is_new) share->second = cluster.ledger.queues().UserShare(*gang.queue, gang.user, cluster.now);
    Rank rank = gang.rank;
    rank.priority = gang.wait->priority;
    ranked.emplace_back(
        std::tuple(!gang.queued(), !first_claim, -int64_t{rank.priority}, spares ? Stage::kSpares : Stage::kMinimum,
                   first_claim || gang.wishes().bumped ? -1.0 : share->second, rank),
        &gang);
  }
  std::ranges::sort(ranked, [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<Gang*> waiting;
  waiting.reserve(ranked.size());
  for (const auto& [order, gang] : ranked) waiting.push_back(gang);
  return waiting;
}

WaitingMessage ReportedReason(const Gang& gang) {
  if (std::ranges::any_of(gang.members, [](const Member* member) { return AwaitsKueue(*member); }))
    return {ReasonCode::kSchedulingGated, gang.Subject() + " waits for Kueue to admit it"};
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

bool IsLost(const Cluster& cluster, const Member& member) {
  return member.bound() && IsUnreachable(cluster.ledger.nodes().Get(member.allocation.node));
}

GangView ViewOf(Cluster& cluster, const Gang& gang) {
  WaitingMessage reason = ReportedReason(gang);
  using enum GangView::State;
  GangView view{.title = gang.Title(),
                .queue = QueueNameOf(gang),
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
  GpuCount wanted;
  for (const Member* member : gang.members) {
    if (member->pending()) wanted.Add(cluster.ledger, member->allocation);
    bound_milli += member->placed ? member->shape().gpu_milli : 0;
  }
  for (const LateMembers& late : gang.wait ? std::span(gang.wait->late) : std::span<LateMembers>())
    milli += late.missing * late.shape->gpu_milli;
  const auto lost = std::ranges::find_if(gang.members, [&](const Member* member) { return IsLost(cluster, *member); });
  if (lost != gang.members.end()) {
    view.state = kLost;
    view.reason = fmt::format("pod {} is on node {}, which is gone or does not answer", (*lost)->pod.ref.name,
                              cluster.cache.NodeNameOf(**lost));
  }
  if (const auto left = std::ranges::count_if(gang.members, &Member::placed); gang.terms.ended && left > 0) {
    view.state = kEnded;
    view.priority = gang.members[0]->pod.priority;
    view.reason =
        fmt::format("its job has ended, but {} still {} GPUs. They are the first to be preempted", Plural(left, "pod"),
                    fmt::format("hold{} {}", left == 1 ? "s" : "", static_cast<double>(bound_milli) / kWholeGpu));
  }
  view.waiting_gpus = wanted.gpus() + static_cast<double>(milli) / kWholeGpu;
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

JobView JobViewOf(Cluster& cluster, const Gang& gang) {
  JobView job{.gang = ViewOf(cluster, gang),
              .object = gang.group ? gang.group->ref : gang.members[0]->pod.ref,
              .user = gang.wishes().user};
  // The message on its pods may be from before it was held.
  if (gang.wait && gang.wait->blocker && !gang.wait->lacks_members) {
    job.gang.code = gang.wait->blocker->code;
    job.gang.reason = gang.Subject() + ' ' + DescribeBlocker(*gang.wait->blocker);
  } else if (job.gang.code == ReasonCode::kNone && gang.wait && gang.wait->blocker) {
    job.gang.code = gang.wait->blocker->code;
  }
  job.code = gang.phase == GangPhase::kAwaitingAdmission ? "AwaitingAdmission" : NameOf(job.gang.code);
  int64_t milli = 0;
  for (const Member* member : gang.members) milli += member->placed ? member->shape().gpu_milli : 0;
  // Its queue's books also know of MIG slices and shared claims.
  int64_t charged = 0;
  for (const Usage::Posting& posting : gang.usage.postings)
    charged += cluster.ledger.resources().IsGpu(posting.resource) && posting.account != Account::kPinned &&
                       posting.account != Account::kPromised
                   ? posting.amount
                   : 0;
  if (gang.members.empty() && gang.definition())
    charged = cluster.settings.accelerators.CountIn(gang.definition()->min_resources) * kWholeGpu;
  job.gpus = std::max(job.gang.waiting_gpus + static_cast<double>(milli) / kWholeGpu,
                      static_cast<double>(charged) / kWholeGpu);
  return job;
}

// `jobs` begins with those of `line`.
void AddEstimates(Cluster& cluster, std::span<Gang* const> line, std::vector<JobView>& jobs) {
  constexpr size_t kMostEstimated = 2'000;
  constexpr int64_t kWork = 2'000'000;
  line = line.first(std::min(line.size(), kMostEstimated));
  const std::vector<Time> likely = ForecastStarts(cluster, line, &Inspector::Ends::likely, kWork);
  const auto bound = [&](Time Inspector::Ends::* which) {
    return cluster.history.empty() ? likely : ForecastStarts(cluster, line, which, kWork);
  };
  const std::vector<Time> earliest = bound(&Inspector::Ends::soonest);
  const std::vector<Time> latest = bound(&Inspector::Ends::latest);
  for (size_t i = 0; i < line.size(); ++i) {
    if (likely[i] < kNever)
      jobs[i].start = {likely[i], std::min(earliest[i], likely[i]), std::max(latest[i], likely[i])};
  }
}

// Gangs that would fare alike share the remedies of the first.
void AddRemedies(Cluster& cluster, std::span<Gang* const> line, std::vector<JobView>& jobs) {
  const int64_t until = cluster.work.spent() + 4'000'000;
  std::map<const EquivalenceClass*, size_t> firsts;
  for (size_t i = 0; i < line.size(); ++i) {
    const EquivalenceClass* equivalents = line[i]->equivalents;
    const size_t first = equivalents ? firsts.try_emplace(equivalents, i).first->second : i;
    if (first != i) {
      jobs[i].remedies = jobs[first].remedies;
      // When capacity can be held for a gang goes by its own age.
      std::erase_if(jobs[i].remedies, [](const std::string& remedy) { return remedy.ends_with(kHeldAsWorkEnds); });
    } else if (!equivalents || cluster.work.spent() < until) {
      // Some of its scans are not metered.
      if (equivalents)
        cluster.work.Spend(std::ssize(cluster.cache.gangs()) + static_cast<int64_t>(cluster.ledger.nodes().size()));
      jobs[i].remedies = RemediesFor(cluster, *line[i]);
    }
  }
}

}  // namespace

std::vector<JobView> Inspector::Jobs(Detail detail) const {
  std::vector<Gang*> line = WaitingInOrder(cluster_);
  for (Gang& gang : cluster_.cache.gangs()) {
    const bool held_without_pods = gang.members.empty() && gang.wait && gang.wishes().held && !gang.has_run;
    if (held_without_pods && IsOurs(cluster_, gang)) line.push_back(&gang);
  }
  std::vector<JobView> jobs;
  std::map<const QueueNode*, int> places;
  for (const Gang* gang : line) {
    jobs.push_back(JobViewOf(cluster_, *gang));
    if (gang->queued()) jobs.back().gang.place = ++places[gang->queue];
  }
  for (size_t i = 0; i < line.size(); ++i) jobs[i].line_length = line[i]->queued() ? places[line[i]->queue] : 0;
  if (detail >= Detail::kEstimates) AddEstimates(cluster_, line, jobs);
  if (detail >= Detail::kRemedies) AddRemedies(cluster_, line, jobs);
  const auto runs = [](const Member* member) { return member->ours && member->placed; };
  for (const Gang& gang : cluster_.cache.gangs()) {
    // A PodGroup that has a workload is listed as that.
    const bool awaits_pods =
        gang.members.empty() && gang.wait && !gang.has_run && !gang.group->parent && IsOurs(cluster_, gang);
    if (!IsWaiting(gang) && (awaits_pods || std::ranges::any_of(gang.members, runs)))
      jobs.push_back(JobViewOf(cluster_, gang));
  }
  return jobs;
}

std::string Inspector::QueueOf(const std::string& ns, const Wishes& wishes) const {
  const QueueChoice choice = ChooseQueue(cluster_, ns, wishes.queue, wishes.queue_is_hint);
  return choice.refusal ? choice.refusal->culprit.name : choice.queue->name;
}

std::vector<GangView> Inspector::Waiting(size_t most) const {
  std::vector<GangView> views;
  std::map<const QueueNode*, int> places;
  for (const Gang* gang : WaitingInOrder(cluster_)) {
    if (views.size() == most) break;
    views.push_back(ViewOf(cluster_, *gang));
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
  GangDetails details{.gang = ViewOf(cluster_, *gang),
                      .tree = TreeOf(cluster_, *gang),
                      .warnings = WarningsFor(cluster_, *gang),
                      .remedies = RemediesFor(cluster_, *gang)};
  for (const Member* member : gang->members) {
    GangDetails::Member& view = details.members.emplace_back(GangDetails::Member{.pod = member->pod.ref.Path()});
    if (!member->placed) continue;
    if (IsLost(cluster_, *member)) view.state = "lost";
    view.node = cluster_.ledger.nodes().name(member->allocation.node);
    for (const GpuGrant& gpu : member->allocation.grants.gpus) view.gpus.push_back(gpu.uuid);
    details.declared_end = std::max(details.declared_end, DeclaredEnd(member->pod.ref));
  }
  if (gang->queued() && IsWaiting(*gang)) AddPlaceInLine(cluster_, *gang, details);
  if (details.gang.state == GangView::State::kLost) {
    details.remedies.emplace_back("Bring the node back, or delete its Node object so that its pods are removed.");
  } else if (details.gang.state == GangView::State::kEnded) {
    details.remedies = {"Delete the job or its leftover pods to free what they hold."};
  } else if (gang->bound > 0) {
    details.grounds = GroundsFor(cluster_, *gang);
  }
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
  return member && member->ours ? EndsOf(cluster_, *member->gang, member) : std::nullopt;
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
