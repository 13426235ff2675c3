#include "simulator/scenario/expectations.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <climits>
#include <optional>
#include <utility>

#include "objects/fields.h"
#include "simulator/scenario/names.h"
#include "simulator/scenario/statuses.h"

namespace muster {
namespace {

using Names = std::vector<std::string>;
using Failures = std::vector<std::string>;

const Pod* LookUpPod(ScenarioRun& run, const std::string& path) {
  const PodsByPath& pods = run.world().Pods();
  const auto found = pods.find(path);
  return found == pods.end() ? nullptr : &found->second;
}

bool IsPlaced(const Pod* pod) { return pod != nullptr && !pod->node_name.empty() && !pod->terminating; }
bool IsUnplaced(const Pod* pod) { return pod != nullptr && pod->node_name.empty(); }

std::string StateOf(const Pod* pod) {
  if (pod == nullptr) return "does not exist";
  if (pod->node_name.empty()) return fmt::format("is pending with the reason \"{}\"", pod->waiting_message);
  return fmt::format("is {} {}", pod->terminating ? "terminating on" : "on", pod->node_name);
}

Expectation AllOf(std::vector<Expectation> parts) {
  return [parts = std::move(parts)](ScenarioRun& run, Failures& failures) {
    for (const Expectation& part : parts) part(run, failures);
  };
}

// `value` is either names, or a mapping from names to a detail.
Expectation ForEachEntry(const Json& value, const std::function<Expectation(Names, const Json& detail)>& read) {
  if (value.type() != Json::Type::kObject) return read(ReadNames(value), Json());
  std::vector<Expectation> parts;
  for (const auto& [names, detail] : value.Fields()) parts.push_back(read(SplitNames(names, detail), detail));
  return AllOf(std::move(parts));
}

Expectation EachPod(Names names, std::string wanted, std::function<bool(const Pod*)> holds) {
  return [names = std::move(names), wanted = std::move(wanted), holds = std::move(holds)](ScenarioRun& run,
                                                                                          Failures& failures) {
    for (const std::string& path : run.PodPaths(names)) {
      const Pod* pod = LookUpPod(run, path);
      if (!holds(pod)) failures.push_back(fmt::format("{} should {}, but {}", path, wanted, StateOf(pod)));
    }
  };
}

Expectation ReadBound(Names names, const Json& detail) {
  const Names nodes = ReadNames(detail);
  const std::string wanted = nodes.empty() ? "be bound" : fmt::format("be on {}", fmt::join(nodes, " or "));
  return EachPod(std::move(names), wanted, [nodes](const Pod* pod) {
    return IsPlaced(pod) && (nodes.empty() || std::ranges::count(nodes, pod->node_name) > 0);
  });
}

Expectation ReadPending(Names names, const Json& detail) {
  const Phrases phrases(detail);
  return EachPod(std::move(names), "be pending with a reason" + phrases.Describe(), [phrases](const Pod* pod) {
    return IsUnplaced(pod) && !pod->waiting_message.empty() && phrases.Match(pod->waiting_message);
  });
}

Expectation ReadUnbound(Names names, const Json&) { return EachPod(std::move(names), "have no node", IsUnplaced); }

Expectation ReadAbsent(Names names, const Json&) {
  return EachPod(std::move(names), "not exist", [](const Pod* pod) { return pod == nullptr; });
}

Expectation ReadNominated(Names names, const Json& detail) {
  const Names nodes = ReadNames(detail);
  const std::string wanted =
      nodes.empty() ? "have no nominated node" : fmt::format("be nominated to {}", fmt::join(nodes, " or "));
  return EachPod(std::move(names), wanted, [nodes](const Pod* pod) {
    return pod != nullptr &&
           (nodes.empty() ? pod->nominated_node.empty() : std::ranges::count(nodes, pod->nominated_node) > 0);
  });
}

Expectation ReadAssignedGpus(Names names, const Json& detail) {
  return [names = std::move(names), uuids = ReadNames(detail)](ScenarioRun& run, Failures& failures) {
    for (const std::string& path : run.PodPaths(names)) {
      const Pod* pod = LookUpPod(run, path);
      if (IsPlaced(pod) && std::ranges::is_permutation(pod->gpus, uuids)) continue;
      failures.push_back(fmt::format("{} should have the GPUs [{}], but {} with [{}]", path, fmt::join(uuids, " "),
                                     StateOf(pod), fmt::join(pod != nullptr ? pod->gpus : Names(), " ")));
    }
  };
}

Expectation ReadNeverBound(Names names, const Json&) {
  return [names = std::move(names)](ScenarioRun& run, Failures& failures) {
    for (const std::string& path : run.PodPaths(names)) {
      if (!run.seen().contains(path)) failures.push_back(path + " has never existed");
      if (run.ever_bound().contains(path)) failures.push_back(path + " should never have been bound");
    }
  };
}

// A number, or `{atLeast: 1, atMost: 3}`.
class CountRange {
 public:
  explicit CountRange(const Json& value) : text_(value.Dump()) {
    const bool range = value.type() == Json::Type::kObject;
    if (range) RefuseUnknownKeys(value, {"atLeast", "atMost"});
    least_ = ReadCount(range ? value["atLeast"] : value).value_or(0);
    most_ = ReadCount(range ? value["atMost"] : value).value_or(INT_MAX);
  }

