#include "simulator/traces/stall_watch.h"

#include <fmt/format.h>

#include <stdexcept>

namespace muster {

void FailAsStalled(Duration now, std::string_view symptom) {
  throw std::runtime_error(
      fmt::format("the simulation is stuck {} into the trace: {}. Please report this, with the flags and config file",
                  FormatDuration(now), symptom));
}

void StallWatch::Round(Duration now, size_t pods) {
  // Each pod may have a few timers of its own.
  const size_t most_rounds = 20'000 + 4 * pods;
  if (now - since_ >= std::chrono::hours(1)) Progress(now);
  if (++rounds_ <= most_rounds) return;
  FailAsStalled(now, fmt::format("the scheduler decided {} times in {} of simulated time, and no job came or ended",
                                 rounds_, FormatDuration(now - since_)));
}

}  // namespace muster
