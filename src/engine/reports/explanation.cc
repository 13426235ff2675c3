#include "engine/reports/explanation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <vector>

namespace muster {
namespace {

// Nodes by what they have against a pod, in phrases such as `are tainted`.
using NodeCounts = std::map<std::string, int>;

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

std::string Phrase(size_t obstacle, const Shape& shape, const ResourceNames& names) {
  if (obstacle < Ranking::kHeld) return std::string(Describe(static_cast<Unsuited>(obstacle)));
  if (obstacle == Ranking::kHeld) return "are held for other work";
  if (obstacle == Ranking::kLacksDevices) return "lack GPUs";
  const ResourceId resource = shape.requests[obstacle - Ranking::kLacksRequest].resource;
  if (resource == kPodsId) return "have too many pods";
  return "lack " + (resource == kGpuId ? "GPUs" : resource == kCpuId ? "CPU" : names.name(resource));
}

NodeCounts CountObstacles(Cluster& cluster, const ShapeRef& shape) {
  NodeCounts counts;
  const std::vector<int>& census = cluster.rankings.For(shape).census();
  for (size_t obstacle = 0; obstacle < census.size(); ++obstacle) {
    if (census[obstacle] > 0 && obstacle != Index(Unsuited::kGone))
      counts[Phrase(obstacle, *shape, cluster.ledger.resources())] += census[obstacle];
  }
  return counts;
}

// The empty phrase counts the nodes with nothing against them.
std::string Describe(const NodeCounts& counts) {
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
  return fmt::format(". Of {}, {}", Plural(total, "node"), Listed(std::move(parts)));
}

std::string Describe(const GpuRequest& gpus) {
  const std::string model = gpus.models.empty() ? "" : fmt::format("{} ", fmt::join(gpus.models, " or "));
  const std::string devices = Plural(gpus.count, model + "GPU");
  if (gpus.memory > 0) return fmt::format("{} of {}", FormatAmount(kMemory, gpus.memory), devices);
  return gpus.milli == kWholeGpu ? devices : fmt::format("{} of {}", gpus.milli / double{kWholeGpu}, devices);
}

// Its devices, and whatever else some node lacks; with neither, all that it asks for.
std::string Describe(Cluster& cluster, const ShapeRef& shape) {
  const ResourceNames& names = cluster.ledger.resources();
  const std::vector<int>& census = cluster.rankings.For(shape).census();
  std::vector<std::string> parts;
  if (shape->direct_gpus().count > 0) parts.push_back(Describe(shape->direct_gpus()));
  for (bool all : {false, true}) {
    if (all && !parts.empty()) break;
    for (size_t i = 0; i < shape->requests.size(); ++i) {
      const auto& [resource, amount] = shape->requests[i];
      if (resource == kPodsId || !(all || names.IsExtended(resource) || census[Ranking::kLacksRequest + i] > 0))
        continue;
      parts.push_back(fmt::format("{} {}", FormatAmount(names.name(resource), amount), names.name(resource)));
    }
  }
  if (!shape->demands->gpu_class.empty() && !parts.empty())
    parts[0] += fmt::format(" of class {}", shape->demands->gpu_class);
  return parts.empty() ? "a node" : fmt::to_string(fmt::join(parts, " + "));
}

std::string Needs(Cluster& cluster, const std::vector<ShapeCount>& shapes) {
  constexpr size_t kMostShapesNamed = 4;
  std::vector<std::string> parts;
  for (const auto& [shape, count] : shapes) {
    if (parts.size() == kMostShapesNamed) {
      parts.emplace_back("more");
      break;
    }
    const bool lone = count == 1 && shapes.size() == 1;
    parts.push_back(lone ? Describe(cluster, shape) : fmt::format("{} x {}", count, Describe(cluster, shape)));
  }
  return "needs " + Listed(std::move(parts));
}

std::string Fit(int64_t count) { return fmt::format("; {} {}", count, count == 1 ? "fits" : "fit"); }

std::string ExplainShortage(Cluster& cluster, const ShapeCount& shortage) {
  const Ranking& ranking = cluster.rankings.For(shortage.shape);
  std::string text = Needs(cluster, {shortage}) + (shortage.count > 1 ? Fit(ranking.room()) : "");
  const NodeCounts counts = CountObstacles(cluster, shortage.shape);
  if (ranking.large_enough_nodes() == 0 && !counts.empty()) text += ", but no node is large enough";
  return text + Describe(counts);
}

// Places what can be placed, then asks every node about the first member left over.
std::optional<std::string> ExplainLeftover(Cluster& cluster, const std::vector<Seat>& seats,
                                           const std::vector<NodeId>& beside) {
  const std::string needs = Needs(cluster, CountShapes(seats));
  Trial trial(cluster.ledger);
  std::vector<NodeId> own = beside;
  const std::vector<Seat> left = cluster.placer.seating().Greedy(seats, nullptr, nullptr, own, trial);
  if (left.empty()) return std::nullopt;
  const Entry& entry = *left[0].entry;
  const Checks checks(cluster.ledger, *entry.pod);
  if (!checks.problem().empty()) {
    return seats.size() == 1 ? "cannot be placed: " + checks.problem()
                             : fmt::format("cannot place {}: {}", entry.pod->ref.name, checks.problem());
  }
  NodeCounts counts = CountObstacles(cluster, entry.shape);
  const Ranking& ranking = cluster.rankings.For(entry.shape);
  counts.erase("");
  ForEachNode(nullptr, cluster.ledger.nodes().size(), [&](NodeId node) {
    if (ranking.row(node).room > 0) ++counts[std::string(checks.Refusal(node))];
  });
  return needs + (seats.size() > 1 ? Fit(std::ssize(seats) - std::ssize(left)) : "") + Describe(counts);
}

std::string ExplainTopology(Cluster& cluster, const Party& party, const std::vector<ShapeCount>& shapes) {
  const std::string needs = Needs(cluster, shapes);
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
  if (const std::optional<ShapeCount> shortage = cluster.placer.Shortage(shapes))
    return ExplainShortage(cluster, *shortage);
  if (std::optional<std::string> text = ExplainLeftover(cluster, seats, party.beside)) return std::move(*text);
  return ExplainTopology(cluster, party, shapes);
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
    return problem.empty() ? ExplainShortage(cluster, item) : "cannot be placed: " + problem;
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
