#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <system_error>

#include "agent/child.h"
#include "agent/sources/smi_links.h"
#include "agent/sources/smi_report.h"
#include "agent/sources/source.h"
#include "agent/text.h"

namespace muster {
namespace {

constexpr Duration kTopologyEvery = std::chrono::minutes(1);

class SmiSource : public GpuSource {
 public:
  explicit SmiSource(Duration timeout) : timeout_(timeout) {}

  Reading Read(Time now) override {
    Reading reading = ReadReport();
    if (std::ranges::any_of(reading.gpus, [](const GpuReading& gpu) { return gpu.mig == true; })) {
      try {
        AddSmiPartitions(Run({"-L"}), reading);
      } catch (const SourceError& error) {
        reading.caveat = fmt::format("the MIG partitions are unknown: {}", error.what());
      }
    }
    // With a GPU left out, indexes no longer say which is which.
    if (!reading.complete) return reading;
    try {
      AddLinks(now, reading);
    } catch (const SourceError& error) {
      if (!std::exchange(warned_, true)) spdlog::warn("the links between GPUs are unknown: {}", error.what());
    }
    return reading;
  }

 private:
  // The exit status is no guide: it is not 0 when one GPU of eight has a fault.
  std::string Run(std::vector<std::string> command) {
    command.insert(command.begin(), "nvidia-smi");
    if (child_ && !child_->Wait({})) throw SourceError("an earlier nvidia-smi is stuck in the driver");
    try {
      child_.emplace(command);
    } catch (const std::system_error& error) {
      throw SourceError(fmt::format("{}. Is it on PATH?", error.what()));
    }
    if (!child_->Wait(timeout_)) {
      child_->Kill();
      throw SourceError(fmt::format("`{}` did not finish in {}", fmt::join(command, " "), FormatDuration(timeout_)));
    }
    return child_->output();
  }

  Reading ReadReport() {
    std::string xml = Run({"-q", "-x"});
    try {
      return ParseSmiReport(xml);
    } catch (const SourceError& error) {
      // The name of a process can break the XML.
      try {
        return ParseSmiReport(Run({"-q"}));
      } catch (const SourceError&) {
        throw SourceError(fmt::format("cannot read `nvidia-smi -q -x`: {}", error.what()));
      }
    }
  }

  void AddLinks(Time now, Reading& reading) {
    std::vector<std::string> uuids;
    uuids.reserve(reading.gpus.size());
    for (const GpuReading& gpu : reading.gpus) uuids.push_back(gpu.sample.uuid);
    if (uuids != topology_of_ || now >= next_topology_) {
      topology_of_ = uuids;
      next_topology_ = now + kTopologyEvery;
      ReadTopology(reading);
    }
    if (!has_nvlinks_) return;
    std::map<std::string, int> active = ParseSmiNvlinks(Run({"nvlink", "-s"}));
    for (GpuReading& gpu : reading.gpus) {
      if (active.contains(gpu.sample.uuid)) gpu.sample.nvlinks = active[gpu.sample.uuid];
    }
  }

  void ReadTopology(Reading& reading) {
    std::string output = Run({"topo", "-m"});
    std::optional<LinksByGpu> links = ParseSmiTopology(output, topology_of_);
    if (!links) {
      throw SourceError(fmt::format("`nvidia-smi topo -m` gave no matrix of {} GPUs (\"{}\")", topology_of_.size(),
                                    LastWords(output)));
    }
    warned_ = false;
    for (GpuReading& gpu : reading.gpus) {
      gpu.links = links->at(gpu.sample.uuid);
      if (std::ranges::any_of(*gpu.links, &GpuLink::nvlinks)) has_nvlinks_ = true;
    }
  }

  Duration timeout_;
  std::optional<Child> child_;
  std::vector<std::string> topology_of_;
  Time next_topology_;
  bool has_nvlinks_ = false;
  bool warned_ = false;
};

}  // namespace

std::unique_ptr<GpuSource> NewSmiSource(Duration timeout) { return std::make_unique<SmiSource>(timeout); }

}  // namespace muster
