#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/flags.h"
#include "model/time.h"

namespace muster {

// The part of `muster simulate` that runs a list of jobs.
struct TraceOptions {
  std::string nodes;
  std::string pods;
  std::vector<std::string> node_columns;
  std::vector<std::string> pod_columns;
  std::vector<std::string> queue_files;
  std::string date_order;
  std::vector<std::string> node_counts;  // Each may be a list.
  int gpus_per_node = 8;
  std::string cpu_per_node;
  std::string memory_per_node;
  std::string topology;
  std::vector<std::string> policies;
  std::string report;
  int64_t seed = 42;

  bool fill = false;
  bool shuffle = false;
  double load = 0;
  int seeds = 1;

  double declared_factor = 0;
  std::string faults;
  int fault_fleet = 0;
  Duration checkpoint_interval = std::chrono::hours(1);
  Duration restart_delay{};
  int estimate_every = 0;

  bool operator==(const TraceOptions&) const = default;
};

void AddTraceFlags(Flags& flags, TraceOptions& options);

// Prints the result as `output`: table, json or html. `config` names the scheduler's config file, if there is one.
// `arguments` are those of the program, for the report to record. Throws InputError.
void SimulateTrace(const TraceOptions& options, const std::string& output, const std::string& config = "",
                   const std::vector<std::string>& arguments = {});

}  // namespace muster
