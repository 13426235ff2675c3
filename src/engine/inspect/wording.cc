#include "engine/inspect/wording.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <span>

#include "engine/gangs/lineup.h"
#include "engine/gangs/terms.h"
#include "engine/holds/keeping.h"
#include "engine/placement/node_filter.h"
#include "engine/waiting/min_resources.h"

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

// The work that ends soonest need not be the lowest, so this clears the queue's work from the bottom up.
void AddPriorityRemedy(Cluster& cluster, const Gang& gang, const Party& party, Sentences& remedies) {
  const Settings::Preemption& preemption = cluster.settings.preemption;
  if (!gang.terms.may_preempt || preemption.mode == Settings::Preemption::Mode::kOff) return;
  std::map<int32_t, std::vector<Entry*>> by_priority;
  for (const Gang& other : cluster.roster.gangs()) {
    if (&other == &gang || other.queue != gang.queue || !other.terms.preemptible || other.terms.exempt) continue;
    for (Member* member : other.members) {
      const bool young = member->since > cluster.now - preemption.min_runtime;
      if (member->ours && member->bound() && !member->draws_on_reservation && !young)
        by_priority[other.rank.priority].push_back(&member->entry);
    }
  }
  Trial trial(cluster.ledger);
  for (const auto& [serial, member] : cluster.roster.leaving()) trial.Lift(member->entry);
  for (const auto& [priority, entries] : by_priority) {
    for (Entry* entry : entries) trial.Lift(*entry);
    if (!cluster.placer.Fits(party)) continue;
    if (priority >= gang.rank.priority)
      remedies.push_back(fmt::format("A priority above {} would let it preempt work in its queue.", priority));
    return;
  }
}

void AddWorkInTheWay(Cluster& cluster, const Gang& gang, const Party& party, const Forecast& forecast,
                     Sentences& remedies) {
  if (forecast.in_the_way.empty()) {
    if (!cluster.roster.leaving().empty()) remedies.emplace_back("Wait for terminating pods to go.");
    return;
  }
  std::set<std::string> titles;
  for (const Member* member : forecast.in_the_way) titles.insert(TitleOf(*member));
  remedies.push_back(fmt::format("There is room once this work ends: {}.", FirstFew(titles)));
  AddPriorityRemedy(cluster, gang, party, remedies);
}

Shape ToleratingAll(Shape shape) {
  Demands demands = *shape.demands;
  demands.tolerations = {{.any_value = true}};
  shape.demands = std::make_shared<const Demands>(std::move(demands));
  return shape;
}

int RoomWithEveryGpu(const NodeState& state, const Shape& shape) {
  NodeState mended{.devices = state.devices};
  for (DirectGpu& device : mended.devices) device.usable = true;
  return Room(mended, state.empty, shape);
}

// Empty for a cause that nobody is likely to undo.
std::string Cure(Unsuited cause, const std::string& nodes) {
  switch (cause) {
    case Unsuited::kCordoned:
      return fmt::format("Uncordon {}.", nodes);
    case Unsuited::kTainted:
      return fmt::format("Tolerate the taints of {}, or remove them.", nodes);
    case Unsuited::kUnselected:
      return fmt::format("Change its node selector or affinity, or the labels of {}.", nodes);
    case Unsuited::kLacksTrait:
      return fmt::format("Take out of muster.dev/needs what is lacking on {}.", nodes);
    case Unsuited::kOtherGpus:
      return fmt::format("Ask for a kind of GPU that is found on {}.", nodes);
    case Unsuited::kBadGpu:
      return fmt::format("Return the cordoned or quarantined GPUs of {} to use, with `muster gpus release`.", nodes);
    default:
      return {};
  }
}

// Names the nodes that would give it `lacking` more places, by what keeps it off them. False if they are not enough.
bool AddCures(const Cluster& cluster, const Shape& shape, int64_t lacking, Sentences& remedies) {
  struct Barred {
    std::set<std::string> nodes;
    int64_t room = 0;
  };
  std::map<Unsuited, Barred> by_cause;
  int64_t total = 0;
  const Shape tolerant = ToleratingAll(shape);
  ForEachNode(nullptr, cluster.ledger.nodes().size(), [&](NodeId node) {
    // Lifting a cordon or a taint is no use on a node that is unsuited in another way too.
    Unsuited cause = Judge(cluster.ledger, cluster.settings, node, tolerant).unsuited;
    if (cause == Unsuited::kNo) cause = Judge(cluster.ledger, cluster.settings, node, shape).unsuited;
    const NodeState& state = cluster.ledger.state(node);
    int room = Room(state, state.empty, shape);
    if (cause == Unsuited::kNo) {
      cause = Unsuited::kBadGpu;
      room = RoomWithEveryGpu(state, shape) - room;
    }
    if (room <= 0 || Cure(cause, {}).empty()) return;
    by_cause[cause].nodes.insert(cluster.ledger.nodes().name(node));
    by_cause[cause].room += room;
    total += room;
  });
  if (total < lacking) return false;
  const bool one_will_do = std::ranges::any_of(by_cause, [&](const auto& item) { return item.second.room >= lacking; });
  for (const auto& [cause, barred] : by_cause) {
    if (!one_will_do || barred.room >= lacking) remedies.push_back(Cure(cause, FirstFew(barred.nodes)));
  }
  return true;
}

