#include "health/warnings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "health/statistics.h"

namespace muster {
namespace {

constexpr double kCloseHeadroom = 3;   // Degrees.
constexpr double kTrendHeadroom = 15;  // Further off, a forecast is mostly noise.
constexpr double kLeastRise = 0.5;     // Degrees a step; sensors read whole degrees.
constexpr int kStepsAhead = 10;
constexpr double kFarHotter = 20;  // The back row of a sound chassis runs ten or more degrees above the front.
constexpr double kFarSlower = 0.75;
constexpr double kLikeUtilization = 15;  // Percentage points.

// More power explains more heat, and through the power cap a lower clock.
bool DrawsMore(const LoadedSpell& a, const LoadedSpell& b) { return a.power && b.power && *a.power > *b.power * 1.1; }

std::optional<double> MedianOfLike(const LoadedSpell& gpu, std::span<const LoadedSpell> others,
                                   std::optional<double> LoadedSpell::* field) {
  std::vector<double> values;
  for (const LoadedSpell& other : others) {
    bool like = std::abs(other.utilization - gpu.utilization) <= kLikeUtilization && !DrawsMore(gpu, other);
    if (like && other.*field) values.push_back(*(other.*field));
  }
  return values.empty() ? std::nullopt : std::optional(Median(values));
}

}  // namespace

std::optional<LoadTrend> TrendOf(const SampleHistory& history, Time now, Duration step) {
  LoadTrend trend;
  Time from = now - 3 * step;
  for (LoadedSpell& spell : trend) {
    std::optional<LoadedSpell> load = history.LoadIn(from, from + step);
    if (!load) return std::nullopt;
    spell = *load;
    from += step;
  }
  return trend;
}

std::optional<Finding> FindOverheating(const LoadTrend& trend, Duration step) {
  const auto& [first, second, last] = trend;
  if (!first.headroom || !second.headroom || !last.headroom) return std::nullopt;
  if (*last.headroom <= kCloseHeadroom) {
    return Finding{"Overheating", fmt::format("under load it runs within {:.0f} C of its slowdown limit",
                                              std::max(1.0, std::ceil(*last.headroom)))};
  }
  double earlier_rise = *first.headroom - *second.headroom;
  double rise = *second.headroom - *last.headroom;
  if (*last.headroom > kTrendHeadroom || std::min(rise, earlier_rise) < kLeastRise || DrawsMore(last, first)) {
    return std::nullopt;
  }
  // A GPU warming up rises by a constant fraction less each step, and levels off.
  double decay = std::min(1.0, rise / earlier_rise);
  double left = *last.headroom;
  for (int ahead = 1; ahead <= kStepsAhead; ++ahead) {
    left -= rise * std::pow(decay, ahead);
    if (left > 0) continue;
    return Finding{"Overheating",
                   fmt::format("{:.0f} C from its slowdown limit and {:.1f} C hotter in {} under steady load: it "
                               "would get there in about {}",
                               *last.headroom, rise, FormatDuration(step), FormatDuration(ahead * step))};
  }
  return std::nullopt;
}

std::optional<Finding> FindOutlier(const LoadedSpell& gpu, std::span<const LoadedSpell> same_model) {
  std::optional<double> temperature = MedianOfLike(gpu, same_model, &LoadedSpell::temperature);
  if (gpu.temperature && temperature && *gpu.temperature >= *temperature + kFarHotter) {
    return Finding{"HotterThanPeers", fmt::format("at {:.0f} C while like GPUs under like load are at {:.0f} C",
                                                  *gpu.temperature, *temperature)};
  }
  if ((gpu.clock_events & (clock_event::kPowerCap | clock_event::kApplicationClocks)) != 0) return std::nullopt;
  std::optional<double> clock = MedianOfLike(gpu, same_model, &LoadedSpell::clock);
  // A clock of 0 under load is a sensor that does not work.
  if (gpu.clock > 0 && clock && *gpu.clock < *clock * kFarSlower) {
    return Finding{"SlowerThanPeers",
                   fmt::format("at {:.0f} MHz while like GPUs under like load are at {:.0f} MHz", *gpu.clock, *clock)};
  }
  return std::nullopt;
}

}  // namespace muster
