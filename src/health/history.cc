#include "health/history.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace muster {
namespace {

std::optional<double> MeanOf(const std::vector<const GpuSample*>& samples, std::optional<double> GpuSample::* field) {
  double sum = 0;
  int count = 0;
  for (const GpuSample* sample : samples) {
    if (!(sample->*field)) continue;
    sum += *(sample->*field);
    ++count;
  }
  return count == 0 ? std::nullopt : std::optional(sum / count);
}

}  // namespace

Coverage SampleHistory::Add(Time now, const GpuSample& sample) {
  Coverage coverage;
  for (Time time : std::exchange(repeats_, {})) coverage.repeats += Append(time, latest(), /*repeat=*/true);
  coverage.own = Append(now, sample, /*repeat=*/false);
  return coverage;
}

Duration SampleHistory::Append(Time now, GpuSample sample, bool repeat) {
  if (!entries_.empty() && now < entries_.back().time) Clear();  // The clock was set back.
  sample.repeat = repeat;
  Duration gap = entries_.empty() ? Duration{} : now - entries_.back().time;
  entries_.push_back({.time = now, .covers = gap <= max_gap_ ? gap : Duration{}, .sample = std::move(sample)});
  while (entries_.front().time < now - keep_) entries_.pop_front();
  return entries_.back().covers;
}

Throttling SampleHistory::ThrottlingIn(Time from, Time to) const {
  Throttling result;
  for (const Entry& entry : entries_) {
    if (entry.time <= from || entry.time > to || !entry.sample.clock_events) continue;
    // At the start, a repeat stands in for the sample that it repeats.
    const int count = !entry.sample.repeat || result.of_samples == 0 ? 1 : 0;
    result.of_samples += count;
    if (!entry.sample.throttled()) continue;
    result.samples += count;
    result.time += std::min(entry.covers, entry.time - from);
    result.events |= *entry.sample.clock_events;
  }
  return result;
}

std::optional<LoadedSpell> SampleHistory::LoadIn(Time from, Time to) const {
  std::vector<const GpuSample*> samples;
  Duration loaded{};
  LoadedSpell spell;
  for (const Entry& entry : entries_) {
    if (entry.time <= from || entry.time > to || !entry.sample.loaded()) continue;
    samples.push_back(&entry.sample);
    loaded += entry.covers;
    spell.clock_events |= entry.sample.clock_events.value_or(0);
  }
  // Training pauses briefly between steps and for checkpoints.
  if (samples.empty() || loaded * 4 < (to - from) * 3) return std::nullopt;
  spell.utilization = *MeanOf(samples, &GpuSample::utilization);
  spell.temperature = MeanOf(samples, &GpuSample::temperature);
  spell.headroom = MeanOf(samples, &GpuSample::headroom);
  spell.power = MeanOf(samples, &GpuSample::power);
  spell.clock = MeanOf(samples, &GpuSample::clock);
  return spell;
}

GpuLoad SampleHistory::MeanLoadIn(Time from, Time to) const {
  std::vector<const GpuSample*> all, loaded;
  for (const Entry& entry : entries_) {
    if (entry.time <= from || entry.time > to) continue;
    all.push_back(&entry.sample);
    if (entry.sample.loaded()) loaded.push_back(&entry.sample);
  }
  return {.utilization = MeanOf(all, &GpuSample::utilization),
          .power = MeanOf(all, &GpuSample::power),
          .clock = MeanOf(loaded, &GpuSample::clock)};
}

}  // namespace muster
