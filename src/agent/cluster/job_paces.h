#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json.h"
#include "health/pace.h"

// How agents show each other the pace of a job. A GpuNode has the label `job.muster.dev/ID` for each job on it, by
// which the job's other nodes find it, and the figures in `status.jobs`.
namespace muster {

// How many of a job's other nodes one compares itself with, however many there are.
inline constexpr size_t kNodesCompared = 8;

// Short enough for a label, and the same on every node.
std::string JobId(std::string_view name);

// From a whole GpuNode. Throws FieldError.
JobPaces ReadJobPaces(const Json& gpu_node);
// `status.jobs`.
boost::json::array WriteJobPaces(const JobPaces& jobs);
// A merge patch for `metadata.labels`; empty if both have the same jobs.
boost::json::object JobLabelChanges(const JobPaces& before, const JobPaces& after);

// The API path that lists a sample of the job's GpuNodes.
std::string JobNodesPath(const std::string& job);
// From that list, an entry for each node but `own_node`. Throws FieldError.
std::vector<std::optional<Pace>> ReadOtherNodes(const Json& list, const std::string& job, const std::string& own_node);

}  // namespace muster
