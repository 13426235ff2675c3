// A stand-in for NVML. Each time the GPUs are counted it reads the file named by NVML_STAND_IN, which has a line for
// each: its UUID, then any of the `name=number` settings used below. Unset readings are those of a cool, idle GPU.

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "agent/sources/nvml_abi.h"

namespace {

namespace nvml = muster::nvml;

constexpr int kMigSlots = 7;

struct StandInGpu {
  std::string uuid;
  unsigned index = 0;
  std::map<std::string, int> settings;
  int delivered_xid = 0;

  int Get(const char* name, int otherwise = 0) const { return settings.contains(name) ? settings.at(name) : otherwise; }
};

std::map<std::string, StandInGpu> gpus_by_uuid;  // Their addresses are the handles.
std::vector<StandInGpu*> listed_gpus;

template <typename T, typename Value>
int Answer(const StandInGpu* gpu, T* result, Value value) {
  if (gpu->Get("lost") != 0) return nvml::kGpuLost;
  *result = static_cast<T>(value);
  return nvml::kSuccess;
}

int AnswerText(char* text, unsigned size, const std::string& value) {
  std::snprintf(text, size, "%s", value.c_str());
  return nvml::kSuccess;
}

int AnswerPci(nvml::Pci* pci, unsigned index) {
  return AnswerText(pci->bus_id, sizeof pci->bus_id, "00000000:A" + std::to_string(index) + ":00.0");
}

}  // namespace

extern "C" {

int nvmlInit_v2() { return std::getenv("NVML_STAND_IN") != nullptr ? nvml::kSuccess : nvml::kDriverNotLoaded; }
int nvmlShutdown() { return nvml::kSuccess; }

int nvmlDeviceGetCount_v2(unsigned* count) {
  const char* path = std::getenv("NVML_STAND_IN");
  std::ifstream file(path != nullptr ? path : "");
  if (!file) return nvml::kDriverNotLoaded;
  listed_gpus.clear();
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string uuid;
    if (!(words >> uuid)) continue;
    StandInGpu& gpu = gpus_by_uuid[uuid];
    gpu = {.uuid = uuid, .index = static_cast<unsigned>(listed_gpus.size()), .delivered_xid = gpu.delivered_xid};
    for (std::string word; words >> word;) {
      gpu.settings[word.substr(0, word.find('='))] = std::stoi(word.substr(word.find('=') + 1), nullptr, 0);
    }
    listed_gpus.push_back(&gpu);
  }
  *count = listed_gpus.size();
  return nvml::kSuccess;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, StandInGpu** gpu) {
  return Answer(listed_gpus.at(index), gpu, listed_gpus.at(index));
}
int nvmlDeviceGetUUID(StandInGpu* gpu, char* text, unsigned size) { return AnswerText(text, size, gpu->uuid); }
int nvmlDeviceGetName(StandInGpu* /*gpu*/, char* text, unsigned size) {
  return AnswerText(text, size, "Stand-in 80GB");
}
int nvmlDeviceGetPciInfo_v3(StandInGpu* gpu, nvml::Pci* pci) { return AnswerPci(pci, gpu->index); }
int nvmlDeviceGetMinorNumber(StandInGpu* gpu, unsigned* minor) { return Answer(gpu, minor, gpu->index); }
int nvmlDeviceGetMemoryInfo(StandInGpu* gpu, nvml::Memory* memory) { return Answer(gpu, &memory->total, 80ULL << 30); }