void AddRoomRemedies(Cluster& cluster, const Gang& gang, Party party, Sentences& remedies) {
  for (Seat& seat : party.seats) seat.hint.reset();
  if (const std::optional<Forecast> forecast = ForecastPlace(cluster, party)) {
    return AddWorkInTheWay(cluster, gang, party, *forecast, remedies);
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
    if (AddCures(cluster, *shape, count - room, remedies)) return;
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
  int shunned = 0;
  const auto judge = [&](NodeId node) { return Judge(cluster.ledger, cluster.settings, node, *member.entry.shape); };
  // Its own preferences alone, without the penalties for a soft taint or a suspect GPU.
  Shape unwary = ToleratingAll(*member.entry.shape);
  unwary.gpu_milli = 0;
  const auto liking = [&](NodeId node) { return Judge(cluster.ledger, cluster.settings, node, unwary).preference; };
  const int own_liking = liking(member.entry.node);
  const int own_preference = judge(member.entry.node).preference;
  ForEachNode(nullptr, cluster.ledger.nodes().size(), [&](NodeId node) {
    const Suitability verdict = judge(node);
    const NodeState& state = cluster.ledger.state(node);
    all += verdict.unsuited != Unsuited::kGone ? 1 : 0;
    if (verdict.unsuited != Unsuited::kNo || Room(state, state.empty, *member.entry.shape) == 0) return;
    ++suited;
    if (verdict.preference < own_preference) ++(liking(node) < own_liking ? less_preferred : shunned);
  });
  grounds.push_back(fmt::format("Nodes that are large enough for {} and meet its constraints: {} of {}.",
                                member.pod.ref.name, suited, all));
  if (const Unsuited own = judge(member.entry.node).unsuited; !Describe(own).empty()) {
    grounds.push_back(fmt::format("Its own is no longer one of them: it is among those that {}.", Describe(own)));
    return;
  }
  if (less_preferred > 0)
    grounds.push_back(fmt::format("Its preferences rank its node above {} of them.", less_preferred));
  if (shunned > 0) grounds.push_back(fmt::format("A suspect GPU or a soft taint counts against {} of them.", shunned));
}

bool IsWhollyFree(const Cluster& cluster, NodeId id) {
  const Node* node = cluster.ledger.nodes().Get(id);
  const NodeState& state = cluster.ledger.state(id);
  if (!node || node->cordoned || !cluster.settings.node_pool.Matches(node->labels)) return false;
  if (const GpuNode* inventory = state.inventory.get()) {
    if (!inventory->cordoned.empty() || std::ranges::count(inventory->gpus, GpuHealth::kQuarantined, &Gpu::health) > 0)
      return false;
  }
  const int64_t has = state.GpuMilli(state.empty);
  return has > 0 && state.GpuMilli(state.free) == has;
}

void AddPacking(const Cluster& cluster, const std::set<NodeId>& nodes, Sentences& grounds) {
  int64_t total = 0;
  int64_t free = 0;
  int idle_nodes = 0;
  ForEachNode(nullptr, cluster.ledger.nodes().size(), [&](NodeId node) {
    const NodeState& state = cluster.ledger.state(node);
    const int64_t has = state.GpuMilli(state.empty);
    const int64_t left = state.GpuMilli(state.unheld);
    idle_nodes += !nodes.contains(node) && IsWhollyFree(cluster, node) ? 1 : 0;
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

bool LacksQueue(Cluster& cluster, const Gang& gang) {
  if (!gang.wait || gang.wait->blocker.empty() || gang.queue->name != kDefaultQueue || gang.queue->spec.closed)
    return false;
  const std::string& ns = gang.group ? gang.group->ref.ns : gang.members[0]->pod.ref.ns;
  return !ChooseQueue(cluster, ns, gang.wishes().queue, gang.wishes().queue_is_hint).refusal.empty();
}

std::vector<std::string> RemediesFor(Cluster& cluster, Gang& gang) {
  Sentences remedies;
  std::set<std::string> gated;
  std::set<std::string> broken;
  std::set<std::string> failed;
  int live = 0;
  for (const Member* member : gang.members) {
    if (member->pod.phase == PodPhase::kFailed) failed.insert(member->pod.ref.name);
    live += member->counts() || member->pending() ? 1 : 0;
    if (member->pending() && !member->placeable()) (member->pod.gated ? gated : broken).insert(member->pod.ref.name);
  }
  if (!gated.empty()) remedies.push_back(fmt::format("Remove the scheduling gates of {}.", FirstFew(gated)));
  if (!broken.empty()) remedies.push_back(fmt::format("Correct {} and create it again.", FirstFew(broken)));
  if (!failed.empty() && live > 0 && live < gang.terms.min_members)
    remedies.push_back(fmt::format("Replace the members that have failed: {}.", FirstFew(failed)));
  if (!gang.wait) return remedies;

  if (const auto refusal = MinResourcesRefusal(cluster, gang))
    return {QuotaRemedy(*refusal, cluster.ledger.resources())};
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
