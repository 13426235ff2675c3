// Prints the table in docs/health.md: the detector, with its default policy, on seeded synthetic thermal curves.

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <vector>

#include "tests/health/synthetic_node.h"

namespace muster {
namespace {

constexpr int kNodes = 100;

std::string Spread(std::vector<Duration> times) {
  if (times.empty()) return "-";
  std::ranges::sort(times);
  auto seconds = [](Duration time) { return time.count() / 1000; };
  return fmt::format("{} s ({} to {})", seconds(times[times.size() / 2]), seconds(times.front()),
                     seconds(times.back()));
}

void PrintRow(const char* name, CoolingFault fault) {
  std::vector<Duration> delays, leads;
  int throttled = 0, sound = 0, false_suspects = 0, false_quarantines = 0;
  for (int seed = 0; seed < kNodes; ++seed) {
    const SyntheticOutcome outcome = SyntheticNode(seed + kNodes * static_cast<int>(fault), fault).Run();
    sound += outcome.sound_gpus;
    false_suspects += outcome.false_suspects;
    false_quarantines += outcome.false_quarantines;
    if (!outcome.throttled) continue;
    ++throttled;
    if (outcome.quarantined) delays.push_back(*outcome.quarantined - *outcome.throttled);
    if (outcome.suspect && *outcome.suspect < *outcome.throttled)
      leads.push_back(*outcome.throttled - *outcome.suspect);
  }
  fmt::print("| {} | {} of {} | {} | {} | {} | {} | {} | {} |\n", name, delays.size(), throttled, Spread(delays),
             leads.size(), Spread(leads), sound, false_suspects, false_quarantines);
}

}  // namespace
}  // namespace muster

int main() {
  fmt::print(
      "| Synthetic fault | Quarantined, of those that throttled | Delay | Warned first | Lead time | Sound GPUs | "
      "Of them ever Suspect | Of them quarantined |\n|---|---|---|---|---|---|---|---|\n");
  muster::PrintRow("None", muster::CoolingFault::kNone);
  muster::PrintRow("Cooling fails at once", muster::CoolingFault::kSudden);
  muster::PrintRow("Cooling fades over 15 to 60 min", muster::CoolingFault::kGradual);
}
