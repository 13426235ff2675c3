#include "agent/sources/dcgm.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>
#include <utility>

#include "agent/exposition.h"
#include "agent/fetch.h"
#include "agent/text.h"

namespace muster {
namespace {

constexpr std::string_view kDcgmPrefix = "DCGM_FI_DEV_";
constexpr std::string_view kEnergyField = "TOTAL_ENERGY_CONSUMPTION";
constexpr double kFirstBlank = 2147483632;  // From here up, a 32-bit field means "no value".
// The exporter refreshes every 30 s, and a GPU that has power uses energy.
constexpr Duration kFrozenAfter = std::chrono::seconds(45);

struct DcgmGpu {
  GpuReading reading;
  std::map<std::string, double, std::less<>> fields;
  std::set<std::string> pods;
  bool partitioned = false;

  std::optional<double> Field(std::string_view name, std::string_view other_name = {}) const {
    auto found = fields.find(fields.contains(name) ? name : other_name);
    return found == fields.end() ? std::nullopt : std::optional(found->second);
  }
};

void AddDcgmLine(DcgmGpu& gpu, const MetricLine& line) {
  if (gpu.reading.sample.model.empty()) gpu.reading.sample.model = line.Label("modelName");
  if (gpu.reading.bus_id.empty()) gpu.reading.bus_id = CanonicalBusId(line.Label("pci_bus_id"));
  if (!line.Label("GPU_I_ID").empty()) gpu.partitioned = true;
  if (!line.Label("pod").empty())
    gpu.pods.insert(PlainAscii(fmt::format("{}/{}", line.Label("namespace"), line.Label("pod"))));
  if (!line.name.starts_with(kDcgmPrefix)) return;
  std::string_view field = line.name.substr(kDcgmPrefix.size());
  if (field == kEnergyField || (line.value > -1000 && line.value < kFirstBlank))
    gpu.fields[std::string(field)] = line.value;
}

std::optional<double> DcgmHeadroom(const DcgmGpu& gpu, std::optional<double> temperature) {
  std::optional<double> limit = LowerLimit(gpu.Field("SLOWDOWN_TEMP"), gpu.Field("GPU_MAX_OP_TEMP"));
  return limit && temperature ? *limit - *temperature : gpu.Field("GPU_TEMP_LIMIT");
}

void InterpretDcgmFields(DcgmGpu& gpu) {
  GpuSample& sample = gpu.reading.sample;
  sample.temperature = gpu.Field("GPU_TEMP", "GPU_TEMP_CELSIUS");
  sample.headroom = DcgmHeadroom(gpu, sample.temperature);
  sample.utilization = gpu.Field("GPU_UTIL");
  sample.power = gpu.Field("POWER_USAGE");
  sample.clock = gpu.Field("SM_CLOCK");
  if (auto events = gpu.Field("CLOCKS_EVENT_REASONS", "CLOCK_THROTTLE_REASONS"); events >= 0) {
    sample.clock_events = static_cast<uint64_t>(*events);
  }
  sample.dozing = gpu.Field("PSTATE") >= kFirstDozingState;
  if (auto width = gpu.Field("PCIE_LINK_WIDTH"); width > 0) sample.pcie_width = static_cast<int>(*width);
  if (auto errors = gpu.Field("ECC_DBE_VOL_TOTAL")) sample.uncorrectable_errors = static_cast<int64_t>(*errors);
  if (auto failed = gpu.Field("ROW_REMAP_FAILURE")) sample.remap_failed = *failed > 0;
  if (auto xid = gpu.Field("XID_ERRORS", "XID_ERROR")) sample.last_xid = static_cast<int>(*xid);

  std::optional<double> used = gpu.Field("FB_USED");
  std::optional<double> unused = gpu.Field("FB_FREE");
  double mebibytes = used && unused ? *used + *unused + gpu.Field("FB_RESERVED").value_or(0) : 0;
  // Under MIG the lines are about one partition each.
  if (!gpu.partitioned) gpu.reading.memory = FromMebibytes(gpu.Field("FB_TOTAL").value_or(mebibytes));
  gpu.reading.occupied = used > 64;
}

class DcgmSource : public GpuSource {
 public:
  DcgmSource(std::string url, Duration timeout) : url_(std::move(url)), timeout_(timeout) {}

