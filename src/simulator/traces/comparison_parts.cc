#include "simulator/traces/comparison_parts.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "simulator/traces/notes.h"

namespace muster {

std::string ClusterInWords(const Trace& trace) {
  return fmt::format("{} with {}", CountOf(trace.nodes.size(), "node"), CountOf(trace.gpu_milli() / kWholeGpu, "GPU"));
}

RunReport StartReport(const Trace& trace, const Comparison& comparison) {
  std::set<std::string_view> leaves;
  for (const TraceNode& node : trace.nodes) leaves.insert(node.switches[0]);
  leaves.erase("");
  RunReport report{.parameters = {{"seed", fmt::to_string(static_cast<int64_t>(comparison.seed))},
                                  {"leaf_switches", fmt::to_string(leaves.size())}}};
  for (const TracePolicy& policy : comparison.policies) {
    const auto known = std::ranges::find(TracePolicies(), policy.name, &TracePolicy::name);
    report.policies.push_back({policy.name, static_cast<size_t>(known - TracePolicies().begin())});
  }
  return report;
}

RunProgress PartOfRuns(const RunProgress& progress, size_t run, size_t runs) {
  return
      [&progress, run, runs](double done) { progress((static_cast<double>(run) + done) / static_cast<double>(runs)); };
}

}  // namespace muster
