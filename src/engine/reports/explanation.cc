#include "engine/reports/explanation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "engine/reports/obstacles.h"

namespace muster {
namespace {

std::string Plural(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string Listed(std::vector<std::string> items) {
  if (items.size() < 2) return items.empty() ? "" : items[0];
  const std::string last = std::move(items.back());
  items.pop_back();
  return fmt::format("{} and {}", fmt::join(items, ", "), last);
}

std::string Singular(std::string_view phrase) {
  const std::string_view verb = phrase.substr(0, phrase.find(' '));
  const std::string_view rest = phrase.substr(verb.size());
  if (verb == "are") return fmt::format("is{}", rest);
  if (verb == "have") return fmt::format("has{}", rest);
  if (verb == "cannot" || verb == "would") return std::string(phrase);
  return fmt::format("{}{}{}", verb, verb == "do" || verb.ends_with("ch") ? "es" : "s", rest);
}

// Seats that ask for the same.
struct SeatKind {
  ShapeRef shape;
  std::vector<std::string> asks;  // Of the rules.
  std::vector<Seat> seats;
};

// The hardest to fit first.
std::vector<SeatKind> SortIntoKinds(const Cluster& cluster, const std::vector<Seat>& seats) {
  std::vector<SeatKind> kinds;
  for (const Seat& seat : seats) {
    const Entry& entry = *seat.entry;
    std::vector<std::string> asks;
    if (entry.pod->relations) {
      for (const std::unique_ptr<Rule>& rule : cluster.ledger.rules()) rule->AddAsks(*entry.pod, asks);
    }
    const auto known =
        std::ranges::find_if(kinds, [&](const SeatKind& k) { return k.shape == entry.shape && k.asks == asks; });
    (known != kinds.end() ? *known : kinds.emplace_back(SeatKind{entry.shape, std::move(asks)})).seats.push_back(seat);
  }
  std::ranges::stable_sort(kinds, [](const SeatKind& a, const SeatKind& b) { return HarderToFit(*a.shape, *b.shape); });
  return kinds;
}

std::string Describe(const NodeCounts& counts, std::string_view opening = "Of") {
  std::vector<std::pair<int, std::string>> sorted;
  int total = 0;
  for (const auto& [phrase, count] : counts) {
    total += count;
    if (!phrase.empty() && count > 0) sorted.emplace_back(-count, phrase);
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

std::string Describe(const GpuRequest& gpus) {
  const std::string model = gpus.models.empty() ? "" : fmt::format("{} ", fmt::join(gpus.models, " or "));
  const std::string devices = Plural(gpus.count, model + "GPU");
  if (gpus.memory > 0) return fmt::format("{} of {}", FormatAmount(kMemory, gpus.memory), devices);
  return gpus.milli == kWholeGpu ? devices : fmt::format("{} of {}", gpus.milli / double{kWholeGpu}, devices);
}

// Its devices, and whatever else some node lacks; with neither, all that it asks for.
std::string Describe(const SeatKind& kind, const Obstacles& obstacles, const ResourceNames& names) {
  const Shape& shape = *kind.shape;
  std::vector<std::string> parts = kind.asks;
  if (shape.direct_gpus().count > 0) parts.insert(parts.begin(), Describe(shape.direct_gpus()));
  for (bool all : {false, true}) {
    if (all && !parts.empty()) break;
    for (size_t i = 0; i < shape.requests.size(); ++i) {
      const auto& [resource, amount] = shape.requests[i];
      if (resource == kPodsId || !(all || names.IsExtended(resource) || obstacles.lacking[i])) continue;
      parts.push_back(fmt::format("{} {}", FormatAmount(names.name(resource), amount), names.name(resource)));
    }
  }
  if (!shape.demands->gpu_class.empty() && !parts.empty())
    parts[0] += fmt::format(" of class {}", shape.demands->gpu_class);
  return fmt::to_string(fmt::join(parts, " + "));
}

std::string Counted(size_t count, const std::string& each, bool only_kind) {
  if (each.empty()) return "room for " + Plural(static_cast<int64_t>(count), "pod");
  return count == 1 && only_kind ? each : fmt::format("{} x {}", count, each);
}

std::string Needs(Cluster& cluster, const std::vector<SeatKind>& kinds) {
  constexpr size_t kMostKindsNamed = 4;
  std::vector<std::string> parts;
  for (const SeatKind& kind : kinds) {
    if (parts.size() == kMostKindsNamed) {
      parts.emplace_back("more");
      break;
    }
    const Obstacles obstacles = FindObstacles(cluster, kind.shape, /*for_more=*/false);
    parts.push_back(
        Counted(kind.seats.size(), Describe(kind, obstacles, cluster.ledger.resources()), kinds.size() == 1));
  }
  return "needs " + Listed(std::move(parts));
}

std::string Fit(int64_t count) { return fmt::format("; {} {}", count, count == 1 ? "fits" : "fit"); }

std::string WhyNeverFits(const Ledger& ledger, const Shape& shape) {
  for (const Need& need : shape.requests) {
    const bool unknown = ledger.resources().IsExtended(need.resource) && ledger.allocatable()[need.resource] == 0;
    if (unknown) return ", but no node offers " + ledger.resources().name(need.resource);
  }
  return ", but no node is large enough";
}

// The nodes have room for fewer pods of the shape than `kinds` has.
std::string ExplainShortage(Cluster& cluster, const std::vector<SeatKind>& kinds, const ShapeRef& shape) {
  const Obstacles obstacles = FindObstacles(cluster, shape, /*for_more=*/true);
  const Ranking& ranking = cluster.rankings.For(shape);
  const auto is_short = [&](const SeatKind& kind) { return kind.shape == shape; };
  const bool only_kind = std::ranges::count_if(kinds, is_short) == 1;
  std::vector<std::string> parts;
  size_t count = 0;
  for (const SeatKind& kind : kinds) {
    if (!is_short(kind)) continue;
    count += kind.seats.size();
    parts.push_back(Counted(kind.seats.size(), Describe(kind, obstacles, cluster.ledger.resources()), only_kind));
  }
  std::string text = "needs " + Listed(std::move(parts)) + (count > 1 ? Fit(ranking.room()) : "");
  if (ranking.large_enough_nodes() == 0 && !obstacles.counts.empty() && !obstacles.other_gpus)
    text += WhyNeverFits(cluster.ledger, *shape);
  return text + Describe(obstacles.counts);
}

bool HasRoomByItself(Cluster& cluster, const SeatKind& kind, std::vector<NodeId> beside) {
  if (cluster.placer.RoomIn(nullptr, kind.shape) < std::ssize(kind.seats)) return false;
  if (!cluster.placer.Ruled(kind.seats)) return true;
  Trial trial(cluster.ledger);
  return cluster.placer.seating().Greedy(kind.seats, nullptr, nullptr, beside, trial).empty();
}

// Places what can be placed, then asks every node about the first member left over.
std::optional<std::string> ExplainLeftover(Cluster& cluster, const std::vector<Seat>& seats,
                                           const std::vector<SeatKind>& kinds, const std::vector<NodeId>& beside) {
  Trial trial(cluster.ledger);
  std::vector<NodeId> own = beside;
  const std::vector<Seat> left = cluster.placer.seating().Greedy(seats, nullptr, nullptr, own, trial);
  if (left.empty()) return std::nullopt;
  const Entry& entry = *left[0].entry;
  NodeCounts counts = FindObstacles(cluster, entry.shape, /*for_more=*/false).counts;
  {
    const Checks checks(cluster.ledger, entry);
    if (!checks.problem().empty()) {
      return seats.size() == 1 ? "cannot be placed: " + checks.problem()
                               : fmt::format("cannot place {}: {}", entry.pod->ref.name, checks.problem());
    }
    const Ranking& ranking = cluster.rankings.For(entry.shape);
    counts.erase("");
    ForEachNode(nullptr, cluster.ledger.nodes().size(), [&](NodeId node) {
      if (ranking.row(node).room > 0) ++counts[std::string(checks.Refusal(node))];
    });
  }
  const std::string needs = Needs(cluster, kinds);
  trial.RollBack(0);
  const int64_t placed = std::ssize(seats) - std::ssize(left);
  const auto has_room = [&](const SeatKind& kind) { return HasRoomByItself(cluster, kind, beside); };
  if (kinds.size() > 1 && std::ranges::all_of(kinds, has_room)) {
    return needs + "; each has room by itself, but no way to place them together was found" +
           Describe(counts, fmt::format("With {} placed, of", placed));
  }
  return needs + (seats.size() > 1 ? Fit(placed) : "") + Describe(counts);
}

std::string ExplainTopology(Cluster& cluster, const Party& party, const std::vector<SeatKind>& kinds,
                            const std::vector<ShapeCount>& shapes) {
  const std::string needs = Needs(cluster, kinds);
  const auto scopes = cluster.placer.RequiredScopes(party);
  const auto bound = [&](const Party& part) { return cluster.topology.Required(part.topology) != nullptr; };
  if (const auto part = std::ranges::find_if(party.parts, bound); part != party.parts.end()) {
    return fmt::format("{}{} with each subgroup in {}, and they do not fit that way", needs,
                       scopes ? " in " + DescribeRequired(party.topology) : "", DescribeRequired(part->topology));
  }
  if (!scopes) return needs + ", and no way to place them together was found";
  const std::string text = fmt::format("{} in {}", needs, DescribeRequired(party.topology));
  if (scopes->empty()) return text + ", but no node is in one";
  int64_t most = 0;
  for (const std::vector<NodeId>& scope : *scopes)
    most = std::max(most, cluster.placer.RoomIn(&scope, shapes[0].shape));
  if (most >= shapes[0].count) return text + ", and no one of them can take them all";
  return text + Fit(most) +
         (party.beside.empty() ? fmt::format(" in the best of {}", scopes->size()) : " where its other members are");
}

// A starving gang's hold comes with time alone and changes nothing about why it waits, so an event tells of it.
std::string DescribeHold(const Hold& hold) {
  if (hold.kind == Hold::Kind::kStarvation) return {};
  const std::string nodes = Plural(std::ssize(hold.Nodes()), "node");
  if (hold.kind == Hold::Kind::kPreemption)
    return fmt::format(". Its place on {} is held while pods there terminate", nodes);
  return fmt::format(". Capacity on {} is held for it", nodes);
}

}  // namespace

std::string ExplainPlacement(Cluster& cluster, const Party& party) {
  const std::vector<Seat> seats = party.AllSeats();
  const std::vector<ShapeCount> shapes = CountShapes(seats);
  const std::vector<SeatKind> kinds = SortIntoKinds(cluster, seats);
  if (const std::optional<ShapeCount> shortage = cluster.placer.Shortage(shapes)) {
    // The ledger's room says nothing of claims, so fewer still may fit.
    const auto claims = [&](const SeatKind& kind) { return kind.shape == shortage->shape && !kind.asks.empty(); };
    if (std::ranges::none_of(kinds, claims) || cluster.placer.RoomIn(nullptr, shortage->shape) == 0)
      return ExplainShortage(cluster, kinds, shortage->shape);
  }
  if (std::optional<std::string> text = ExplainLeftover(cluster, seats, kinds, party.beside)) return std::move(*text);
  return ExplainTopology(cluster, party, kinds, shapes);
}

std::string ExplainLineup(Cluster& cluster, Gang& gang, const Lineup& lineup) {
  if (cluster.now < gang.not_before) return "will be tried again: " + gang.setback;
  const std::string held = gang.hold ? DescribeHold(*gang.hold) : "";
  Trial trial(cluster.ledger);
  QueueTrial queue_trial(cluster.queues);
  LiftOwnClaims(gang, trial, queue_trial);
  // More quota would not help a pod that no node can ever take.
  for (const ShapeCount& item : CountShapes(lineup.party.AllSeats())) {
    if (cluster.rankings.For(item.shape).room_if_empty() > 0) continue;
    std::string problem = cluster.gpu_classes.Problem(*item.shape->demands);
    if (problem.empty()) problem = DemandsProblem(cluster.settings, *item.shape->demands);
    if (!problem.empty()) return "cannot be placed: " + problem;
    return ExplainShortage(cluster, SortIntoKinds(cluster, lineup.party.AllSeats()), item.shape);
  }
  const auto refusal = cluster.queues.Refusal(*gang.queue, {lineup.quota, !gang.terms.preemptible});
  return (refusal ? cluster.queues.Describe(*refusal) : ExplainPlacement(cluster, lineup.party)) + held;
}

std::string ExplainWait(Cluster& cluster, Gang& gang) {
  if (!gang.wait->asks_admission) return ExplainLineup(cluster, gang, MinimumLineup(cluster, gang));
  const Quota quota = Quota::Of(gang.spec()->min_resources, cluster.ledger.shapes().resources());
  const auto refusal = cluster.queues.Refusal(*gang.queue, {quota, !gang.terms.preemptible});
  return refusal ? cluster.queues.Describe(*refusal) : gang.wait->blocker;
}

}  // namespace muster