  Reading Read(Time now) override {
    try {
      Reading reading = reader_.Read(now, FetchText(url_, timeout_));
      WarnOfMissingFields(reading);
      return reading;
    } catch (const std::runtime_error& error) {
      throw SourceError(fmt::format("cannot read dcgm-exporter: {}", error.what()));
    }
  }

 private:
  void WarnOfMissingFields(const Reading& reading) {
    const auto has_events = [](const GpuReading& gpu) { return gpu.sample.clock_events.has_value(); };
    if (std::ranges::any_of(reading.gpus, has_events) || std::exchange(warned_, true)) return;
    spdlog::warn("throttling cannot be seen: add DCGM_FI_DEV_CLOCKS_EVENT_REASONS to dcgm-exporter's counters file");
  }

  bool warned_ = false;
  std::string url_;
  Duration timeout_;
  DcgmReader reader_;
};

}  // namespace

Reading DcgmReader::Read(Time now, std::string_view text) {
  std::vector<DcgmGpu> gpus;
  ForEachMetric(text, [&](const MetricLine& line) {
    std::string_view uuid = line.Label("UUID");
    if (!line.name.starts_with("DCGM_") || !IsGpuUuid(uuid)) return;
    auto gpu = std::ranges::find_if(gpus, [&](const DcgmGpu& known) { return known.reading.sample.uuid == uuid; });
    if (gpu == gpus.end()) gpu = gpus.insert(gpus.end(), {.reading = {.sample = {.uuid = std::string(uuid)}}});
    AddDcgmLine(*gpu, line);
    // Until one pod shows, an exporter that labels pods looks like one that does not.
    if (!gpu->pods.empty()) labels_pods_ = true;
  });
  if (gpus.empty()) throw SourceError("its answer has no GPU metrics");

  Reading reading;
  std::vector<Fields> fields;
  for (DcgmGpu& gpu : gpus) {
    InterpretDcgmFields(gpu);
    if (labels_pods_) gpu.reading.users.emplace(gpu.pods.begin(), gpu.pods.end());
    reading.gpus.push_back(std::move(gpu.reading));
    fields.push_back(std::move(gpu.fields));
  }
  MarkRepeats(now, std::move(fields), reading);
  if (std::ranges::all_of(reading.gpus, &GpuReading::stale)) {
    throw SourceError("it is frozen: no energy counter has moved for " + FormatDuration(kFrozenAfter));
  }
  return reading;
}

void DcgmReader::MarkRepeats(Time now, std::vector<Fields> fields, Reading& reading) {
  const auto energy = [](const Fields& of) {
    const auto found = of.find(kEnergyField);
    return found == of.end() || !(found->second > 0) ? 0 : found->second;
  };
  bool any_changed = last_.size() != fields.size();
  bool any_moved = false;
  std::map<std::string, Last> next;
  for (size_t i = 0; i < fields.size(); ++i) {
    Last& gpu = next[reading.gpus[i].sample.uuid] = std::move(last_[reading.gpus[i].sample.uuid]);
    if (gpu.fields == fields[i]) continue;
    const bool moved = energy(gpu.fields) != energy(fields[i]);
    gpu = {.fields = std::move(fields[i]), .changed = now, .counter_stuck = !moved};
    any_changed = true;
    any_moved |= moved;
  }
  last_ = std::move(next);
  // A GPU without a counter changes as it likes, and says nothing of the others'.
  const bool all_counted = std::ranges::all_of(last_, [&](const auto& item) { return energy(item.second.fields) > 0; });
  for (GpuReading& gpu : reading.gpus) {
    Last& last = last_.at(gpu.sample.uuid);
    last.counter_stuck |= all_counted && any_changed && !any_moved;
    gpu.sample.repeat = energy(last.fields) > 0 && !last.counter_stuck && last.changed != now;
    gpu.stale = gpu.sample.repeat && now - last.changed > kFrozenAfter;
  }
  // Nor does the same list, given again, confirm that a GPU is missing.
  reading.complete = !std::ranges::all_of(reading.gpus, [](const GpuReading& gpu) { return gpu.sample.repeat; });
}

std::unique_ptr<GpuSource> NewDcgmSource(std::string url, Duration timeout) {
  return std::make_unique<DcgmSource>(std::move(url), timeout);
}

}  // namespace muster