int nvmlDeviceGetTemperature(StandInGpu* gpu, int /*sensor*/, unsigned* celsius) {
  return Answer(gpu, celsius, gpu->Get("temperature", 35));
}
int nvmlDeviceGetTemperatureThreshold(StandInGpu* gpu, int kind, unsigned* celsius) {
  return kind == nvml::kSlowdownThreshold ? Answer(gpu, celsius, 93) : nvml::kNotSupported;
}
int nvmlDeviceGetMarginTemperature(StandInGpu* gpu, nvml::Margin* margin) {
  return gpu->settings.contains("margin") ? Answer(gpu, &margin->degrees, gpu->Get("margin")) : nvml::kNotSupported;
}
int nvmlDeviceGetUtilizationRates(StandInGpu* gpu, nvml::Utilization* use) {
  return Answer(gpu, &use->gpu, gpu->Get("utilization"));
}
int nvmlDeviceGetPowerUsage(StandInGpu* gpu, unsigned* milliwatts) {
  return Answer(gpu, milliwatts, gpu->Get("milliwatts", 250'500));
}
int nvmlDeviceGetClockInfo(StandInGpu* gpu, int /*kind*/, unsigned* clock) {
  return Answer(gpu, clock, gpu->Get("clock", 1800));
}
// Only the older of its two names.
int nvmlDeviceGetCurrentClocksThrottleReasons(StandInGpu* gpu, uint64_t* events) {
  return Answer(gpu, events, gpu->Get("events"));
}
int nvmlDeviceGetCurrPcieLinkWidth(StandInGpu* gpu, unsigned* width) {
  return Answer(gpu, width, gpu->Get("width", 16));
}
int nvmlDeviceGetTotalEccErrors(StandInGpu* gpu, int type, int scope, uint64_t* count) {
  return Answer(gpu, count, type == nvml::kUncorrected && scope == nvml::kVolatile ? gpu->Get("ecc") : 99);
}
int nvmlDeviceGetRemappedRows(StandInGpu* gpu, unsigned* /*corrected*/, unsigned* /*uncorrected*/,
                              unsigned* /*pending*/, unsigned* failed) {
  return Answer(gpu, failed, gpu->Get("remap_failed"));
}
int nvmlDeviceGetFieldValues(StandInGpu* gpu, int /*count*/, nvml::Field* field) {
  return Answer(gpu, &field->value, gpu->Get("recovery"));
}

// With `mig`, it has that many partitions, in the last of its slots. GPU-a's first is MIG-a0.
int nvmlDeviceGetMigMode(StandInGpu* gpu, unsigned* mode, unsigned* /*pending*/) {
  return gpu->settings.contains("mig") ? Answer(gpu, mode, gpu->Get("mig") > 0) : nvml::kNotSupported;
}
int nvmlDeviceGetMaxMigDeviceCount(StandInGpu* gpu, unsigned* count) { return Answer(gpu, count, kMigSlots); }
int nvmlDeviceGetMigDeviceHandleByIndex(StandInGpu* gpu, unsigned slot, StandInGpu** partition) {
  const int number = static_cast<int>(slot) - (kMigSlots - gpu->Get("mig"));
  if (number < 0) return nvml::kNotFound;
  const std::string uuid = "MIG" + gpu->uuid.substr(3) + std::to_string(number);
  return Answer(gpu, partition, &(gpus_by_uuid[uuid] = {.uuid = uuid}));
}

// Of 18 links, the first `nvlinks` are up. They lead to the GPU at index `peer`, or else to a switch.
int nvmlDeviceGetNvLinkState(StandInGpu* gpu, unsigned link, int* active) {
  if (!gpu->settings.contains("nvlinks")) return nvml::kNotSupported;
  return link >= 18 ? nvml::kBadArgument : Answer(gpu, active, static_cast<int>(link) < gpu->Get("nvlinks"));
}
int nvmlDeviceGetNvLinkRemoteDeviceType(StandInGpu* gpu, unsigned /*link*/, int* type) {
  return Answer(gpu, type, gpu->settings.contains("peer") ? 0 : nvml::kRemoteSwitch);
}
int nvmlDeviceGetNvLinkRemotePciInfo_v2(StandInGpu* gpu, unsigned /*link*/, nvml::Pci* pci) {
  return AnswerPci(pci, gpu->Get("peer"));
}
// Each pair shares a PCIe switch.
int nvmlDeviceGetTopologyCommonAncestor(StandInGpu* a, StandInGpu* b, int* level) {
  return Answer(a, level, a->index / 2 == b->index / 2 ? 10 : 50);
}

int nvmlEventSetCreate(nvml::EventSet* set) {
  *set = &listed_gpus;
  return nvml::kSuccess;
}
int nvmlEventSetWait_v2(nvml::EventSet /*set*/, nvml::Event* event, unsigned /*milliseconds*/) {
  for (StandInGpu* gpu : listed_gpus) {
    if (gpu->Get("xid") == gpu->delivered_xid) continue;
    gpu->delivered_xid = gpu->Get("xid");
    if (gpu->delivered_xid == 0) continue;
    *event = {.device = gpu, .type = nvml::kXidEvent, .data = static_cast<uint64_t>(gpu->delivered_xid)};
    return nvml::kSuccess;
  }
  return nvml::kTimeout;
}

}  // extern "C"
