#include "engine/inspect/wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>

#include "engine/gangs/lineup.h"
#include "engine/holds/keeping.h"
#include "engine/placement/node_filter.h"

namespace muster {
namespace {

using Sentences = std::vector<std::string>;

std::string FirstFew(const std::set<std::string>& names) {
  constexpr size_t kMostNamed = 5;
  std::vector<std::string> shown(names.begin(), names.end());
  if (shown.size() <= kMostNamed) return fmt::to_string(fmt::join(shown, ", "));
  return fmt::format("{} and {} more", fmt::join(std::span(shown).first(kMostNamed), ", "), shown.size() - kMostNamed);
}

std::string QuotaRemedy(const QuotaRefusal& refusal, const ResourceNames& names) {
  const int64_t needed = refusal.taken + refusal.withheld + refusal.wanted;
  const auto amount = [&](int64_t value) {
    return FormatQuota(refusal.resource, value, names) + ' ' + names.name(refusal.resource);
  };
  const std::string& queue = refusal.queue->name;
  if (refusal.kind == QuotaRefusal::Kind::kPinned) {
    return fmt::format("Make it preemptible, or raise the guarantee of queue {} to {}.", queue, amount(needed));
  }
  if (!refusal.queue->parent) {
    return fmt::format("Add {} to the cluster, or reserve that much less for other queues.",
                       amount(needed - refusal.bound));
  }
  return fmt::format("Raise the limit of queue {} to {}{}.", queue, amount(needed),
                     refusal.for_good() ? "" : ", or let work in it free " + amount(needed - refusal.bound));
}

void AddWorkInTheWay(const Cluster& cluster, const Gang& gang, const Forecast& forecast, Sentences& remedies) {
  if (forecast.in_the_way.empty()) {
    if (!cluster.roster.leaving().empty()) remedies.emplace_back("Wait for terminating pods to go.");
    return;
  }
  std::set<std::string> titles;
  int32_t highest = gang.rank.priority - 1;
  bool displaceable = gang.terms.may_preempt && cluster.settings.preemption.mode != Settings::Preemption::Mode::kOff;
  for (const Member* member : forecast.in_the_way) {
    titles.insert(TitleOf(*member));
    const Gang* other = member->ours ? member->gang : nullptr;
    displaceable =
        displaceable && other && other->queue == gang.queue && other->terms.preemptible && !other->terms.exempt;
    if (other) highest = std::max(highest, other->rank.priority);
  }
  remedies.push_back(fmt::format("There is room once this work ends: {}.", FirstFew(titles)));
  if (displaceable && highest >= gang.rank.priority) {
    remedies.push_back(fmt::format("A priority above {} would let it preempt that work.", highest));
  }
}

void AddRoomRemedies(Cluster& cluster, const Gang& gang, Party party, Sentences& remedies) {
  for (Seat& seat : party.seats) seat.hint.reset();
  if (const std::optional<Forecast> forecast = ForecastPlace(cluster, party)) {
    return AddWorkInTheWay(cluster, gang, *forecast, remedies);
  }
  Trial trial(cluster.ledger);
  QueueTrial queue_trial(cluster.queues);
  std::set<std::string> holders;
  for (Hold& hold : cluster.holds.all()) {
    if (hold.gang == &gang || hold.places.empty()) continue;
    holders.insert(TitleOf(cluster, hold));
    Holds::Lift(hold, trial, queue_trial);
  }
  if (!holders.empty() && ForecastPlace(cluster, party)) {
    remedies.push_back(fmt::format("It needs capacity that is held for other work: {}.", FirstFew(holders)));
  } else {
    remedies.emplace_back(
        "No job's end would make room: relax the constraint in the reason, or add nodes that meet it.");
  }
}

void AddLineupRemedies(Cluster& cluster, Gang& gang, const Lineup& lineup, Sentences& remedies) {
  Trial trial(cluster.ledger);
  QueueTrial queue_trial(cluster.queues);
  LiftOwnClaims(gang, trial, queue_trial);
  for (const auto& [shape, count] : CountShapes(lineup.party.AllSeats())) {
    const int64_t room = cluster.rankings.For(shape).room_if_empty();
    if (room >= count) continue;
    remedies.push_back(fmt::format(
        "Add nodes that suit it, or ask for less: even empty, the cluster has room for {} of the {} that it needs.",
        room, count == 1 ? "1 pod" : fmt::format("{} pods", count)));
    return;
  }
  const auto refusal = cluster.queues.Refusal(*gang.queue, {lineup.quota, !gang.terms.preemptible});
  if (refusal) remedies.push_back(QuotaRemedy(*refusal, cluster.ledger.resources()));
  if (!cluster.placer.Fits(lineup.party)) AddRoomRemedies(cluster, gang, lineup.party, remedies);
  const bool may_starve = !gang.hold && gang.wait->stage != Stage::kElastic;
  if (const Time at = StarvesAt(cluster, gang); may_starve && at > cluster.now && at < kNever) {
    remedies.push_back(fmt::format("From {}, capacity can be held for it as other work ends.", FormatTime(at)));
  }
}

std::string Closeness(const Cluster& cluster, const Gang& gang, const std::set<NodeId>& nodes) {
  if (nodes.size() == 1) return fmt::format("All {} members share one node, so they need no network.", gang.bound);
  const TopologyWish& wish = gang.wishes().topology;
  std::vector<std::string> levels = {wish.required_level, wish.preferred_level};
  levels.insert(levels.end(), cluster.settings.topology_levels.begin(), cluster.settings.topology_levels.end());
  for (const std::string& label : levels) {
    if (label.empty()) continue;
    const Domains& level = cluster.ledger.nodes().DomainsOf(label);
    const int domain = level.of_node[Index(*nodes.begin())];
    const auto inside = [&](NodeId node) { return level.of_node[Index(node)] == domain; };
    if (domain == Domains::kNone || !std::ranges::all_of(nodes, inside)) continue;
    return fmt::format("Its {} nodes share {}={}{}.", nodes.size(), label, level.values[domain],
                       label == wish.required_level    ? ", as it requires"
                       : label == wish.preferred_level ? ", as it prefers"
                                                       : "");
  }
  return fmt::format("It spans {} nodes that share no topology level.", nodes.size());
}

void AddSuitability(const Cluster& cluster, const Member& member, Sentences& grounds) {
  int all = 0;
  int suited = 0;
  int less_preferred = 0;
  const auto judge = [&](NodeId node) { return Judge(cluster.ledger, cluster.settings, node, *member.entry.shape); };
  const int own_preference = judge(member.entry.node).preference;
  ForEachNode(nullptr, cluster.ledger.nodes().size(), [&](NodeId node) {
    const Suitability verdict = judge(node);
    const NodeState& state = cluster.ledger.state(node);
    all += verdict.unsuited != Unsuited::kGone ? 1 : 0;
    if (verdict.unsuited != Unsuited::kNo || Room(state, state.empty, *member.entry.shape) == 0) return;
    ++suited;
    less_preferred += verdict.preference < own_preference ? 1 : 0;
  });
  grounds.push_back(fmt::format("Nodes that are large enough for {} and meet its constraints: {} of {}.",
                                member.pod.ref.name, suited, all));
  if (less_preferred > 0)
    grounds.push_back(fmt::format("Its preferences rank its node above {} of them.", less_preferred));
}

void AddPacking(const Cluster& cluster, const std::set<NodeId>& nodes, Sentences& grounds) {
  int64_t total = 0;
  int64_t free = 0;
  int idle_nodes = 0;
  ForEachNode(nullptr, cluster.ledger.nodes().size(), [&](NodeId node) {
    const NodeState& state = cluster.ledger.state(node);
    const int64_t has = state.GpuMilli(state.empty);
    const int64_t left = state.GpuMilli(state.unheld);
    idle_nodes += has > 0 && left == has ? 1 : 0;
    total += nodes.contains(node) ? has : 0;
    free += nodes.contains(node) ? left : 0;
  });
  if (total == 0) return;
  grounds.push_back(fmt::format("Work is packed: {} of the {} GPUs there are in use, and {} other {} wholly free.",
                                static_cast<double>(total - free) / kWholeGpu, total / kWholeGpu, idle_nodes,
                                idle_nodes == 1 ? "node is" : "nodes are"));
}

}  // namespace

std::string TitleOf(const Member& member) {
  return member.gang ? member.gang->Title() : "pod " + member.pod.ref.Path();
}

std::string TitleOf(const Cluster& cluster, const Hold& hold) {
  if (hold.gang) return hold.gang->Title();
  for (const auto& [name, booking] : cluster.bookings) {
    if (booking.hold == &hold) return "reservation " + name;
  }
  return "a hold";
}

std::vector<std::string> RemediesFor(Cluster& cluster, Gang& gang) {
  Sentences remedies;
  std::set<std::string> gated;
  std::set<std::string> broken;
  for (const Member* member : gang.members) {
    if (member->pending() && !member->placeable()) (member->pod.gated ? gated : broken).insert(member->pod.ref.name);
  }
  if (!gated.empty()) remedies.push_back(fmt::format("Remove the scheduling gates of {}.", FirstFew(gated)));
  if (!broken.empty()) remedies.push_back(fmt::format("Correct {} and create it again.", FirstFew(broken)));
  if (!gang.wait) return remedies;

  if (gang.wait->asks_admission) {
    const Quota quota = Quota::Of(gang.spec()->min_resources, cluster.ledger.shapes().resources());
    if (const auto refusal = cluster.queues.Refusal(*gang.queue, {quota, !gang.terms.preemptible}))
      return {QuotaRemedy(*refusal, cluster.ledger.resources())};
  }
  if (!gang.wait->blocker.empty()) {
    if (!remedies.empty()) return remedies;
    return {gang.wait->lacks_members ? "Create its missing members, or lower its minimum."
                                     : "Create or correct the object that the reason names."};
  }
  if (!gang.line) return remedies;
  if (gang.wait->stage != Stage::kElastic) {
    AddLineupRemedies(cluster, gang, MinimumLineup(cluster, gang), remedies);
  } else if (const auto next = std::ranges::find_if(gang.members, &Member::placeable); next != gang.members.end()) {
    if (const auto lineup = ElasticLineup(cluster, gang, **next)) AddLineupRemedies(cluster, gang, *lineup, remedies);
  }
  return remedies;
}

std::vector<std::string> GroundsFor(Cluster& cluster, const Gang& gang) {
  std::set<NodeId> nodes;
  const Member* largest = nullptr;
  for (const Member* member : gang.members) {
    if (!member->bound()) continue;
    nodes.insert(member->entry.node);
    if (!largest || HarderToFit(*member->entry.shape, *largest->entry.shape)) largest = member;
  }
  Sentences grounds;
  if (largest->draws_on_reservation) grounds.emplace_back("It draws on a reservation there.");
  if (gang.bound > 1) grounds.push_back(Closeness(cluster, gang, nodes));
  AddSuitability(cluster, *largest, grounds);
  if (const Relations* relations = largest->pod.relations.get()) {
    if (!relations->volume_claims.empty()) grounds.emplace_back("Its volumes must be within reach of its node.");
    if (!relations->device_claims.empty()) grounds.emplace_back("Its claims are allocated devices there.");
    if (!relations->affinity.empty() || !relations->anti_affinity.empty() || !relations->spread.empty())
      grounds.emplace_back("Its affinity or spread rules tie it to where other pods are.");
  }
  if (largest->entry.shape->gpu_milli > 0) AddPacking(cluster, nodes, grounds);
  return grounds;
}

}  // namespace muster
