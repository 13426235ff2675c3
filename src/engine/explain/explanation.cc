#include "engine/explain/explanation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/amounts.h"
#include "engine/base/obstacle.h"
#include "engine/base/shape.h"
#include "engine/base/work_meter.h"
#include "engine/constraints/constraints.h"
#include "engine/explain/obstacles.h"
#include "engine/explain/wording.h"
#include "engine/gangs/claim_users.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/holds.h"
#include "engine/ledger/ledger.h"
#include "engine/ledger/transaction.h"
#include "engine/nodes/node_filter.h"
#include "engine/placement/node_fit.h"
#include "engine/placement/rankings.h"
#include "engine/policies/shared/gang_view.h"

namespace muster {
namespace {

// Pods that ask for the same.
struct PodKind {
  ShapeRef shape;
  std::vector<std::string> asks;  // Of their claims.
  std::vector<PodRequest> pods;
};

// The hardest to fit first.
std::vector<PodKind> SortIntoKinds(const Cluster& cluster, std::vector<PodRequest> pods) {
  SortHardestFirst(pods);
  std::vector<PodKind> kinds;
  for (const PodRequest& request : pods) {
    const Allocation& allocation = *request.allocation;
    std::vector<std::string> asks;
    for (const ClaimUse& use : HasClaims(*allocation.pod) ? std::span(allocation.pod->relations->device_claims)
                                                          : std::span<const ClaimUse>()) {
      if (const ResourceClaim* claim = cluster.ledger.devices().SpecOf(*allocation.pod, use))
        std::ranges::transform(claim->requests, std::back_inserter(asks), DescribeAsk);
    }
    if (kinds.empty() || kinds.back().shape != allocation.shape || kinds.back().asks != asks)
      kinds.push_back({allocation.shape, std::move(asks)});
    kinds.back().pods.push_back(request);
  }
  return kinds;
}

std::string DescribeNodes(const Obstacles::Counts& counts, const ResourceNames& names,
                          std::string_view opening = "Of") {
  std::vector<std::pair<int, std::string>> sorted;
  int total = 0;
  for (const auto& [finding, count] : counts) {
    total += count;
    std::string phrase = Describe(finding.first, names.name(finding.second));
    if (!phrase.empty() && count > 0) sorted.emplace_back(-count, std::move(phrase));
  }
  if (total == 0) return ". There are no nodes";
  if (sorted.empty()) return fmt::format(". The cluster has {}", Plural(total, "node"));
  std::ranges::sort(sorted);
  std::vector<std::string> parts;
  parts.reserve(sorted.size());
  for (const auto& [negated, phrase] : sorted)
    parts.push_back(fmt::format("{} {}", -negated, negated == -1 ? Singular(phrase) : phrase));
  return fmt::format(". {} {}, {}", opening, Plural(total, "node"), Listed(std::move(parts)));
}

std::string HeldFor(const std::set<std::string>& holders) {
  return holders.empty() ? "" : ". Capacity is held for " + FirstFew(holders);
}

// Those that have been promised some of what the queue lacks.
std::set<std::string> HoldersOfQuota(Cluster& cluster, const QuotaRefusal& refusal) {
  std::set<std::string> holders;
  for (const Hold& hold : cluster.ledger.holds().all()) {
    if (!hold.lifted && refusal.queue->Covers(*hold.queue) && hold.quota.Find(refusal.resource) > 0)
      holders.insert(hold.owner->Title());
  }
  return holders;
}

std::string DescribeGpus(const GpuRequest& gpus) {
  const std::string model = gpus.models.empty() ? "" : fmt::format("{} ", fmt::join(gpus.models, " or "));
  const std::string devices = Plural(gpus.count, model + "GPU");
  if (gpus.memory > 0) return fmt::format("{} of {}", FormatAmount(kMemory, gpus.memory), devices);
  return gpus.milli == kWholeGpu ? devices : fmt::format("{} of {}", gpus.milli / double{kWholeGpu}, devices);
}

// Its devices, and whatever else some node lacks; with neither, all that it asks for.
std::string DescribeKind(const PodKind& kind, const Obstacles& obstacles, const ResourceNames& names, bool only_kind) {
  const Shape& shape = *kind.shape;
  std::vector<std::string> parts = kind.asks;
  if (shape.direct_gpus().count > 0) parts.insert(parts.begin(), DescribeGpus(shape.direct_gpus()));
  // A reservation's places on DRA nodes have no claims to name.
  if (parts.empty() && shape.claims.least_milli > 0)
    parts.push_back(Plural(shape.claims.least_milli / kWholeGpu, "GPU"));
  for (bool all : {false, true}) {
    if (all && !parts.empty()) break;
    for (const auto& [resource, amount] : shape.requests) {
      if (resource == kPodsId || resource == kClaimedGpuId ||
          !(all || names.IsExtended(resource) || obstacles.Lacks(resource)))
        continue;
      parts.push_back(fmt::format("{} {}", FormatAmount(names.name(resource), amount), names.name(resource)));
    }
  }
  if (parts.empty()) return "room for " + Plural(std::ssize(kind.pods), "pod");
  if (!shape.demands->gpu_class.empty()) parts[0] += fmt::format(" of class {}", shape.demands->gpu_class);
  const std::string each = fmt::to_string(fmt::join(parts, " + "));
  return kind.pods.size() == 1 && only_kind ? each : fmt::format("{} x {}", kind.pods.size(), each);
}

std::string Needs(Cluster& cluster, const std::vector<PodKind>& kinds) {
  constexpr size_t kMostKindsNamed = 4;
  std::vector<std::string> parts;
  for (const PodKind& kind : std::span(kinds).first(std::min(kinds.size(), kMostKindsNamed))) {
    parts.push_back(DescribeKind(kind, FindObstacles(cluster, kind.shape, /*for_more=*/false),
                                 cluster.ledger.resources(), kinds.size() == 1));
  }
  if (kinds.size() > kMostKindsNamed) parts.emplace_back("more");
  return "needs " + Listed(std::move(parts));
}

std::string Fit(int64_t count) { return fmt::format("; {} {}", count, count == 1 ? "fits" : "fit"); }

std::string WhyNeverFits(const Ledger& ledger, const Shape& shape) {
  for (const Need& need : shape.requests) {
    const bool unknown = need.resource != kClaimedGpuId && ledger.resources().IsExtended(need.resource) &&
                         ledger.allocatable()[need.resource] == 0;
    if (unknown) return ", but no node offers " + ledger.resources().name(need.resource);
  }
  return ", but no node is large enough";
}

// The nodes have room for fewer pods of the shape than `kinds` has.
WaitingMessage ExplainShortage(Cluster& cluster, std::vector<PodKind> kinds, const ShapeRef& shape) {
  const Obstacles obstacles = FindObstacles(cluster, shape, /*for_more=*/true);
  std::erase_if(kinds, [&](const PodKind& kind) { return kind.shape != shape; });
  std::vector<std::string> parts;
  int64_t count = 0;
  for (const PodKind& kind : kinds) {
    count += std::ssize(kind.pods);
    parts.push_back(DescribeKind(kind, obstacles, cluster.ledger.resources(), kinds.size() == 1));
  }
  Rankings& rankings = cluster.placer.rankings();
  std::string text = "needs " + Listed(std::move(parts)) + (count > 1 ? Fit(rankings.Room(shape)) : "");
  const Rankings::EmptyRoom& empty = rankings.RoomWhenEmpty(shape);
  if (empty.large_enough_nodes == 0 && !obstacles.counts.empty() && !obstacles.OfOtherGpus())
    text += WhyNeverFits(cluster.ledger, *shape);
  const bool gave_up = obstacles.counts.contains({Obstacle::kTooManyDeviceSets, {}});
  const ReasonCode code = gave_up                      ? ReasonCode::kSearchIncomplete
                          : empty.on_suited_nodes == 0 ? ReasonCode::kNoSuitableNode
                                                       : ReasonCode::kInsufficientCapacity;
  return {code, text + DescribeNodes(obstacles.counts, cluster.ledger.resources()) + HeldFor(obstacles.holders)};
}

bool HasRoomByItself(Cluster& cluster, const PodKind& kind, std::vector<NodeId> beside) {
  if (cluster.placer.FindShortage(CountShapes(kind.pods))) return false;
  Transaction txn(cluster.ledger);
  return !cluster.placer.Constrained(kind.pods) || cluster.placer.picker().Greedy(kind.pods, {}, beside, txn).empty();
}

// Places what can be placed, then asks every node about the first member left over.
std::optional<WaitingMessage> ExplainLeftover(Cluster& cluster, const std::vector<PodRequest>& pods,
                                              const std::vector<PodKind>& kinds, const std::vector<NodeId>& beside) {
  Transaction txn(cluster.ledger);
  std::vector<NodeId> own = beside;
  const std::vector<PodRequest> left = cluster.placer.picker().Greedy(pods, {}, own, txn);
  if (left.empty() || cluster.work.exhausted()) return std::nullopt;
  const Allocation& allocation = *left[0].allocation;
  Obstacles obstacles = FindObstacles(cluster, allocation.shape, /*for_more=*/false);
  Obstacles::Counts& counts = obstacles.counts;
  const bool refused = counts.erase({Obstacle::kNone, ResourceId{}}) > 0;
  {
    const Checks checks = cluster.constraints.For(allocation);
    if (!checks.problem().empty()) {
      return WaitingMessage{ReasonCode::kClaimNotReady,
                            pods.size() == 1
                                ? "cannot be placed: " + checks.problem()
                                : fmt::format("cannot place {}: {}", allocation.pod->ref.name, checks.problem())};
    }
    cluster.placer.rankings().ForEachFit(allocation.shape, nullptr, [&](NodeId node, const NodeFit& /*fit*/) {
      const Obstacle refusal = checks.Refusal(node);
      for (const Booking* booking : cluster.calendar.On(node)) {
        if (refusal == Obstacle::kLentToPreemptibleOnly && booking->lent) obstacles.holders.insert(booking->Title());
      }
      return ++counts[{refusal, {}}] > 0;
    });
  }
  const std::string needs = Needs(cluster, kinds);
  txn.RollBack({});
  const ReasonCode code = refused ? ReasonCode::kConstraintsUnmet : ReasonCode::kInsufficientCapacity;
  const ResourceNames& names = cluster.ledger.resources();
  const int64_t placed = std::ssize(pods) - std::ssize(left);
  if (kinds.size() > 1 &&
      std::ranges::all_of(kinds, [&](const PodKind& kind) { return HasRoomByItself(cluster, kind, beside); })) {
    return WaitingMessage{code, needs + "; each has room by itself, but no way to place them together was found" +
                                    DescribeNodes(counts, names, fmt::format("With {} placed, of", placed))};
  }
  return WaitingMessage{
      code, needs + (pods.size() > 1 ? Fit(placed) : "") + DescribeNodes(counts, names) + HeldFor(obstacles.holders)};
}

const GroupRequest* FirstBoundSubgroup(Cluster& cluster, const GroupRequest& group) {
  for (const GroupRequest& child : group.children) {
    if (cluster.placer.topology().Required(child.topology)) return &child;
    if (const GroupRequest* inner = FirstBoundSubgroup(cluster, child)) return inner;
  }
  return nullptr;
}

WaitingMessage ExplainTopology(Cluster& cluster, const GroupRequest& group, const std::vector<PodKind>& kinds) {
  const std::string needs = Needs(cluster, kinds);
  const auto scopes = cluster.placer.RequiredScopes(group);
  if (const GroupRequest* subgroup = FirstBoundSubgroup(cluster, group)) {
    return {ReasonCode::kTopologyUnmet,
            fmt::format("{}{} with each subgroup in {}{}, and they do not fit that way", needs,
                        scopes ? " in " + DescribeRequired(group.topology) : "", DescribeRequired(subgroup->topology),
                        subgroup->exclusive ? " of its own" : "")};
  }
  if (!scopes) return {ReasonCode::kInsufficientCapacity, needs + ", and no way to place them together was found"};
  const std::string text = fmt::format("{} in {}", needs, DescribeRequired(group.topology));
  if (scopes->empty()) return {ReasonCode::kTopologyUnmet, text + ", but no node is in one"};
  const ShapeCount largest = CountShapes(group.AllPods())[0];
  int64_t most = 0;
  for (const std::vector<NodeId>& scope : *scopes)
    most = std::max(most, cluster.placer.rankings().Room(largest.shape, &scope));
  if (most >= largest.count) return {ReasonCode::kTopologyUnmet, text + ", and no one of them can take them all"};
  return {ReasonCode::kTopologyUnmet, text + Fit(most) +
                                          (group.beside.empty() ? fmt::format(" in the best of {}", scopes->size())
                                                                : " where its other members are")};
}

// More quota would not help a pod that no node can ever take, so this comes before any other reason.
std::optional<WaitingMessage> ExplainImpossible(Cluster& cluster, const std::vector<PodRequest>& pods) {
  const std::vector<ShapeCount> shapes = CountShapes(pods);
  for (const auto& [shape, count] : std::span(shapes).first(std::min(shapes.size(), 4 * kMostShapesWeighed))) {
    if (cluster.placer.rankings().RoomWhenEmpty(shape).on_suited_nodes > 0) continue;
    std::string problem = cluster.definitions.gpu_classes.Problem(*shape->demands);
    if (problem.empty()) problem = DemandsProblem(cluster.settings, *shape->demands);
    if (!problem.empty()) return WaitingMessage{ReasonCode::kPodInvalid, "cannot be placed: " + problem};
    return ExplainShortage(cluster, SortIntoKinds(cluster, pods), shape);
  }
  return std::nullopt;
}

// A starving gang's hold comes with time alone and changes nothing about why it waits, so an event tells of it.
std::string DescribeHold(const Hold& hold) {
  if (hold.awaits == Hold::Awaits::kRunningWork) return {};
  const std::string nodes = Plural(std::ssize(hold.Nodes()), "node");
  return hold.awaits == Hold::Awaits::kVictims
             ? fmt::format(". Its place on {} is held while pods there terminate", nodes)
             : fmt::format(". Capacity on {} is held for it", nodes);
}

// For a gang that lacks room or quota although it outranks running work.
std::string_view WhyItEvictsNothing(const Cluster& cluster, const Gang& gang, ReasonCode code) {
  using enum ReasonCode;
  const bool lacks_room = code == kQuotaExceeded || code == kNoSuitableNode || code == kInsufficientCapacity ||
                          code == kConstraintsUnmet || code == kTopologyUnmet;
  if (!lacks_room || cluster.cache.lowest_running_priority().value_or(INT32_MAX) >= gang.rank.priority) return {};
  return gang.terms.may_preempt ? ". The work of lower priority is protected, or evicting it would not make room"
                                : ". It may not preempt work of lower priority";
}

}  // namespace

WaitingMessage Explain(Cluster& cluster, const Reason& reason, const GroupRequest& group) {
  if (std::string blocker = DescribeBlocker(reason); !blocker.empty()) return {reason.code, std::move(blocker)};
  if (reason.quota) {
    return {
        reason.code,
        Describe(*reason.quota, cluster.ledger.resources()) +
            (reason.by_min_resources ? ". It asks for that in minResources" : "") +
            (reason.quota->promised > 0 && !reason.quota->for_good() ? HeldFor(HoldersOfQuota(cluster, *reason.quota))
                                                                     : ""),
        /*cluster_is_too_small=*/!reason.quota->queue->parent};
  }
  const WorkMeter::Limit limit(cluster.work, cluster.settings.work_per_decide / 2 + 10'000);
  const std::vector<PodRequest> pods = group.AllPods();
  const std::vector<PodKind> kinds = SortIntoKinds(cluster, pods);
  // Counting room says nothing of claims that are not in the shape, so with those fewer still may fit.
  const auto uncounted = [&](const PodKind& kind) {
    return kind.shape == reason.shortage->shape && !kind.asks.empty() && !kind.shape->claims.unallocated;
  };
  if (reason.shortage && (reason.shortage->room == 0 || std::ranges::none_of(kinds, uncounted)))
    return ExplainShortage(cluster, kinds, reason.shortage->shape);
  std::optional<WaitingMessage> leftover = ExplainLeftover(cluster, pods, kinds, group.beside);
  return leftover ? std::move(*leftover) : ExplainTopology(cluster, group, kinds);
}

WaitingMessage ExplainRequest(Cluster& cluster, Gang& gang, const GangRequest& request) {
  if (cluster.now < gang.not_before) {
    return {ReasonCode::kBindRefused, "will be tried again: the bind was refused" +
                                          (gang.bind_error.empty() ? "" : " (" + gang.bind_error + ")")};
  }
  if (std::optional<WaitingMessage> impossible = ExplainImpossible(cluster, request.group.AllPods()))
    return std::move(*impossible);
  Transaction txn(cluster.ledger);
  LiftOwnHolds(cluster, gang, txn);
  WaitingMessage message = Explain(cluster, Diagnose(cluster, gang, request), request.group);
  if (gang.hold && gang.hold->lifted) message.text += DescribeHold(*gang.hold);
  if (gang.HoldAwaits(Hold::Awaits::kVictims)) {
    message.code = ReasonCode::kWaitingForVictims;
  } else if (gang.search_gave_up && message.code != ReasonCode::kClaimNotReady) {
    message.code = ReasonCode::kSearchIncomplete;
    message.text += ". The search ran out before it had tried everything";
  }
  return message;
}

WaitingMessage ExplainWait(Cluster& cluster, Gang& gang) {
  if (const std::optional<Reason> reason = DiagnoseMinResources(cluster, gang)) return Explain(cluster, *reason, {});
  if (gang.phase == GangPhase::kAwaitingAdmission) return Explain(cluster, *gang.wait->blocker, {});
  WaitingMessage message = ExplainRequest(cluster, gang, MinimumRequest(cluster, gang));
  message.text += WhyItEvictsNothing(cluster, gang, message.code);
  return message;
}

}  // namespace muster
