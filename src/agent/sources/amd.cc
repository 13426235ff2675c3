#include "agent/sources/amd.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "agent/text.h"

namespace muster {
namespace {

constexpr std::string_view kAmdTicks = "gpu_violation_current_accumulated_counter";
// Each counts the ticks in which its cause held the clocks down. The power cap is no fault, and is left out.
constexpr std::pair<std::string_view, uint64_t> kAmdResidencies[] = {
    {"gpu_violation_processor_hot_residency_accumulated", clock_event::kHardwareThermal},
    {"gpu_violation_socket_thermal_residency_accumulated", clock_event::kSoftwareThermal},
    {"gpu_violation_vr_thermal_residency_accumulated", clock_event::kSoftwareThermal},
    {"gpu_violation_hbm_thermal_residency_accumulated", clock_event::kSoftwareThermal},
};
constexpr double kThrottledShare = 0.5;
constexpr double kIdleMebibytes = 1024;  // The driver keeps a few hundred for itself.

// The line's metric without its prefix, if it is one that we read and has a value. The driver's "no value" is all ones.
std::string_view AmdFieldOf(const MetricLine& line) {
  constexpr double kBlank16 = 65535, kBlank32 = 4294967295, kNoBlank = 1e18;
  static constexpr std::pair<std::string_view, double> kBlanks[] = {
      {"gpu_junction_temperature", kBlank16},
      {"gpu_edge_temperature", kBlank16},
      {"gpu_gfx_activity", kBlank16},
      {"gpu_package_power", kBlank16},
      {"gpu_average_package_power", kBlank16},
      {"gpu_power_usage", kBlank16},
      {"gpu_clock", kBlank16},
      {"gpu_total_vram", kBlank32},
      {"gpu_used_vram", kBlank32},
      {"gpu_ecc_uncorrect_total", kBlank32},
      {"gpu_health", kBlank16},
      {"gpu_energy_consumed", kNoBlank},
      {kAmdTicks, kNoBlank},
  };
  if (line.value < 0) return {};
  for (const auto& [name, blank] : kBlanks) {
    if (line.name.ends_with(name)) return line.value < blank ? name : std::string_view();
  }
  for (const auto& [name, event] : kAmdResidencies) {
    if (line.name.ends_with(name)) return name;
  }
  return {};
}

std::optional<int> AmdIndex(std::string_view label) {
  const std::optional<double> number = LeadingNumber(label);
  return number >= 0 && number < 10000 ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

// Empty for the ways in which the exporter says that it does not know.
std::string AmdLabel(const MetricLine& line, std::string_view key) {
  const std::string_view text = TrimSpace(line.Label(key));
  return text == "N/A" || text == "NA" || text.find_first_not_of("0-") == std::string_view::npos ? ""
                                                                                                 : PlainAscii(text);
}

}  // namespace

bool AmdReader::IsAboutGpu(const MetricLine& line) const {
  return AmdIndex(line.Label("gpu_id")) && !AmdFieldOf(line).empty();
}

void AmdReader::Add(const MetricLine& line) {
  const auto [place, added] = devices_.try_emplace(AmdIndex(line.Label("gpu_id")).value_or(0));
  Device& device = place->second;
  if (added) {
    GpuReading& reading = device.gpu.reading;
    reading.sample = {.uuid = AmdLabel(line, "gpu_uuid"), .model = AmdLabel(line, "card_series")};
    if (reading.sample.model.empty()) reading.sample.model = AmdLabel(line, "card_model");
    const std::string_view mode = line.Label("gpu_compute_partition_type");
    reading.mig = mode.ends_with("px") && mode != "spx";
    device.serial = AmdLabel(line, "serial_number");
    device.secondary = AmdIndex(line.Label("gpu_partition_id")) > 0;
  }
  device.gpu.AddUser(line);
  const std::string_view field = AmdFieldOf(line);
  const std::string_view clock = line.Label("clock_type");
  if (field == "gpu_clock" && clock != "system" && clock != "GPU_CLOCK_TYPE_SYSTEM") return;
  // There is a clock for each die.
  double& value = device.gpu.fields[std::string(field == "gpu_energy_consumed" ? kEnergy : field)];
  value = std::max(value, line.value);
}

// Partitions have their GPU's serial number. Where that is hidden, they follow their GPU's first one.
void AmdReader::FoldPartitions() {
  for (const auto& [id, partition] : devices_) {
    if (!partition.secondary) continue;
    Device* whole = nullptr;
    for (auto& [other_id, other] : devices_) {
      if (!other.secondary && other.serial == partition.serial && (whole == nullptr || other_id < id)) whole = &other;
    }
    if (whole == nullptr) continue;
    whole->gpu.reading.mig = true;
    if (partition.gpu.Field("gpu_health") == 0) whole->gpu.fields["gpu_health"] = 0;
    if (!partition.gpu.reading.users) continue;
    for (const std::string& pod : *partition.gpu.reading.users) whole->gpu.reading.AddUser(pod);
  }
  std::erase_if(devices_, [](const auto& device) { return device.second.secondary; });
}

std::vector<ExporterReader::ExportedGpu> AmdReader::Finish() {
  FoldPartitions();
  std::map<std::string, int> uses;
  for (const auto& [id, device] : devices_) {
    ++uses[device.serial];
    ++uses[device.gpu.reading.sample.uuid];
  }
  const auto tells_apart = [&](const std::string& name) { return !name.empty() && uses[name] == 1; };
  std::vector<ExportedGpu> gpus;
  for (auto& [id, device] : devices_) {
    // The exporter shows UUIDs only if it is configured to.
    std::string& uuid = device.gpu.reading.sample.uuid;
    if (!tells_apart(uuid)) uuid = tells_apart(device.serial) ? device.serial : fmt::format("amd-gpu-{}", id);
    Interpret(gpus.emplace_back(std::move(device.gpu)));
  }
  devices_.clear();
  return gpus;
}

void AmdReader::Interpret(ExportedGpu& gpu) {
  // Older exporters give 0 for a sensor that the model lacks.
  const auto first_of = [&](std::initializer_list<std::string_view> names) -> std::optional<double> {
    for (std::string_view name : names) {
      if (gpu.Field(name) > 0) return gpu.Field(name);
    }
    return std::nullopt;
  };
  GpuSample& sample = gpu.reading.sample;
  sample.temperature = first_of({"gpu_junction_temperature", "gpu_edge_temperature"});
  sample.power = first_of({"gpu_package_power", "gpu_average_package_power", "gpu_power_usage"});
  sample.utilization = gpu.Field("gpu_gfx_activity");
  sample.clock = first_of({"gpu_clock"});
  sample.clock_events = ClockEventsOf(gpu);
  if (auto errors = gpu.Field("gpu_ecc_uncorrect_total")) sample.uncorrectable_errors = static_cast<int64_t>(*errors);
  if (auto healthy = gpu.Field("gpu_health")) sample.reported_unhealthy = *healthy == 0;
  if (gpu.reading.mig != true) gpu.reading.memory = FromMebibytes(gpu.Field("gpu_total_vram").value_or(0));
  gpu.reading.occupied = gpu.Field("gpu_used_vram") > kIdleMebibytes;
}

std::optional<uint64_t> AmdReader::ClockEventsOf(const ExportedGpu& gpu) {
  Residencies& last = residencies_[gpu.reading.sample.uuid];
  const auto rise = [&](std::string_view name) -> std::optional<double> {
    const auto before = last.counters.find(name);
    const std::optional<double> now = gpu.Field(name);
    return now && before != last.counters.end() ? std::optional(*now - before->second) : std::nullopt;
  };
  const std::optional<double> ticks = rise(kAmdTicks);
  if (ticks == 0) return last.events;  // The exporter has not looked again.
  last.events.reset();
  for (const auto& [name, event] : kAmdResidencies) {
    const std::optional<double> throttled = rise(name);
    // A counter that fell was reset.
    if (ticks > 0 && throttled >= 0)
      last.events = last.events.value_or(0) | (*throttled >= *ticks * kThrottledShare ? event : 0);
  }
  last.counters = gpu.fields;
  return last.events;
}

std::string AmdReader::CaveatOf(const std::vector<ExportedGpu>& gpus) const {
  if (std::ranges::any_of(gpus, [](const ExportedGpu& gpu) { return gpu.Field(kAmdTicks) > 0; })) return {};
  return "throttling cannot be seen: AMD's exporter shows no GPU_VIOLATION fields, which need an MI300 or later";
}

}  // namespace muster
