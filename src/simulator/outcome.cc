#include "simulator/outcome.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/json.hpp>
#include <set>
#include <span>

#include "formats/table.h"
#include "simulator/controllers.h"
#include "simulator/simulated_world.h"

namespace muster {
namespace {

// Longer drains and runs are cut short, so that the timeouts of gangs and holds play no part.
constexpr Duration kLongestDrain = std::chrono::seconds(30);
constexpr Duration kLongestRun = std::chrono::minutes(5);

// Returns whether things came to rest.
bool Settle(SimulatedWorld& world, Controllers& controllers) {
  constexpr Duration kQuiet = std::chrono::seconds(4);  // Longer than the engine gathers members and then reports for.
  const Time end = world.Now() + kLongestRun;
  while (world.Now() < end) {
    const size_t binds = world.binds().size();
    const size_t evictions = world.evictions().size();
    bool busy = world.simulation().HasActionsDue();
    const Time limit = world.Now() + kQuiet;
    // Controllers act once the scheduler has finished with an instant, which keeps their passes few.
    while (world.Step(limit)) {
      while (world.Step(world.Now())) {
      }
      busy = controllers.Reconcile() || busy;
    }
    if (!busy && binds == world.binds().size() && evictions == world.evictions().size()) return true;
  }
  return false;
}

std::string WaitingReason(const Pod& pod) {
  if (pod.gated) return "it has scheduling gates";
  return pod.terminating ? "it is being deleted" : pod.waiting_message;
}

void ListPods(SimulatedWorld& world, const Settings& settings, const std::set<std::string>& old_uids,
              Outcome& outcome) {
  std::vector<const Pod*> pods;
  for (const auto& [path, pod] : world.Pods()) {
    if (!old_uids.contains(pod.ref.uid)) pods.push_back(&pod);
  }
  std::ranges::stable_sort(pods, {}, &Pod::created);
  int foreign = 0;
  std::set<std::string> jobs;
  for (const Pod* pod : pods) {
    if (pod->job && jobs.insert(pod->job->Key()).second) {
      for (std::string& warning : world.Inspect().Warnings(pod->ref)) outcome.warnings.insert(std::move(warning));
    }
    if (const auto bind = world.binds().find(pod->ref.uid); bind != world.binds().end()) {
      Outcome::Placement& placement = outcome.placements.emplace_back(Outcome::Placement{
          .pod = pod->ref.Path(),
          .node = pod->node_name,
          .whole_gpus = settings.accelerators.CountIn(pod->demands->requests) + pod->demands->direct_gpus.count});
      for (const GpuGrant& gpu : bind->second.grants.gpus) placement.gpus.push_back(gpu.index);
      for (const ClaimGrant& claim : bind->second.grants.claims) {
        for (const AllocatedDevice& device : claim.allocation.devices) placement.devices.push_back(device.id);
      }
    } else if (!pod->node_name.empty() || pod->finished()) {
      continue;
    } else if (std::ranges::count(settings.scheduler_names, pod->scheduler_name) == 0) {
      ++foreign;
      outcome.other_schedulers.insert(pod->scheduler_name);
    } else {
      outcome.pending.push_back(
          {pod->ref.Path(), WaitingReason(*pod), pod->gated ? ReasonCode::kSchedulingGated : pod->waiting_code});
    }
  }
  if (foreign > 0) outcome.notes.push_back(fmt::format("unbound pods left to other schedulers: {}", foreign));
}

}  // namespace

Settings AnsweringToAll(Settings settings, const Inputs& inputs) {
  for (const std::string& name : inputs.scheduler_names) {
    if (std::ranges::count(settings.scheduler_names, name) == 0) settings.scheduler_names.push_back(name);
  }
  return settings;
}

Outcome SimulateManifests(const Inputs& inputs, const Settings& settings, Time now, const std::vector<Object>& existing,
                          TerminatingPods terminating) {
  SimulatedWorld world(
      {.settings = settings, .start = now, .longest_grace_period = kLongestDrain, .makes_volume_claims = true});
  Controllers controllers(world);
  std::set<std::string> old_uids;
  for (const Object& object : existing) {
    world.Resume(object);
    old_uids.insert(RefOf(object).uid);
    const auto* pod = std::get_if<Pod>(&object);
    if (pod != nullptr && pod->terminating && terminating == TerminatingPods::kGo) world.Delete(pod->ref);
  }
  if (!existing.empty()) Settle(world, controllers);
  const size_t old_evictions = world.evictions().size();
  JsonParser parser;
  for (const Inputs::Item& item : inputs.items) {
    const Json object = parser.Parse(item.json);
    try {
      if (item.create_pods) {
        controllers.Submit(object);
      } else {
        world.Apply(object);
      }
    } catch (const FieldError& error) {
      throw InputError(
          fmt::format("{} {}: {}", object["kind"].String(), object["metadata"]["name"].String(), error.what()));
    }
  }
  Outcome outcome;
  if (!Settle(world, controllers)) outcome.notes.push_back("still changing after " + FormatDuration(kLongestRun));
  ListPods(world, settings, old_uids, outcome);
  for (const auto& [pod, awaited] : controllers.Withheld()) {
    outcome.pending.push_back({pod, "not created yet: its controller waits for " + awaited});
  }
  for (const auto& [evict, node] : std::span(world.evictions()).subspan(old_evictions))
    outcome.evictions.push_back({evict.pod.Path(), node, evict.message});
  outcome.notes.insert(outcome.notes.end(), world.notes().begin(), world.notes().end());
  return outcome;
}

std::string OutcomeAsJson(const Outcome& outcome) {
  using boost::json::object;
  boost::json::array placements;
  boost::json::array pending;
  boost::json::array evictions;
  for (const auto& each : outcome.placements) {
    placements.push_back(object{{"pod", each.pod}, {"node", each.node}, {"gpus", boost::json::value_from(each.gpus)}});
    boost::json::array devices;
    for (const DeviceId& device : each.devices) devices.emplace_back(device.Key());
    if (!devices.empty()) placements.back().as_object()["devices"] = std::move(devices);
  }
  for (const auto& each : outcome.pending) {
    object entry{{"pod", each.pod}, {"reason", each.reason}};
    if (each.code != ReasonCode::kNone) entry["code"] = NameOf(each.code);
    pending.push_back(std::move(entry));
  }
  for (const auto& each : outcome.evictions) {
    evictions.push_back(object{{"pod", each.pod}, {"node", each.node}, {"reason", each.reason}});
  }
  return boost::json::serialize(object{{"placements", placements}, {"pending", pending}, {"evictions", evictions}}) +
         '\n';
}

std::string OutcomeAsTables(const Outcome& outcome) {
  Table placed({"PLACED", "NODE", "GPUS"});
  for (const auto& each : outcome.placements) {
    std::string count = each.whole_gpus > 0 ? fmt::to_string(each.whole_gpus) : "-";
    for (size_t i = 0; i < each.devices.size(); ++i) count = (i == 0 ? "" : count + ',') + each.devices[i].name;
    placed.Add({each.pod, each.node, each.gpus.empty() ? count : fmt::format("#{}", fmt::join(each.gpus, ",#"))});
  }
  Table evicted({"EVICTED", "NODE", "REASON"});
  for (const auto& each : outcome.evictions) evicted.Add({each.pod, each.node, each.reason});
  Table pending({"PENDING", "REASON"});
  for (const auto& each : outcome.pending) pending.Add({each.pod, each.reason});

  std::string text;
  for (const Table* table : {&placed, &evicted, &pending}) text += table->empty() ? "" : table->Text() + '\n';
  return text + fmt::format("{} placed, {} pending, {} evicted\n", outcome.placements.size(), outcome.pending.size(),
                            outcome.evictions.size());
}

}  // namespace muster
