#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include "cli/commands.h"
#include "cli/live/cluster_copy.h"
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
  for (const Object& object : copy.objects) existing.insert(RefOf(object).Key());
  JsonParser parser;
  for (const Inputs::Item& item : inputs.items) {
    const Manifest manifest = IdentifyManifest(parser.Parse(item.json));
    const bool makes_pods = manifest.ref.kind == "Pod" || manifest.kind->expand != nullptr;
    if (!makes_pods || !existing.contains(manifest.ref.Key())) continue;
    throw InputError(Printable(fmt::format("{} {} already exists. Give it another name, or ask `muster explain {}`.",
                                           manifest.kind->name, manifest.ref.Path(), manifest.ref.name)));
  }
}

std::string_view VerdictOn(const Outcome& outcome) {
  if (outcome.placements.empty()) return "It would wait.";
  if (!outcome.pending.empty()) return "Part of it would start; the rest would wait.";
  return outcome.evictions.empty() ? "It would start now." : "It would start, once the evicted pods have gone.";
}

int TryManifests(const TryOptions& options) {
  Settings settings = options.LoadSettings();
  const std::vector<Document> documents = ReadDocuments(options.files);
  EventLoop loop;
  ApiClient client(loop, LoadClusterConfig(options.source));
  Inputs inputs = GatherInputs(documents, options.NamespaceIn(client.config()));
  std::ranges::for_each(inputs.notes, PrintNote);
  for (const std::string& name : inputs.scheduler_names) {
    if (options.AlsoAnswerTo(name, settings))
      PrintNote(fmt::format("it uses the scheduler {}; this assumes that Muster answers to that name", name));
  }
  ClusterCopy copy = CopyCluster(client);
  copy.RequireUsable();
  RefuseWhatExists(inputs, copy);
  for (std::string& json : copy.admission_manifests)
    inputs.items.insert(inputs.items.begin(), {.json = std::move(json)});

  const Outcome outcome = SimulateManifests(inputs, settings, WallTime(), copy.objects);
  std::ranges::for_each(outcome.notes, PrintNote);
  if (outcome.placements.empty() && outcome.pending.empty())
    throw InputError(options.files.front() + ": it would create no new pod for this scheduler");
  if (options.json()) {
    const bool starts = outcome.pending.empty();
    PrintJsonLine(MergePatch(OutcomeAsJson(outcome), fmt::format(R"({{"starts":{}}})", starts)));
  } else {
    fmt::print("{}\n\n{}", VerdictOn(outcome), OutcomeAsTables(outcome));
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
