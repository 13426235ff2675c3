#include "agent/sources/exporter.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "agent/fetch.h"
#include "agent/text.h"

namespace muster {
namespace {

// Exporters refresh within 30 s, and a GPU that has power uses energy.
constexpr Duration kFrozenAfter = std::chrono::seconds(45);

class ExporterSource : public GpuSource {
 public:
  ExporterSource(std::string name, std::unique_ptr<ExporterReader> reader, FindExporter find, Duration timeout)
      : name_(std::move(name)), reader_(std::move(reader)), find_(std::move(find)), timeout_(timeout) {}

  Reading Read(Time now) override {
    try {
      const ExporterAddress address = find_();
      return reader_->Read(now, FetchText(address.url, timeout_), address.is_this_node);
    } catch (const std::runtime_error& error) {
      throw SourceError(fmt::format("cannot read {}: {}", name_, error.what()));
    }
  }

 private:
  std::string name_;
  std::unique_ptr<ExporterReader> reader_;
  FindExporter find_;
  Duration timeout_;
};

}  // namespace

std::optional<double> ExporterReader::ExportedGpu::Field(std::string_view name) const {
  const auto found = fields.find(name);
  return found == fields.end() ? std::nullopt : std::optional(found->second);
}

void ExporterReader::ExportedGpu::AddUser(const MetricLine& line) {
  if (line.Label("pod").empty()) return;
  reading.AddUser(PlainAscii(fmt::format("{}/{}", line.Label("namespace"), line.Label("pod"))));
}

Reading ExporterReader::Read(Time now, std::string_view page, const HostCheck& is_this_node) {
  Finish();  // Drops what is left of a page that ended in an exception.
  std::string other_host;
  ForEachMetric(page, [&](const MetricLine& line) {
    if (!IsAboutGpu(line)) return;
    const std::string_view host = line.Label(line.Label("hostname").empty() ? "Hostname" : "hostname");
    if (host.empty() || !is_this_node || is_this_node(host)) {
      Add(line);
    } else {
      other_host = host;
    }
  });
  std::vector<ExportedGpu> gpus = Finish();
  if (gpus.empty() && !other_host.empty()) {
    throw SourceError(
        fmt::format("it shows the GPUs of \"{}\", not of this node. A Service answers for any node: use "
                    "--exporter-namespace instead of its URL, or --exporter-hostname if that is this node",
                    LastWords(other_host)));
  }
  if (gpus.empty()) throw SourceError("its answer has no GPU metrics");

  // Until one pod shows, an exporter that labels pods looks like one that does not.
  labels_pods_ |= std::ranges::any_of(gpus, [](const ExportedGpu& gpu) { return gpu.reading.users.has_value(); });
  Reading reading = {.caveat = CaveatOf(gpus)};
  std::vector<Fields> fields;
  for (ExportedGpu& gpu : gpus) {
    if (labels_pods_ && !gpu.reading.users) gpu.reading.users.emplace();
    reading.gpus.push_back(std::move(gpu.reading));
    fields.push_back(std::move(gpu.fields));
  }
  MarkRepeats(now, std::move(fields), reading);
  if (std::ranges::all_of(reading.gpus, &GpuReading::stale)) {
    throw SourceError("it is frozen: no energy counter has moved for " + FormatDuration(kFrozenAfter));
  }
  return reading;
}

void ExporterReader::MarkRepeats(Time now, std::vector<Fields> fields, Reading& reading) {
  const auto energy = [](const Fields& of) {
    const auto found = of.find(kEnergy);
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

std::unique_ptr<GpuSource> NewExporterSource(std::string name, std::unique_ptr<ExporterReader> reader,
                                             FindExporter find, Duration timeout) {
  return std::make_unique<ExporterSource>(std::move(name), std::move(reader), std::move(find), timeout);
}

void BorrowUsers(const Reading& exported, Reading& reading) {
  for (const GpuReading& shown : exported.gpus) {
    if (!shown.users) continue;
    const std::string& uuid = shown.sample.uuid;
    const auto own = std::ranges::find_if(reading.gpus, [&](const GpuReading& gpu) { return gpu.sample.uuid == uuid; });
    if (own == reading.gpus.end()) {
      reading.users_of_unlisted.try_emplace(uuid, *shown.users);
    } else if (!own->users) {
      own->users = shown.users;
    }
  }
}

}  // namespace muster
