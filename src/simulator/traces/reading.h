#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "simulator/traces/dates.h"
#include "simulator/traces/notes.h"
#include "simulator/traces/trace.h"

namespace muster {

// All of these throw InputError. `mappings` are `FIELD=HEADING`.

// Sorted by name.
std::vector<TraceNode> ReadTraceNodes(const std::string& path, const std::vector<std::string>& mappings,
                                      const TraceNotes& note);

struct JobReading {
  std::vector<std::string> mappings;
  bool timed = false;  // Reads times, sorts by them and skips jobs with no run time. Otherwise the file's order stays.
  int node_gpus = 8;   // A job with more becomes a gang, unless the file lists pods.
  std::vector<std::string> node_models;
  std::optional<DateOrder> date_order;  // Unset, the file's dates must show it.
};
// A trace with only its jobs and its start.
Trace ReadTraceJobs(const std::string& path, const JobReading& reading, const TraceNotes& note);

// The Queues among the manifests in files or folders. Notes where they and the jobs' queues do not match.
std::vector<Queue> ReadTraceQueues(const std::vector<std::string>& paths, const std::vector<TraceJob>& jobs,
                                   const TraceNotes& note);

// Puts each node under the switches of the host that has its name. If no names match, takes the hosts in switch order.
void ReadSwitches(const std::string& path, std::vector<TraceNode>& nodes, const TraceNotes& note);

// Faults strike the node that they name. If no names match, the servers of the file are drawn by `seed` from a fleet of
// at least `fleet` of which the nodes are a part.
std::vector<NodeFault> ReadNodeFaults(const std::string& path, const std::vector<TraceNode>& nodes, size_t fleet,
                                      uint64_t seed, const TraceNotes& note);

}  // namespace muster
