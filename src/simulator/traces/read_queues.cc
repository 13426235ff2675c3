#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <set>
#include <variant>

#include "engine/quota/queue_specs.h"
#include "simulator/inputs.h"
#include "simulator/manifest.h"
#include "simulator/traces/reading.h"

namespace muster {
namespace {

std::vector<Queue> QueuesAmong(const Inputs& inputs, const std::string& files, const TraceNotes& note) {
  std::vector<Queue> queues;
  std::map<std::string_view, size_t> others;
  JsonParser parser;
  for (const Inputs::Item& item : inputs.items) {
    const Json json = parser.Parse(item.json);
    const Kind& kind = *IdentifyManifest(json).kind;
    if (kind.name == "Queue") {
      // What a cluster last had in force must not stand in for a bad spec.
      queues.emplace_back(std::get<Queue>(ReadLeniently(kind, json))).in_force = nullptr;
    } else {
      ++others[kind.name];
    }
  }
  if (queues.empty()) {
    throw InputError(files + ": there is no Queue, the only kind of manifest that goes with a list of jobs (--pods)");
  }
  for (const auto& [kind, count] : others) {
    note(fmt::format("{}: skipped {} of kind {}; a replay reads only Queues", files, CountOf(count, "object"), kind));
  }
  return queues;
}

// The scheduler would leave such a queue out, and the figures would be of another tree than was meant.
void RequireSoundTree(const std::vector<Queue>& queues, const std::string& files, const TraceNotes& note) {
  QueueSpecs specs;
  for (const Queue& queue : queues) specs.Set(queue);
  specs.Resolve();
  std::vector<std::string> faults;
  for (const Queue& queue : queues) {
    const QueueSpecs::Problem* problem = specs.ProblemOf(queue.ref);
    if (problem == nullptr) continue;
    std::string text = fmt::format("{}: queue \"{}\": {}", files, queue.ref.name, problem->message);
    if (problem->reason == "GuaranteeAboveLimit" || problem->reason == "Hidden") {
      note(text);
    } else {
      faults.push_back(std::move(text));
    }
  }
  if (!faults.empty()) throw InputError(fmt::to_string(fmt::join(faults, "\n")));
}

void NoteQueuesAgainstJobs(const std::vector<Queue>& queues, const std::vector<TraceJob>& jobs,
                           const std::string& files, const TraceNotes& note) {
  std::set<std::string> used;
  for (const TraceJob& job : jobs) used.insert(job.queue.empty() ? std::string(kDefaultQueue) : job.queue);
  std::set<std::string> undefined = used;
  undefined.erase(std::string(kDefaultQueue));
  for (const Queue& queue : queues) used.insert(queue.parent);
  std::vector<std::string> unused;
  std::vector<std::string> closed;
  std::vector<std::string> restricted;
  for (const Queue& queue : queues) {
    undefined.erase(queue.ref.name);
    if (!used.contains(queue.ref.name)) unused.push_back(queue.ref.name);
    if (queue.closed) closed.push_back(queue.ref.name);
    if (!queue.namespaces.empty()) restricted.push_back(queue.ref.name);
  }
  const auto tell = [&](const std::vector<std::string>& names, std::string_view what) {
    if (!names.empty()) note(fmt::format("{}: {}: {}", files, what, QuotedNames(names)));
  };
  tell({undefined.begin(), undefined.end()}, "jobs name queues that have no manifest, and so weight 1 and no limit");
  tell(unused, "no job names these queues");
  tell(closed, "no job will start in or below these closed queues");
  tell(restricted, "jobs have no namespace, so spec.namespaces does not apply in these queues");
}

}  // namespace

std::vector<Queue> ReadTraceQueues(const std::vector<std::string>& paths, const std::vector<TraceJob>& jobs,
                                   const TraceNotes& note) {
  const std::string files = fmt::to_string(fmt::join(paths, ", "));
  const Inputs inputs = GatherInputs(ReadDocuments(paths), "default");
  for (const std::string& text : inputs.notes) note(text);
  std::vector<Queue> queues = QueuesAmong(inputs, files, note);
  RequireSoundTree(queues, files, note);
  NoteQueuesAgainstJobs(queues, jobs, files, note);
  for (Queue& queue : queues) queue.namespaces.clear();
  return queues;
}

}  // namespace muster
