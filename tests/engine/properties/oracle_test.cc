// The engine against an exhaustive search, on one gang and a small cluster at a time. See README.md.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "tests/engine/properties/generators/puzzles.h"
#include "tests/engine/properties/reference/exhaustive_search.h"
#include "tests/engine/properties/reference/pods.h"
#include "tests/engine/properties/seeds.h"
#include "tests/engine/properties/world/unruly_cluster.h"

namespace muster::properties {
namespace {

constexpr double kLeastAgreement = 0.995;

enum class Verdict : uint8_t { kFits, kPreempts, kWaits };
constexpr std::array kVerdictNames = {"fits", "preempts", "waits"};

// No constraint here is helped by a running pod, so if any set of victims makes room, all of them together do.
Verdict OracleVerdict(const ClusterState& state, const std::string& gang, Journal& journal) {
  GangQuestion question{.candidates = state.All<Pod>()};
  std::erase_if(question.candidates, [&](const Pod* pod) { return GangOf(*pod) != gang; });
  std::vector<Place> occupants = PlacesIn(state);
  for (const Verdict verdict : {Verdict::kFits, Verdict::kPreempts}) {
    if (const std::optional<std::vector<Place>> places = FindPlaces(state, occupants, question)) {
      for (const Place& place : *places) journal.Write("oracle", place.pod->ref.name + " can go to " + place.node);
      return verdict;
    }
    std::erase_if(occupants, [&](const Place& place) {
      const Pod& pod = *place.pod;
      return IsOurs(pod) && pod.priority < question.candidates[0]->priority && WishesOf(pod).preemptible != false;
    });
  }
  return Verdict::kWaits;
}

Verdict EngineVerdict(UnrulyCluster& cluster, const std::string& gang) {
  cluster.Restart();
  cluster.ComeToRest();
  const std::vector<Place> places = PlacesIn(cluster.api().state());
  if (std::ranges::none_of(places, [&](const Place& place) { return GangOf(*place.pod) == gang; }))
    return Verdict::kWaits;
  // Members above the minimum may preempt afterwards.
  return cluster.evicted_before_any_bind() ? Verdict::kPreempts : Verdict::kFits;
}

// Cases by the oracle's verdict.
struct Score {
  std::array<int, kVerdictNames.size()> cases{};
  std::array<int, kVerdictNames.size()> agreed{};

  void Add(Verdict oracle, Verdict engine) {
    ++cases.at(static_cast<size_t>(oracle));
    agreed.at(static_cast<size_t>(oracle)) += oracle == engine ? 1 : 0;
  }
  double Agreement() const { return 1.0 * (agreed[0] + agreed[1] + agreed[2]) / (cases[0] + cases[1] + cases[2]); }
  void Print(std::string_view name) const {
    if (cases == decltype(cases){}) return;
    fmt::print("{:<18}", name);
    for (size_t i = 0; i < cases.size(); ++i) fmt::print("  {} {:>5}/{:<5}", kVerdictNames.at(i), agreed[i], cases[i]);
    fmt::print("  {:.2f}%\n", 100 * Agreement());
  }
};

TEST(Oracle, AgreesWhetherAGangFitsOrCanPreempt) {
  const Seeds seeds(900);
  Settings settings;
  settings.holds.starvation_delay.reset();
  std::array<Score, kTwistNames.size()> by_twist;
  Score total;
  for (uint64_t seed = seeds.first; seed < seeds.first + seeds.count; ++seed) {
    Dice dice(seed);
    Journal journal(seeds.count == 1 ? Journal::Log::kOn : Journal::Log::kOff);
    UnrulyCluster cluster(settings, dice, journal);
    const size_t twist = seed % kTwistNames.size();
    const Job gang = SetUpPuzzle(cluster.api(), dice, static_cast<Twist>(twist), /*outranks=*/dice.Chance(60));
    cluster.controllers().Submit(gang);
    const Verdict oracle = OracleVerdict(cluster.api().state(), gang.name, journal);
    const Verdict engine = EngineVerdict(cluster, gang.name);
    by_twist.at(twist).Add(oracle, engine);
    total.Add(oracle, engine);

    for (const std::string& line : journal.lines()) fmt::print("{}\n", line);
    const std::string again = fmt::format("MUSTER_SEEDS=1 MUSTER_FIRST_SEED={}", seed);
    if (journal.failure()) ADD_FAILURE() << again << ": " << *journal.failure();
    if (engine == oracle) continue;
    fmt::print("{}: with {}, the gang {} by the oracle and {} by the engine\n", again, kTwistNames.at(twist),
               kVerdictNames.at(static_cast<size_t>(oracle)), kVerdictNames.at(static_cast<size_t>(engine)));
    // The engine's places have passed the checks, so it would be the oracle that missed them.
    EXPECT_LT(oracle, engine) << again << ": the search is not exhaustive";
  }
  for (size_t twist = 0; twist < by_twist.size(); ++twist) by_twist[twist].Print(kTwistNames.at(twist));
  total.Print("all");
  if (seeds.full) {
    EXPECT_GE(total.Agreement(), kLeastAgreement);
  }
}

}  // namespace
}  // namespace muster::properties
