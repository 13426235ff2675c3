#include "health/pace.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "health/statistics.h"
#include "health/throughput.h"

namespace muster {
namespace {

constexpr double kClearlyLess = 0.85;
constexpr int kStillWorking = 90;  // Percent.

int PercentOf(double share) { return static_cast<int>(std::lround(100 * std::min(share, 1.0))); }

std::optional<int> PercentKept(std::optional<double> usual, std::optional<double> recent) {
  return usual > 0 && recent ? std::optional(PercentOf(*recent / *usual)) : std::nullopt;
}

struct Spread {
  int least, lower_quartile, upper_quartile;
};

template <typename Field>
std::optional<Spread> SpreadOf(std::span<const std::optional<Pace>> paces, Field Pace::* field) {
  std::vector<int> values;
  for (const std::optional<Pace>& pace : paces) {
    if (!pace) continue;
    if (const std::optional<int> value = (*pace).*field) values.push_back(*value);
  }
  if (values.empty() || 2 * values.size() < paces.size()) return std::nullopt;
  std::ranges::sort(values);
  const size_t quarter = (values.size() - 1) / 4;
  return Spread{values.front(), values[quarter], values[values.size() - 1 - quarter]};
}

}  // namespace

Pace PaceOfGpu(double throughput_kept, const GpuLoad& usual, const GpuLoad& recent) {
  Pace pace = {.throughput = PercentOf(throughput_kept)};
  // A GPU that the job hardly used would seem to keep working.
  if (usual.utilization.value_or(0) < kLoadedUtilization) return pace;
  pace.work = PercentKept(usual.utilization, recent.utilization);
  if (pace.work) pace.work = std::min(*pace.work, PercentKept(usual.power, recent.power).value_or(100));
  if (recent.clock > 0) pace.clock = PercentKept(usual.clock, recent.clock);
  return pace;
}

Pace CombinePaces(std::span<const Pace> parts) {
  Pace whole;
  std::vector<double> throughputs;
  for (const Pace& part : parts) {
    throughputs.push_back(part.throughput);
    whole.work = std::max(whole.work, part.work);
    if (part.clock) whole.clock = std::min(*part.clock, whole.clock.value_or(100));
    whole.since = std::max(whole.since, part.since);
  }
  whole.throughput = static_cast<int>(Median(throughputs));
  return whole;
}

std::optional<std::string> FindStraggling(const Pace& gpu, std::span<const std::optional<Pace>> others) {
  const std::optional<Spread> speed = SpreadOf(others, &Pace::throughput);
  if (speed && gpu.throughput < speed->lower_quartile * kFallenThroughput) {
    return fmt::format("while the rest of its job kept {}% of theirs", speed->lower_quartile);
  }
  const std::optional<Spread> clock = SpreadOf(others, &Pace::clock);
  if (clock && gpu.clock) {
    if (*gpu.clock < clock->lower_quartile * kClearlyLess) {
      return fmt::format("and this GPU's clock to {}%, while the rest of its job kept {}% of theirs", *gpu.clock,
                         clock->lower_quartile);
    }
    // That one draws less for being slow, not for waiting.
    if (clock->least < *gpu.clock * kClearlyLess) return std::nullopt;
  }
  const std::optional<Spread> work = SpreadOf(others, &Pace::work);
  if (!work || gpu.work.value_or(0) < kStillWorking || work->upper_quartile >= *gpu.work * kClearlyLess) {
    return std::nullopt;
  }
  return fmt::format("and the rest of its job waits for this GPU: it has {}% of its usual load, they have {}%",
                     *gpu.work, work->upper_quartile);
}

}  // namespace muster
