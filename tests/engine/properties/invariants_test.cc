// The invariants, on random clusters and workloads. See README.md.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <map>

#include "tests/engine/properties/checks/at_rest.h"
#include "tests/engine/properties/generators/churn.h"
#include "tests/engine/properties/seeds.h"

namespace muster::properties {
namespace {

// `./dev soak` counts on this number.
constexpr int kEventsPerSeed = 60;

Journal RunSeed(uint64_t seed, Journal::Log log) {
  Dice dice(seed);
  Journal journal(log);
  UnrulyCluster cluster(RandomSettings(dice), dice, journal);
  Churn(cluster, dice, journal, kEventsPerSeed);
  cluster.ComeToRest();
  if (!journal.failure()) CheckAtRest(cluster, journal);
  return journal;
}

// A check that never meets its case proves nothing.
void ExpectEveryCaseWasMet(std::map<std::string, int> counts) {
  for (const char* what : {"eviction: Preempted",
                           "eviction: Reclaimed",
                           "eviction: Defragmented",
                           "eviction: GpuQuarantined",
                           "eviction: GangTimeout",
                           "refused eviction",
                           "preemptor started",
                           "hold: late-members",
                           "hold: preemption",
                           "hold: starvation",
                           "hold: reservation",
                           "backfill",
                           "eviction: BrokenGang",
                           "eviction: GpuSuspect",
                           "eviction: Reserved",
                           "eviction: BackfillOverrun",
                           "eviction: TimeLimitExceeded",
                           "hold: replacement",
                           "hold: scale-up",
                           "foreign pod preempted",
                           "suspension: accepted",
                           "suspension: impossible",
                           "resumption",
                           "notice answered",
                           "notice ran out",
                           "grace period cut",
                           "booking started on time"})
    EXPECT_GT(counts[what], 0) << "no seed reached " << what;
}

TEST(Invariants, HoldThroughLagFaultsAndRestartsAndTheClusterComesToRest) {
  const Seeds seeds(100);
  const Journal::Log log = seeds.count == 1 ? Journal::Log::kOn : Journal::Log::kOff;
  std::map<std::string, int> counts;
  for (uint64_t seed = seeds.first; seed < seeds.first + seeds.count; ++seed) {
    const Journal journal = RunSeed(seed, log);
    for (const std::string& line : journal.lines()) fmt::print("{}\n", line);
    for (const auto& [what, count] : journal.counts()) counts[what] += count;
    if (journal.failure())
      ADD_FAILURE() << fmt::format("MUSTER_SEEDS=1 MUSTER_FIRST_SEED={}: {}", seed, *journal.failure());
  }
  for (const auto& [what, count] : counts) fmt::print("{:>8} {}\n", count, what);
  if (seeds.full) ExpectEveryCaseWasMet(counts);
}

TEST(Invariants, TheSameFactsGiveTheSameDecisions) {
  for (uint64_t seed = 1; seed <= 1 + 5 / Seeds::kDivisor; ++seed)
    EXPECT_TRUE(RunSeed(seed, Journal::Log::kOn).lines() == RunSeed(seed, Journal::Log::kOn).lines()) << seed;
}

}  // namespace
}  // namespace muster::properties
