#include <cctz/civil_time.h>
#include <cctz/time_zone.h>
#include <fmt/format.h>

#include <map>
#include <optional>
#include <string>

#include "formats/document.h"
#include "objects/config_section.h"
#include "objects/core/metrics.h"
#include "objects/fields.h"

namespace muster {
namespace {

// A strategy is turned on by its keys, by `true`, or by `{}`.
template <typename Strategy>
void ReadStrategy(const Json& value, std::optional<Strategy>& strategy, void (*read)(const Json&, Strategy&)) {
  if (value.type() != Json::Type::kBool) return read(value, strategy.emplace(Strategy{}));
  if (value.Bool()) strategy.emplace(Strategy{});
}

void ReadVictims(const Json& section, Rescheduling::Victims& victims) {
  using enum Rescheduling::Victims::Order;
  const auto order = [](const Json& v) {
    return ReadChoice(v, kOwn, {{"youngest", kYoungest}, {"largest", kLargest}, {"mostReplicas", kMostReplicas}});
  };
  ReadSection(section, {{"queues", [&](const Json& v) { victims.queues = v.Strings(); }},
                        {"labels", [&](const Json& v) { victims.pods = ReadSelectorOrLabels(v); }},
                        {"order", [&](const Json& v) { victims.order = order(v); }}});
}

Resources ReadLoadPercents(const Json& value) {
  Resources percents;
  ReadSection(value, {{"cpu", [&](const Json& v) { percents.Set(kCpu, ReadPercent(v)); }},
                      {"memory", [&](const Json& v) { percents.Set(kMemory, ReadPercent(v)); }},
                      {"gpu", [&](const Json& v) { percents.Set(kGpu, ReadPercent(v)); }}});
  if (percents.empty()) value.Fail("give a percentage for at least one of cpu, memory and gpu");
  return percents;
}

void ReadLoadTarget(const Json& value, Rescheduling::Load& load) {
  load.target = ReadLoadPercents(value);
  load.threshold = {};
  for (const auto& [resource, percent] : load.target) load.threshold.Set(resource, percent / 2);
}

void ReadLoadThreshold(const Json& value, Rescheduling::Load& load) {
  for (const auto& [resource, percent] : ReadLoadPercents(value)) {
    const std::string_view key = resource == kGpu ? std::string_view("gpu") : resource;
    const std::optional<int64_t> target = load.target.Find(resource);
    if (!target) value[key].Fail(fmt::format("{} has no target", key));
    if (percent > *target) value[key].Fail(fmt::format("must be at most the target of {}", *target));
    load.threshold.Set(resource, percent);
  }
}

void ReadPrometheus(const Json& section, PrometheusSource& source) {
  const auto read_queries = [&source](const Json& queries) {
    std::vector<ConfigKey> keys;
    for (const LoadQuery& query : LoadQueries()) {
      keys.push_back({query.name, [&](const Json& v) { source.queries[std::string(query.name)] = v.String(); }});
    }
    ReadSection(queries, keys);
  };
  ReadSection(section, {{"url", [&](const Json& v) { source.url = v.String(); }},
                        {"tokenFile", [&](const Json& v) { source.token_file = v.String(); }},
                        {"caFile", [&](const Json& v) { source.ca_pem = ReadTextFile(std::string(v.String())); }},
                        {"window", [&](const Json& v) { source.window = ReadPositiveDuration(v); }},
                        {"queries", read_queries}});
  if (!source.url.starts_with("http://") && !source.url.starts_with("https://")) {
    Required(section, "url").Fail("expected a URL that starts with http:// or https://");
  }
  while (source.url.ends_with('/')) source.url.pop_back();
}

void ReadLoadStrategy(const Json& section, Rescheduling::Load& load) {
  load.metrics_api = !section["prometheus"];
  ReadSection(section, {{"dryRun", [&](const Json& v) { load.dry_run = v.Bool(); }},
                        {"victims", [&](const Json& v) { ReadVictims(v, load.victims); }},
                        {"target", [&](const Json& v) { ReadLoadTarget(v, load); }},
                        {"threshold", [&](const Json& v) { ReadLoadThreshold(v, load); }},
                        {"maxAge", [&](const Json& v) { load.max_age = ReadPositiveDuration(v); }},
                        {"metricsApi", [&](const Json& v) { load.metrics_api = v.Bool(); }},
                        {"prometheus", [&](const Json& v) { ReadPrometheus(v, load.prometheus.emplace()); }}});
  if (load.prometheus) return;
  if (!load.metrics_api) section["metricsApi"].Fail("that leaves no source of readings; set prometheus.url");
  if (load.target.Find(kGpu)) section["target"]["gpu"].Fail("only Prometheus has the use of GPUs; set prometheus.url");
}

void ReadDefragment(const Json& section, Rescheduling::Defragment& defragment) {
  ReadSection(section, {{"dryRun", [&](const Json& v) { defragment.dry_run = v.Bool(); }},
                        {"victims", [&](const Json& v) { ReadVictims(v, defragment.victims); }},
                        {"after", [&](const Json& v) { defragment.after = *ReadDuration(v); }},
                        {"maxPods", [&](const Json& v) { defragment.max_pods = *ReadCount(v, 1); }}});
}

void ReadWindowHours(const Json& value, DailyWindow& window) {
  const auto read_hour = [](const std::string& text) -> std::optional<Duration> {
    const std::optional<Time> time = ParseTime(fmt::format("1970-01-01T{:0>5}:00Z", text == "24:00" ? "00:00" : text));
    return time && text.size() >= 4 ? std::optional(time->time_since_epoch()) : std::nullopt;
  };
  const std::vector<std::string> hours = Split(value.Scalar(), '-');
  const std::optional<Duration> start = hours.size() == 2 ? read_hour(hours[0]) : std::nullopt;
  const std::optional<Duration> end = start ? read_hour(hours[1]) : std::nullopt;
  if (!start || !end) value.Fail(fmt::format("expected hours such as 22:00-06:00, found \"{}\"", value.Scalar()));
  window.start = *start;
  window.end = *end;
}

std::bitset<7> ReadWeekdays(const Json& list) {
  std::bitset<7> days;
  for (const Json& day : list.Items()) {
    if (day.String().empty()) day.Fail("expected a day such as Sat");
    days.set(ReadChoice(day, 0, {{"Mon", 1}, {"Tue", 2}, {"Wed", 3}, {"Thu", 4}, {"Fri", 5}, {"Sat", 6}, {"Sun", 0}}));
  }
  if (days.none()) list.Fail("list at least one day, or leave this out for every day");
  return days;
}

void ReadTimeWindows(const Json& section, Rescheduling::TimeWindows& windows) {
  UtcOffsets offsets;
  const auto read_zones = [&](const Json& zones) {
    for (const auto& [name, value] : zones.Fields()) {
      DailyWindow& window = windows.zones[std::string(name)];
      window.utc_offsets = offsets;
      const bool detailed = value.type() == Json::Type::kObject;
      if (detailed) {
        RefuseUnknownKeys(value, {"hours", "days", "timeZone"});
        if (value["days"]) window.weekdays = ReadWeekdays(value["days"]);
        if (value["timeZone"]) window.utc_offsets = ReadUtcOffsets(value["timeZone"]);
      }
      ReadWindowHours(detailed ? Required(value, "hours") : value, window);
    }
  };
  ReadSection(section, {{"dryRun", [&](const Json& v) { windows.dry_run = v.Bool(); }},
                        {"victims", [&](const Json& v) { ReadVictims(v, windows.victims); }},
                        {"timeZone", [&](const Json& v) { offsets = ReadUtcOffsets(v); }},
                        {"zones", read_zones}});
  if (windows.zones.empty()) section.Fail("list at least one zone under zones");
}

void ReadIdleGpus(const Json& section, Rescheduling::IdleGpus& idle) {
  ReadSection(section, {{"dryRun", [&](const Json& v) { idle.dry_run = v.Bool(); }},
                        {"victims", [&](const Json& v) { ReadVictims(v, idle.victims); }},
                        {"after", [&](const Json& v) { idle.after = ReadPositiveDuration(v); }},
                        {"evict", [&](const Json& v) { idle.evict = v.Bool(); }}});
}

}  // namespace

UtcOffsets ReadUtcOffsets(const Json& name) {
  constexpr int kLastYear = 2100;
  cctz::time_zone zone;
  if (!cctz::load_time_zone(std::string(name.String()), &zone)) {
    name.Fail(fmt::format("this system's tzdata has no time zone \"{}\"; expected a name such as Europe/Berlin",
                          name.String()));
  }
  UtcOffsets offsets;
  cctz::time_zone::civil_transition shift;
  for (cctz::time_point<cctz::seconds> at;; at = zone.lookup(shift.to).trans) {
    offsets.emplace(at, std::chrono::seconds(zone.lookup(at).offset));
    if (!zone.next_transition(at, &shift) || shift.to.year() > kLastYear) return offsets;
  }
}

void ReadGpuHealthSettings(const Json& section, GpuHealthSettings& health) {
  ReadSection(section,
              {{"evict", [&](const Json& v) { health.evict = v.Bool(); }},
               {"maxQuarantinedPercent", [&](const Json& v) { health.max_quarantined_percent = ReadPercent(v); }}});
}

void ReadRescheduling(const Json& section, Rescheduling& rescheduling) {
  Rescheduling& r = rescheduling;
  ReadSection(
      section,
      {{"interval", [&](const Json& v) { r.interval = ReadPositiveDuration(v); }},
       {"maxEvictionsPerMinute", [&](const Json& v) { r.max_evictions_per_minute = *ReadCount(v, 1); }},
       {"volcanoPreemptableMoves", [&](const Json& v) { r.volcano_preemptable_moves = v.Bool(); }},
       {"coolDown", [&](const Json& v) { r.cool_down = *ReadDuration(v); }},
       {"holdTimeout", [&](const Json& v) { r.hold_timeout = ReadPositiveDuration(v); }},
       {"load", [&](const Json& v) { ReadStrategy(v, r.load, ReadLoadStrategy); }},
       {"defragment", [&](const Json& v) { ReadStrategy(v, r.defragment, ReadDefragment); }},
       {"timeWindows", [&](const Json& v) { ReadTimeWindows(v, r.time_windows.emplace(Rescheduling::TimeWindows{})); }},
       {"idleGpus", [&](const Json& v) { ReadStrategy(v, r.idle_gpus, ReadIdleGpus); }}});
}

}  // namespace muster
