#include "agent/sources/nvml_device.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "agent/text.h"

namespace muster {
namespace {

std::string BusIdOf(const nvml::Pci& pci) {
  return CanonicalBusId({pci.bus_id, strnlen(pci.bus_id, sizeof pci.bus_id)});
}

}  // namespace

template <typename Result, typename... Arguments>
std::optional<Result> NvmlDevice::Query(const char* function, Arguments... arguments) {
  Result result{};
  return Succeeded(library_->Call(function, handle_, arguments..., &result)) ? std::optional(result) : std::nullopt;
}

bool NvmlDevice::Succeeded(int status) {
  if (status == nvml::kUninitialised || status == nvml::kDriverNotLoaded)
    throw SourceError("the NVIDIA driver has gone");
  if (status == nvml::kGpuLost) lost_ = true;
  if (status == nvml::kResetRequired) needs_reset_ = true;
  return status == nvml::kSuccess;
}

std::string NvmlDevice::QueryText(const char* function, nvml::Device device) {
  std::array<char, 97> text{};
  return Succeeded(library_->Call(function, device, text.data(), unsigned{text.size() - 1})) ? text.data() : "";
}

NvmlDevice::NvmlDevice(const SharedLibrary& library, nvml::Device handle) : library_(&library), handle_(handle) {
  identity_.sample = {.uuid = QueryText("nvmlDeviceGetUUID", handle), .model = QueryText("nvmlDeviceGetName", handle)};
  if (auto pci = Query<nvml::Pci>("nvmlDeviceGetPciInfo_v3")) identity_.bus_id = BusIdOf(*pci);
  identity_.minor = Query<unsigned>("nvmlDeviceGetMinorNumber");
  if (auto memory = Query<nvml::Memory>("nvmlDeviceGetMemoryInfo"))
    identity_.memory = static_cast<int64_t>(memory->total);
  temperature_limit_ = LowerLimit(Query<unsigned>("nvmlDeviceGetTemperatureThreshold", nvml::kSlowdownThreshold),
                                  Query<unsigned>("nvmlDeviceGetTemperatureThreshold", nvml::kMaxOperatingThreshold));
}

GpuReading NvmlDevice::Read() {
  lost_ = needs_reset_ = false;
  GpuReading reading = identity_;
  GpuSample& sample = reading.sample;
  ReadTemperatures(sample);
  if (auto use = Query<nvml::Utilization>("nvmlDeviceGetUtilizationRates")) sample.utilization = use->gpu;
  if (auto milliwatts = Query<unsigned>("nvmlDeviceGetPowerUsage")) sample.power = *milliwatts / 1000.0;
  sample.clock = Query<unsigned>("nvmlDeviceGetClockInfo", nvml::kSmClock);
  sample.clock_events = Query<uint64_t>("nvmlDeviceGetCurrentClocksEventReasons");
  if (!sample.clock_events) sample.clock_events = Query<uint64_t>("nvmlDeviceGetCurrentClocksThrottleReasons");
  std::optional<int> state = Query<int>("nvmlDeviceGetPerformanceState");
  sample.dozing = state >= kFirstDozingState && state != nvml::kUnknownPerformanceState;
  if (auto width = Query<unsigned>("nvmlDeviceGetCurrPcieLinkWidth"); width > 0U) sample.pcie_width = *width;
  if (auto links = ActiveNvlinks()) sample.nvlinks = links->size();
  ReadErrors(sample);
  ReadPartitions(reading);
  unsigned processes = 0;
  reading.occupied = library_->Call("nvmlDeviceGetComputeRunningProcesses_v3", handle_, &processes,
                                    static_cast<void*>(nullptr)) == nvml::kBufferTooSmall;
  sample.lost = lost_;
  sample.needs_reset = needs_reset_;
  return reading;
}

void NvmlDevice::ReadTemperatures(GpuSample& sample) {
  sample.temperature = Query<unsigned>("nvmlDeviceGetTemperature", nvml::kGpuSensor);
  if (!sample.temperature) {
    if (auto newer = Query<nvml::Temperature>("nvmlDeviceGetTemperatureV")) sample.temperature = newer->celsius;
  }
  // Where a GPU has both, the margin is the one that it acts on.
  if (auto margin = Query<nvml::Margin>("nvmlDeviceGetMarginTemperature")) {
    sample.headroom = margin->degrees;
  } else if (temperature_limit_ && sample.temperature) {
    sample.headroom = *temperature_limit_ - *sample.temperature;
  }
}

void NvmlDevice::ReadErrors(GpuSample& sample) {
  sample.uncorrectable_errors = Query<uint64_t>("nvmlDeviceGetTotalEccErrors", nvml::kUncorrected, nvml::kVolatile);
  unsigned corrected = 0, uncorrected = 0, pending = 0;
  if (auto failed = Query<unsigned>("nvmlDeviceGetRemappedRows", &corrected, &uncorrected, &pending))
    sample.remap_failed = *failed > 0;
  nvml::Field recovery = {.id = nvml::kRecoveryActionField};
  if (Succeeded(library_->Call("nvmlDeviceGetFieldValues", handle_, 1, &recovery)) &&
      recovery.status == nvml::kSuccess) {
    if (RecoveryNeedsReset(static_cast<unsigned>(recovery.value))) needs_reset_ = true;
  }
}

// The mode and the partitions can change while the agent runs.
void NvmlDevice::ReadPartitions(GpuReading& reading) {
  unsigned mode = 0, pending_mode = 0;
  const int status = library_->Call("nvmlDeviceGetMigMode", handle_, &mode, &pending_mode);
  if (Succeeded(status) || status == nvml::kNotSupported) reading.mig = mode == nvml::kMigEnabled;
  if (reading.mig != true) return;
  const unsigned slots = Query<unsigned>("nvmlDeviceGetMaxMigDeviceCount").value_or(0);
  for (unsigned slot = 0; slot < slots; ++slot) {
    const std::optional<nvml::Device> partition = Query<nvml::Device>("nvmlDeviceGetMigDeviceHandleByIndex", slot);
    if (!partition) continue;
    std::string uuid = QueryText("nvmlDeviceGetUUID", *partition);
    if (!uuid.empty()) reading.partitions.push_back(std::move(uuid));
  }
}

// Nothing if any link could not be read, since a short count would be taken for a fault.
std::optional<std::vector<unsigned>> NvmlDevice::ActiveNvlinks() {
  std::optional<std::vector<unsigned>> active;
  for (unsigned link = 0; link < nvml::kMostNvlinks; ++link) {
    int state = 0;
    int status = library_->Call("nvmlDeviceGetNvLinkState", handle_, link, &state);
    if (status == nvml::kBadArgument) break;
    if (status == nvml::kNotSupported) continue;
    if (!Succeeded(status)) return std::nullopt;
    if (!active) active.emplace();
    if (state == 1) active->push_back(link);
  }
  return active;
}

void NvmlDevice::TraceNvlinks() {
  std::optional<std::vector<unsigned>> active = ActiveNvlinks();
  if (!active) return;
  nvlinks_by_bus_id_.clear();
  nvlinks_to_switches_ = 0;
  for (unsigned link : *active) {
    if (Query<int>("nvmlDeviceGetNvLinkRemoteDeviceType", link) == nvml::kRemoteSwitch) {
      ++nvlinks_to_switches_;
    } else if (auto remote = Query<nvml::Pci>("nvmlDeviceGetNvLinkRemotePciInfo_v2", link)) {
      ++nvlinks_by_bus_id_[BusIdOf(*remote)];
    }
  }
}

GpuLink NvmlDevice::LinkTo(NvmlDevice& peer) {
  GpuLink link = {.peer = peer.uuid(), .nvlinks = std::min(nvlinks_to_switches_, peer.nvlinks_to_switches_)};
  link.nvlinks += nvlinks_by_bus_id_[peer.identity_.bus_id];
  // 0 is the same board; then tens, in the order of GpuLink::Pcie.
  if (auto ancestor = Query<int>("nvmlDeviceGetTopologyCommonAncestor", peer.handle_)) {
    link.pcie = static_cast<GpuLink::Pcie>(std::clamp(*ancestor / 10, 1, 5) - 1);
  }
  return link;
}

}  // namespace muster
