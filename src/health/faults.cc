#include "health/faults.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <vector>

namespace muster {
namespace {

// Empty for codes that blame the application, are contained or only inform, and for those we do not know.
std::string_view HardwareXidMeaning(int xid) {
  static constexpr struct {
    int first, last;
    std::string_view meaning;
  } kCodes[] = {
      {46, 46, "the GPU timed out"},
      {48, 48, "double-bit memory error"},
      {54, 54, "auxiliary power is not connected"},
      {62, 62, "a microcontroller halted"},
      {64, 64, "a memory row could not be remapped"},
      {74, 74, "NVLink error"},
      {79, 79, "the GPU fell off the bus"},
      {95, 95, "uncontained memory error"},
      {109, 109, "a context switch timed out"},
      {110, 110, "security fault"},
      {119, 120, "the GSP firmware failed"},
      {136, 136, "link training failed"},
      {140, 140, "unrecovered memory error"},
      {143, 143, "the GPU failed to initialise"},
      {144, 150, "NVLink error"},
      {156, 156, "a resource was retired"},
      {158, 158, "the GPU timed out"},
  };
  for (const auto& code : kCodes) {
    if (xid >= code.first && xid <= code.last) return code.meaning;
  }
  return {};
}

}  // namespace

std::optional<Finding> FindBreakage(const GpuSample& sample, const GpuBaseline& baseline) {
  if (sample.lost) return Finding{kLostCause, "lost: the driver can no longer reach it"};
  std::vector<int> xids = sample.xids;
  if (sample.last_xid && *sample.last_xid != baseline.last_xid) xids.push_back(*sample.last_xid);
  for (int xid : xids) {
    std::string_view meaning = HardwareXidMeaning(xid);
    if (!meaning.empty()) return Finding{"Xid", fmt::format("XID {}: {}", xid, meaning)};
  }
  if (sample.remap_failed == true) return Finding{kRemapCause, "a faulty memory row could not be remapped"};
  if (sample.uncorrectable_errors.value_or(0) > baseline.forgiven_errors) {
    return Finding{kEccCause, fmt::format("uncorrectable ECC errors: {} since the driver was loaded",
                                          *sample.uncorrectable_errors)};
  }
  if (sample.needs_reset == true) return Finding{kResetCause, "the driver asks for a reset or a reboot"};
  return std::nullopt;
}

std::optional<Finding> FindNarrowedLink(const GpuSample& sample, const GpuBaseline& baseline) {
  int width = sample.dozing ? baseline.dozing_pcie_width : baseline.pcie_width;
  if (sample.pcie_width && *sample.pcie_width < width) {
    return Finding{kLinkCause, fmt::format("its PCIe link fell from x{} to x{}", width, *sample.pcie_width)};
  }
  if (sample.nvlinks && *sample.nvlinks < baseline.nvlinks) {
    return Finding{kLinkCause, fmt::format("its active NVLinks fell from {} to {}", baseline.nvlinks, *sample.nvlinks)};
  }
  return std::nullopt;
}

bool ShowsWholeLinks(const GpuSample& sample, const GpuBaseline& baseline) {
  return sample.pcie_width.value_or(0) >= baseline.pcie_width && sample.nvlinks.value_or(0) >= baseline.nvlinks;
}

bool LacksSensorFor(const std::string& cause, const GpuSample& sample) {
  return (!sample.temperature && !sample.clock_events) || (cause == kThrottledCause && !sample.clock_events) ||
         (cause == kEccCause && !sample.uncorrectable_errors) ||
         (cause == kRemapCause && !sample.remap_failed.has_value()) ||
         (cause == kResetCause && !sample.needs_reset.has_value()) ||
         (cause == kLinkCause && !sample.pcie_width && !sample.nvlinks);
}

void RaiseBaseline(GpuBaseline& baseline, const GpuSample& sample) {
  int width = sample.pcie_width.value_or(0);
  baseline.pcie_width = std::max(baseline.pcie_width, width);
  if (sample.dozing) baseline.dozing_pcie_width = std::max(baseline.dozing_pcie_width, width);
  baseline.nvlinks = std::max(baseline.nvlinks, sample.nvlinks.value_or(0));
  baseline.last_xid = sample.last_xid.value_or(baseline.last_xid);
  // A reset zeroes the counter, and errors after it are new.
  if (sample.uncorrectable_errors && *sample.uncorrectable_errors < baseline.forgiven_errors) {
    baseline.forgiven_errors = 0;
  }
}

}  // namespace muster