  void Check(int64_t count, const std::string& what, Failures& failures) const {
    if (count < least_ || count > most_)
      failures.push_back(fmt::format("{}: expected {}, found {}", what, text_, count));
  }

 private:
  std::string text_;
  int least_;
  int most_;
};

std::map<std::string_view, int64_t> CountPods(ScenarioRun& run, const Names& names) {
  std::map<std::string_view, int64_t> counts;
  std::set<std::string> nodes;
  for (const std::string& path : run.PodPaths(names)) {
    const Pod* pod = LookUpPod(run, path);
    counts["evicted"] += static_cast<int64_t>(run.evicted().count(path));
    if (IsUnplaced(pod)) ++counts["pending"];
    if (!IsPlaced(pod)) continue;
    ++counts["bound"];
    nodes.insert(pod->node_name);
    if (!pod->finished()) counts["gpus"] += pod->demands->requests.Get(kGpu);
  }
  counts["nodes"] = std::ssize(nodes);
  return counts;
}

Expectation ExpectCounts(Names names, std::vector<std::pair<std::string_view, CountRange>> wanted) {
  return [names = std::move(names), wanted = std::move(wanted)](ScenarioRun& run, Failures& failures) {
    auto counts = CountPods(run, names);
    for (const auto& [what, range] : wanted)
      range.Check(counts[what], fmt::format("{} of {}", what, fmt::join(names, " ")), failures);
  };
}

Expectation ReadCounts(Names names, const Json& detail) {
  RefuseUnknownKeys(detail, {"bound", "pending", "evicted", "nodes", "gpus"});
  std::vector<std::pair<std::string_view, CountRange>> wanted;
  for (const auto& [what, range] : detail.Fields()) wanted.emplace_back(what, CountRange(range));
  return ExpectCounts(std::move(names), std::move(wanted));
}

// Each item names pods that are all bound, and all on one node or all on different ones.
Expectation ReadSharing(const Json& value, bool same) {
  std::vector<Expectation> parts;
  for (const Json& item : OneOrMany(value)) {
    const Names names = ReadNames(item);
    parts.push_back(ReadBound(names, {}));
    parts.emplace_back([names, same](ScenarioRun& run, Failures& failures) {
      auto counts = CountPods(run, names);
      if (counts["nodes"] == (same ? 1 : counts["bound"])) return;
      failures.push_back(fmt::format("{} should be on {}, but are on {}", fmt::join(names, " "),
                                     same ? "one node" : "different nodes", counts["nodes"]));
    });
  }
  return AllOf(std::move(parts));
}

// All evictions so far are exactly one of the choices.
Expectation ReadEvicted(const std::vector<Json>& choices) {
  std::vector<Names> sets;
  sets.reserve(choices.size());
  for (const Json& choice : choices) sets.push_back(ReadNames(choice));
  return [sets](ScenarioRun& run, Failures& failures) {
    for (const Names& names : sets) {
      const Names paths = run.PodPaths(names);
      if (std::multiset(paths.begin(), paths.end()) == run.evicted()) return;
    }
    Names wanted;
    for (const Names& names : sets) wanted.push_back(fmt::format("[{}]", fmt::join(names, " ")));
    failures.push_back(
        fmt::format("evicted: expected {}, found [{}]", fmt::join(wanted, " or "), fmt::join(run.evicted(), " ")));
  };
}

// These are all the pods for which an autoscaler would add a node.
Expectation ReadUnschedulable(const Json& value) {
  return [names = ReadNames(value)](ScenarioRun& run, Failures& failures) {
    const Names wanted = run.PodPaths(names);
    Names found;
    for (const auto& [path, pod] : run.world().Pods()) {
      if (pod.unschedulable && IsUnplaced(&pod)) found.push_back(path);
    }
    if (std::ranges::is_permutation(found, wanted)) return;
    failures.push_back(
        fmt::format("unschedulable: expected [{}], found [{}]", fmt::join(wanted, " "), fmt::join(found, " ")));
  };
}

Expectation ReadEventCount(Names names, const Json& detail) {
  RefuseUnknownKeys(detail, {"reason", "message", "count"});
  const std::optional<CountRange> range = detail["count"] ? std::optional(CountRange(detail["count"])) : std::nullopt;
  return [names = std::move(names), range, reason = detail["reason"].String(), phrases = Phrases(detail["message"])](
             ScenarioRun& run, Failures& failures) {
    const std::vector<ClusterEvent> events = run.world().Events();
    for (const std::string& name : names) {
      const std::string path = run.Resolve(name).Path();
      Names others;
      int64_t count = 0;
      for (const ClusterEvent& event : events) {
        if (event.about.Path() != path) continue;
        others.push_back(event.reason + ": " + event.message);
        if ((reason.empty() || event.reason == reason) && phrases.Match(event.message)) ++count;
      }
      const std::string what = fmt::format("{} events{} among those on {} ({})", reason.empty() ? "any" : reason,
                                           phrases.Describe(), name, fmt::join(others, "; "));
      if (range) range->Check(count, what, failures);
      if (!range && count == 0) failures.push_back(what + ": found none");
    }
  };
}

Expectation ReadStatuses(Names names, const Json& detail) {
  detail.Fields();
  return [names = std::move(names), detail](ScenarioRun& run, Failures& failures) {
    for (const std::string& name : names)
      CompareStatus(name, run.world().StatusOf(run.Resolve(name)), detail, failures);
  };
}

using ExpectationReader = std::function<Expectation(const Json&)>;

ExpectationReader OfNames(Expectation (*read)(Names, const Json&)) {
  return [read](const Json& value) { return ForEachEntry(value, read); };
}

ExpectationReader OfMapping(Expectation (*read)(Names, const Json&)) {
  return [read](const Json& value) {
    if (value.Fields().empty()) value.Fail("expected a mapping from names to what is expected of them");
    return ForEachEntry(value, read);
  };
}

}  // namespace

Expectation ReadExpectation(const Json& mapping) {
  static const std::map<std::string_view, ExpectationReader> readers = {
      {"bound", OfNames(ReadBound)},
      {"pending", OfNames(ReadPending)},
      {"unbound", OfNames(ReadUnbound)},
      {"absent", OfNames(ReadAbsent)},
      {"neverBound", OfNames(ReadNeverBound)},
      {"nominated", OfMapping(ReadNominated)},
      {"gpus", OfMapping(ReadAssignedGpus)},
      {"count", OfMapping(ReadCounts)},
      {"events", OfMapping(ReadEventCount)},
      {"status", OfMapping(ReadStatuses)},
      {"sameNode", [](const Json& value) { return ReadSharing(value, true); }},
      {"differentNodes", [](const Json& value) { return ReadSharing(value, false); }},
      {"unschedulable", ReadUnschedulable},
      {"evicted", [](const Json& value) { return ReadEvicted({value}); }},
      {"evictedOneOf", [](const Json& value) { return ReadEvicted(value.Items()); }},
  };
  if (mapping.Fields().empty()) mapping.Fail("nothing is expected");
  return AllOf(ReadByKey(mapping, readers));
}

}  // namespace muster
