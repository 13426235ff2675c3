#include <fmt/format.h>

#include <algorithm>
#include <boost/json.hpp>
#include <memory>
#include <set>
#include <utility>

#include "cli/commands.h"
#include "cli/live/cluster_copy.h"
#include "cli/live/live_settings.h"
#include "cli/live/options.h"
#include "formats/table.h"
#include "scheduler/wall_clock.h"
#include "simulator/manifest.h"
#include "simulator/merge_patch.h"
#include "simulator/outcome.h"

namespace muster {
namespace {

struct TryOptions : LiveOptions {
  std::vector<std::string> files;
};

// A pod or workload that is already there would be counted twice, or not at all.
void RefuseWhatExists(const Inputs& inputs, const ClusterCopy& copy) {
  std::set<std::string> existing;
  for (const Object& object : copy.objects) {
    existing.insert(RefOf(object).Key());
    if (const auto* group = std::get_if<Group>(&object)) existing.insert(group->links.parent.Key());
  }
  JsonParser parser;
  for (const Inputs::Item& item : inputs.items) {
    const Manifest manifest = IdentifyManifest(parser.Parse(item.json));
    const bool makes_pods =
        manifest.ref.kind == "Pod" || manifest.kind->expand != nullptr || manifest.kind->derive != nullptr;
    if (!makes_pods || !existing.contains(manifest.ref.Key())) continue;
    throw InputError(Printable(fmt::format("{} {} already exists. Give it another name, or ask `muster explain {}`.",
                                           manifest.kind->name, manifest.ref.Path(), manifest.ref.name)));
  }
}

void NoteMissingNamespaces(const Inputs& inputs, const ClusterCopy& copy) {
  std::set<std::string> known;
  for (const Object& object : copy.objects) {
    if (std::holds_alternative<Namespace>(object)) known.insert(RefOf(object).name);
  }
  if (known.empty()) return;  // They could not be listed.
  JsonParser parser;
  for (const Inputs::Item& item : inputs.items) {
    const ObjectRef ref = IdentifyManifest(parser.Parse(item.json)).ref;
    if (ref.kind == "Namespace") known.insert(ref.name);
    if (!ref.ns.empty() && known.insert(ref.ns).second)
      PrintNote(fmt::format("there is no namespace {}; this assumes that you create it first", ref.ns));
  }
}

struct Rehearsal {
  Outcome outcome;
  std::vector<std::string> awaited;  // Pods that are terminating now, and that the outcome takes to have gone.
};

// Those on its nodes; failing that it waits for their quota, which any of them may hold.
std::vector<std::string> TerminatingInTheWay(const ClusterCopy& copy, const Outcome& outcome) {
  std::vector<std::string> all;
  std::vector<std::string> near;
  for (const Object& object : copy.objects) {
    const auto* pod = std::get_if<Pod>(&object);
    if (pod == nullptr || !pod->terminating || pod->node_name.empty() || pod->finished()) continue;
    all.push_back(pod->ref.Path());
    if (std::ranges::count(outcome.placements, pod->node_name, &Outcome::Placement::node) > 0)
      near.push_back(all.back());
  }
  return near.empty() ? all : near;
}

Rehearsal Rehearse(const Inputs& inputs, const Settings& settings, const ClusterCopy& copy) {
  const Time now = WallTime();
  Outcome at_once = SimulateManifests(inputs, settings, now, copy.objects, TerminatingPods::kStay);
  if (at_once.pending.empty() || TerminatingInTheWay(copy, at_once).empty()) return {std::move(at_once)};
  Rehearsal later{SimulateManifests(inputs, settings, now, copy.objects, TerminatingPods::kGo)};
  if (later.outcome.placements.size() <= at_once.placements.size()) return {std::move(at_once)};
  later.awaited = TerminatingInTheWay(copy, later.outcome);
  return later;
}

std::string VerdictOn(const Rehearsal& rehearsal) {
  const auto& [outcome, awaited] = rehearsal;
  if (outcome.placements.empty()) return "It would wait.";
  std::string when = outcome.evictions.empty() ? " now" : ", once the evicted pods have gone";
  if (!awaited.empty()) {
    when = fmt::format(", once {}{} terminating {} gone ({})", outcome.evictions.empty() ? "" : "the evicted pods and ",
                       awaited.size(),
                       awaited.size() > 1          ? "pods have"
                       : outcome.evictions.empty() ? "pod has"
                                                   : "pod have",
                       Abridged(awaited, awaited.size()));
  }
  return outcome.pending.empty() ? fmt::format("It would start{}.", when)
                                 : fmt::format("Part of it would start{}; the rest would wait.", when);
}

void RequireNewPods(const TryOptions& options, const Inputs& inputs, const Outcome& outcome, const LiveSettings& live) {
  if (!outcome.placements.empty() || !outcome.pending.empty()) {
    for (const std::string& name : outcome.other_schedulers) PrintNote("part of it " + live.Redirect(name));
    return;
  }
  const std::string why = !outcome.other_schedulers.empty() ? "it " + live.Redirect(*outcome.other_schedulers.begin())
                          : !inputs.why_no_pod.empty()      ? inputs.why_no_pod
                                                       : "there is no pod, nor a workload of a kind that Muster reads";
  throw InputError(Printable(fmt::format("{}: {}", options.files.front(), why)));
}

int TryManifests(const TryOptions& options) {
  const std::vector<Document> documents = ReadDocuments(options.files);
  EventLoop loop;
  ApiClient client(loop, LoadClusterConfig(options.source));
  DescribeLiveKinds(options, client);
  ClusterCopy copy = CopyCluster(client);
  Inputs inputs =
      GatherInputs(documents, options.NamespaceIn(client.config()), SuspendedWork::kResumes, copy.blueprints());
  std::ranges::for_each(inputs.notes, PrintNote);
  copy.RequireUsable();
  RefuseWhatExists(inputs, copy);
  NoteMissingNamespaces(inputs, copy);
  const LiveSettings live = FindSettings(options, client, inputs.scheduler_names);
  for (std::string& json : copy.admission_manifests)
    inputs.items.insert(inputs.items.begin(), {.json = std::move(json)});

  const Rehearsal rehearsal = Rehearse(inputs, live.settings, copy);
  const Outcome& outcome = rehearsal.outcome;
  RequireNewPods(options, inputs, outcome, live);
  std::ranges::for_each(outcome.notes, PrintNote);
  if (options.json()) {
    boost::json::object verdict{{"starts", outcome.pending.empty()},
                                {"afterTerminating", boost::json::value_from(rehearsal.awaited)}};
    if (!outcome.warnings.empty()) verdict["warnings"] = boost::json::value_from(outcome.warnings);
    PrintJsonLine(live.AddedTo(MergePatch(OutcomeAsJson(outcome), boost::json::serialize(verdict))));
  } else {
    fmt::print("{}\n\n{}", Printable(VerdictOn(rehearsal)), OutcomeAsTables(outcome));
    for (const std::string& warning : outcome.warnings) fmt::print("\nWarning: {}\n", Printable(warning));
  }
  return kExitSuccess;
}

}  // namespace

Command TryCommand() {
  const auto options = std::make_shared<TryOptions>();
  Command command{.name = "try",
                  .summary = "Say whether a job would start on the live cluster, where, and whom it would evict",
                  .run = [options] { return TryManifests(*options); }};
  command.flags.Add("-f,--filename", options->files, "Manifests, a folder of them, or - for standard input; repeatable")
      .ValueName("FILE")
      .Required();
  options->AddTo(command.flags, "For objects that name none (default: that of the context)");
  return command;
}

}  // namespace muster
