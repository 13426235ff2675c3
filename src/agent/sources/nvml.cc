#include <fmt/format.h>

#include <algorithm>

#include "agent/sources/nvml_device.h"
#include "agent/sources/source.h"

namespace muster {
namespace {

constexpr Duration kTraceLinksEvery = std::chrono::minutes(10);
constexpr int kMostEventsASample = 1000;

std::string DescribeNvmlStatus(int status) {
  if (status == nvml::kDriverNotLoaded) return "the NVIDIA driver is not loaded";
  if (status == nvml::kVersionMismatch) return "the library and the driver are of different versions";
  if (status == SharedLibrary::kMissing) return "the library is not NVML";
  return fmt::format("error {}", status);
}

class NvmlSource : public GpuSource {
 public:
  explicit NvmlSource(std::string library_name) : library_name_(std::move(library_name)) {}
  ~NvmlSource() override { Close(); }

  Reading Read(Time now) override {
    try {
      if (!open_) Open();
      return ReadDevices(now);
    } catch (const SourceError&) {
      Close();
      throw;
    }
  }

 private:
  void Open() {
    try {
      if (!library_) library_.emplace(library_name_);
    } catch (const std::runtime_error& error) {
      throw SourceError(
          fmt::format("cannot load NVML: {}. Install the NVIDIA driver, give a pod NVIDIA's runtime class, or choose "
                      "another --source",
                      error.what()));
    }
    if (int status = library_->Call("nvmlInit_v2"); status != nvml::kSuccess) {
      throw SourceError("cannot start NVML: " + DescribeNvmlStatus(status));
    }
    open_ = true;
    if (library_->Call("nvmlEventSetCreate", &events_) != nvml::kSuccess) events_ = nullptr;
  }

  void Close() {
    if (!std::exchange(open_, false)) return;
    if (events_ != nullptr) library_->Call("nvmlEventSetFree", events_);
    library_->Call("nvmlShutdown");
    devices_.clear();
  }

  Reading ReadDevices(Time now) {
    Reading reading = {.complete = Enumerate()};
    if (devices_.empty()) throw SourceError("NVML reports no GPU");
    std::vector<std::optional<int>> nvlinks;
    nvlinks.reserve(devices_.size());
    for (NvmlDevice& device : devices_) nvlinks.push_back(reading.gpus.emplace_back(device.Read()).sample.nvlinks);
    TakeXids(reading);
    if (nvlinks != traced_nvlinks_ || now >= next_trace_) {
      traced_nvlinks_ = nvlinks;
      next_trace_ = now + kTraceLinksEvery;
      if (reading.complete) AddLinks(reading);
    }
    return reading;
  }

  // Returns whether every GPU that is there is now in `devices_`.
  bool Enumerate() {
    unsigned count = 0;
    if (int status = library_->Call("nvmlDeviceGetCount_v2", &count); status != nvml::kSuccess) {
      throw SourceError("NVML cannot count the GPUs: " + DescribeNvmlStatus(status));
    }
    std::vector<NvmlDevice> found;
    bool complete = true;
    for (unsigned index = 0; index < count; ++index) {
      nvml::Device handle = nullptr;
      int status = library_->Call("nvmlDeviceGetHandleByIndex_v2", index, &handle);
      if (status != nvml::kSuccess) {
        // The only GPU of a node must still be able to say that it is lost.
        if (status == nvml::kGpuLost && count == devices_.size()) found.push_back(devices_[index]);
        complete = complete && status == nvml::kGpuLost;
        continue;
      }
      auto known = std::ranges::find(devices_, handle, &NvmlDevice::handle);
      NvmlDevice device = known == devices_.end() ? Adopt(handle) : *known;
      if (device.uuid().empty()) {
        complete = false;
      } else {
        found.push_back(std::move(device));
      }
    }
    devices_ = std::move(found);
    return complete;
  }

  NvmlDevice Adopt(nvml::Device handle) {
    if (events_ != nullptr) library_->Call("nvmlDeviceRegisterEvents", handle, nvml::kXidEvent, events_);
    next_trace_ = {};
    return {*library_, handle};
  }

  void TakeXids(Reading& reading) {
    for (int taken = 0; events_ != nullptr && taken < kMostEventsASample; ++taken) {
      nvml::Event event{};
      if (library_->Call("nvmlEventSetWait_v2", events_, &event, 0U) != nvml::kSuccess) return;
      auto device = std::ranges::find(devices_, event.device, &NvmlDevice::handle);
      if (event.type != nvml::kXidEvent || device == devices_.end()) continue;
      reading.gpus[device - devices_.begin()].sample.xids.push_back(static_cast<int>(event.data));
    }
  }

  void AddLinks(Reading& reading) {
    for (NvmlDevice& device : devices_) device.TraceNvlinks();
    for (size_t from = 0; from < devices_.size(); ++from) {
      std::vector<GpuLink>& links = reading.gpus[from].links.emplace();
      for (NvmlDevice& peer : devices_) {
        if (&peer != &devices_[from]) links.push_back(devices_[from].LinkTo(peer));
      }
    }
  }

  std::string library_name_;
  std::optional<SharedLibrary> library_;
  bool open_ = false;
  nvml::EventSet events_ = nullptr;
  std::vector<NvmlDevice> devices_;
  std::vector<std::optional<int>> traced_nvlinks_;
  Time next_trace_;
};

}  // namespace

std::unique_ptr<GpuSource> NewNvmlSource(std::string library) {
  return std::make_unique<NvmlSource>(std::move(library));
}

}  // namespace muster
