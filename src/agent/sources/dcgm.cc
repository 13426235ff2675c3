#include "agent/sources/dcgm.h"

#include <algorithm>
#include <utility>

#include "agent/text.h"

namespace muster {
namespace {

constexpr std::string_view kDcgmPrefix = "DCGM_FI_DEV_";
constexpr double kFirstBlank = 2147483632;  // From here up, a 32-bit field means "no value".

struct DcgmAlias {
  std::string_view name;
  std::string_view old_name;
  double to_old_unit = 1;
};

DcgmAlias DcgmAliasOf(std::string_view name) {
  constexpr double kPerMebibyte = 1.0 / (1 << 20);
  static constexpr DcgmAlias kAliases[] = {
      {"BOARD_POWER_WATTS", "POWER_USAGE"},
      {"CLOCKS_EVENT_REASONS", "CLOCK_THROTTLE_REASONS"},
      {"FB_CAPACITY_BYTES", "FB_TOTAL", kPerMebibyte},
      {"FB_FREE_BYTES", "FB_FREE", kPerMebibyte},
      {"FB_RESERVED_BYTES", "FB_RESERVED", kPerMebibyte},
      {"FB_USED_BYTES", "FB_USED", kPerMebibyte},
      {"GPU_ENERGY_JOULES_TOTAL", "TOTAL_ENERGY_CONSUMPTION", 1000},
      {"GPU_MAX_OP_TEMP_CELSIUS", "GPU_MAX_OP_TEMP"},
      {"GPU_MINOR_NUMBER", "MINOR_NUMBER"},
      {"GPU_PSTATE", "PSTATE"},
      {"GPU_RECOVERY_ACTION", "GET_GPU_RECOVERY_ACTION"},
      {"GPU_TEMP_CELSIUS", "GPU_TEMP"},
      {"GPU_TEMP_MARGIN_CELSIUS", "GPU_TEMP_LIMIT"},
      {"GPU_TEMP_SLOWDOWN_CELSIUS", "SLOWDOWN_TEMP"},
      {"ROW_REMAP_FAILED", "ROW_REMAP_FAILURE"},
      {"SM_CLOCK_HERTZ", "SM_CLOCK", 1e-6},
      {"XID_ERROR", "XID_ERRORS"},
  };
  for (const DcgmAlias& alias : kAliases) {
    if (alias.name == name) return alias;
  }
  return {name, name};
}

}  // namespace

bool DcgmReader::IsAboutGpu(const MetricLine& line) const {
  return line.name.starts_with("DCGM_") && IsGpuUuid(line.Label("UUID"));
}

void DcgmReader::Add(const MetricLine& line) {
  const std::string_view uuid = line.Label("UUID");
  auto gpu = std::ranges::find_if(gpus_, [&](const ExportedGpu& known) { return known.reading.sample.uuid == uuid; });
  if (gpu == gpus_.end())
    gpu = gpus_.insert(gpus_.end(), {.reading = {.sample = {.uuid = std::string(uuid)}, .mig = false}});
  GpuReading& reading = gpu->reading;
  if (reading.sample.model.empty()) reading.sample.model = line.Label("modelName");
  if (reading.bus_id.empty()) reading.bus_id = CanonicalBusId(line.Label("pci_bus_id"));
  if (!line.Label("GPU_I_ID").empty()) reading.mig = true;
  gpu->AddUser(line);
  if (!line.name.starts_with(kDcgmPrefix)) return;

  const DcgmAlias alias = DcgmAliasOf(line.name.substr(kDcgmPrefix.size()));
  const double value = line.value * alias.to_old_unit;
  if (alias.old_name == "TOTAL_ENERGY_CONSUMPTION") {
    gpu->fields[std::string(kEnergy)] = value;
  } else if (value > -1000 && value < kFirstBlank) {
    gpu->fields[std::string(alias.old_name)] = value;
    ratio_is_percent_ |= alias.name == "GPU_UTIL_RATIO" && value >= 2 && value <= 100;
  }
}

std::vector<ExporterReader::ExportedGpu> DcgmReader::Finish() {
  for (ExportedGpu& gpu : gpus_) Interpret(gpu);
  return std::exchange(gpus_, {});
}

void DcgmReader::Interpret(ExportedGpu& gpu) const {
  GpuReading& reading = gpu.reading;
  GpuSample& sample = reading.sample;
  sample.temperature = gpu.Field("GPU_TEMP");
  const std::optional<double> limit = LowerLimit(gpu.Field("SLOWDOWN_TEMP"), gpu.Field("GPU_MAX_OP_TEMP"));
  sample.headroom = limit && sample.temperature ? *limit - *sample.temperature : gpu.Field("GPU_TEMP_LIMIT");
  sample.utilization = gpu.Field("GPU_UTIL");
  if (auto ratio = gpu.Field("GPU_UTIL_RATIO"); !sample.utilization && ratio >= 0 && ratio <= 100)
    sample.utilization = std::min(100.0, *ratio * (ratio_is_percent_ ? 1 : 100));
  sample.power = gpu.Field("POWER_USAGE");
  sample.clock = gpu.Field("SM_CLOCK");
  if (auto events = gpu.Field("CLOCK_THROTTLE_REASONS"); events >= 0)
    sample.clock_events = static_cast<uint64_t>(*events);
  sample.dozing = gpu.Field("PSTATE") >= kFirstDozingState;
  if (auto width = gpu.Field("PCIE_LINK_WIDTH"); width > 0) sample.pcie_width = static_cast<int>(*width);
  if (auto errors = gpu.Field("ECC_DBE_VOL_TOTAL")) sample.uncorrectable_errors = static_cast<int64_t>(*errors);
  if (auto failed = gpu.Field("ROW_REMAP_FAILURE")) sample.remap_failed = *failed > 0;
  if (auto action = gpu.Field("GET_GPU_RECOVERY_ACTION"))
    sample.needs_reset = RecoveryNeedsReset(static_cast<int64_t>(*action));
  if (auto xid = gpu.Field("XID_ERRORS")) sample.last_xid = static_cast<int>(*xid);
  if (auto minor = gpu.Field("MINOR_NUMBER")) reading.minor = static_cast<int>(*minor);

  const std::optional<double> used = gpu.Field("FB_USED");
  const std::optional<double> unused = gpu.Field("FB_FREE");
  const double mebibytes = used && unused ? *used + *unused + gpu.Field("FB_RESERVED").value_or(0) : 0;
  // Once there are partitions, the lines are about one of them each.
  if (reading.mig != true) reading.memory = FromMebibytes(gpu.Field("FB_TOTAL").value_or(mebibytes));
  if (gpu.Field("MIG_MODE") == 1) reading.mig = true;
  reading.occupied = used > 64;
}

std::string DcgmReader::CaveatOf(const std::vector<ExportedGpu>& gpus) const {
  const auto has_events = [](const ExportedGpu& gpu) { return gpu.reading.sample.clock_events.has_value(); };
  if (std::ranges::any_of(gpus, has_events)) return {};
  return "throttling cannot be seen: add DCGM_FI_DEV_CLOCKS_EVENT_REASONS to dcgm-exporter's counters file";
}

}  // namespace muster
