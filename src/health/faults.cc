#include "health/faults.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <vector>

namespace muster {
namespace {

struct XidRange {
  int first, last;
  std::string_view meaning;
  bool always_fatal = true;  // Else it depends on a subcode, which only the kernel's log has.
};

// Null for codes that blame the application, are contained or only inform, and for those we do not know.
// 109, a context switch that timed out, is left out as NVIDIA's device plugin does: applications cause it.
// No subcode of 147 and 148 is fatal.
const XidRange* FindHardwareXid(int xid) {
  static constexpr XidRange kCodes[] = {
      {46, 46, "the GPU timed out"},
      {48, 48, "double-bit memory error"},
      {54, 54, "auxiliary power is not connected"},
      {62, 62, "a microcontroller halted"},
      {64, 64, "a memory row could not be remapped"},
      {74, 74, "NVLink error"},
      {79, 79, "the GPU fell off the bus"},
      {95, 95, "uncontained memory error"},
      {110, 110, "security fault"},
      {119, 120, "the GSP firmware failed"},
      {136, 136, "link training failed"},
      {140, 140, "unrecovered memory error"},
      {143, 143, "the GPU failed to initialise"},
      {144, 146, "NVLink error", false},
      {149, 149, "NVLink error", false},
      {150, 150, "NVLink error"},
      {154, 154, "the driver's recovery action changed", false},
      {155, 155, "software took an NVLink down"},
      {156, 156, "a resource was retired"},
      {158, 158, "the GPU timed out"},
  };
  for (const XidRange& range : kCodes) {
    if (xid >= range.first && xid <= range.last) return &range;
  }
  return nullptr;
}

std::optional<Finding> FindNewXid(const GpuSample& sample, const GpuBaseline& baseline, bool always_fatal) {
  std::vector<int> xids = sample.xids;
  if (sample.last_xid && *sample.last_xid != baseline.last_xid) xids.push_back(*sample.last_xid);
  for (int xid : xids) {
    const XidRange* range = FindHardwareXid(xid);
    if (range != nullptr && range->always_fatal == always_fatal)
      return Finding{"Xid", fmt::format("XID {}: {}", xid, range->meaning)};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Finding> FindDoubtfulXid(const GpuSample& sample, const GpuBaseline& baseline) {
  if (sample.needs_reset.has_value()) return std::nullopt;
  std::optional<Finding> finding = FindNewXid(sample, baseline, /*always_fatal=*/false);
  if (finding) finding->evidence += ", and the source does not say whether it is fatal";
  return finding;
}

std::optional<Finding> FindBreakage(const GpuSample& sample, const GpuBaseline& baseline) {
  if (sample.lost) return Finding{kLostCause, "lost: the driver can no longer reach it"};
  if (std::optional<Finding> xid = FindNewXid(sample, baseline, /*always_fatal=*/true)) return xid;
  if (!sample.fatal_xids.empty()) {
    const int xid = sample.fatal_xids.front();
    const XidRange* range = FindHardwareXid(xid);
    return Finding{"Xid",
                   fmt::format("XID {}: {}, which needs a reset", xid, range != nullptr ? range->meaning : "an error")};
  }
  if (sample.remap_failed == true) return Finding{kRemapCause, "a faulty memory row could not be remapped"};
  if (sample.uncorrectable_errors.value_or(0) > baseline.forgiven_errors) {
    return Finding{kEccCause, fmt::format("uncorrectable ECC errors: {} since the driver was loaded",
                                          *sample.uncorrectable_errors)};
  }
  if (sample.needs_reset == true) return Finding{kResetCause, "the driver asks for a reset or a reboot"};
  if (sample.reported_unhealthy == true) return Finding{kReportedCause, "its vendor's health check calls it unhealthy"};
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
         (cause == kReportedCause && !sample.reported_unhealthy.has_value()) ||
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
