#pragma once

#include <string>
#include <vector>

#include "simulator/traces/comparison.h"

namespace muster {

// What the comparisons of fills and of replays share.

inline constexpr const char* kFragmentedMeaning = "free on nodes where some GPU is in use";

// `4 nodes with 32 GPUs`.
std::string ClusterInWords(const Trace& trace);
// A report with the policies and the parameters that every run has.
RunReport StartReport(const Trace& trace, const Comparison& comparison);
// The progress of one of several equal runs. `progress` must outlive it.
RunProgress PartOfRuns(const RunProgress& progress, size_t run, size_t runs);

}  // namespace muster
