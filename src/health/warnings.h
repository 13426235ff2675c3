#pragma once

#include <array>
#include <optional>
#include <span>

#include "health/history.h"
#include "health/record.h"

namespace muster {

// Three equal, consecutive spells under load, oldest first: enough to tell a rise that levels off from one that won't.
using LoadTrend = std::array<LoadedSpell, 3>;

// Nothing unless the GPU was under load for the three `step`s up to `now`.
std::optional<LoadTrend> TrendOf(const SampleHistory& history, Time now, Duration step);

// Close to the temperature at which it slows down, or on course to reach it within ten steps.
std::optional<Finding> FindOverheating(const LoadTrend& trend, Duration step);

// Far hotter or slower than those of `same_model` that are under a like load.
std::optional<Finding> FindOutlier(const LoadedSpell& gpu, std::span<const LoadedSpell> same_model);

}  // namespace muster
