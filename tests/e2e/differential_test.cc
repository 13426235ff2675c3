// Muster and the real kube-scheduler must agree on whether a pod fits a node.
// MUSTER_SEED and MUSTER_ROUNDS try other cases, and more of them.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <map>
#include <set>

#include "tests/e2e/fixture.h"
#include "tests/e2e/random_cluster.h"

namespace muster {
namespace {

constexpr int kIslands = 60;

int NumberFromEnvironment(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoi(text) : otherwise;
}

struct FitVerdict {
  bool fits = false;
  std::string reason;
};

class Differential : public ClusterTest {
 protected:
  // Each scheduler starts afresh once every probe exists, so neither can answer from a cache that lags.
  std::map<std::string, FitVerdict> Ask(const std::string& scheduler, const std::vector<ProbePod>& probes) {
    Apply(Island::Namespaces());
    for (const ProbePod& probe : probes) {
      TestPod pod = probe.pod;
      pod.scheduler = scheduler;
      pod.labels["probe"] = "yes";
      Apply(probe.storage + PodManifest(pod));
    }
    Process& process = scheduler == "muster" ? StartMuster() : StartKubeScheduler();
    std::map<std::string, FitVerdict> verdicts;
    Eventually(scheduler + " has answered for every probe", [&] {
      ReadVerdicts(probes, verdicts);
      return verdicts.size() == probes.size();
    });
    process.Kill();
    control_plane().Wipe();
    return verdicts;
  }

 private:
  void ReadVerdicts(const std::vector<ProbePod>& probes, std::map<std::string, FitVerdict>& verdicts) {
    for (const ApiObject& pod : api().List("pods", "labelSelector=probe")) {
      if (pod["spec"]["nodeName"]) {
        verdicts[pod.key()] = {.fits = true};
      } else if (const auto message = WaitingMessage(pod)) {
        verdicts.insert({pod.key(), {.reason = *message}});
      }
    }
    const std::set<std::string> granted = GrantedClaims();
    for (const ProbePod& probe : probes) {
      if (granted.contains(probe.unbound_claim)) verdicts[probe.pod.name] = {.fits = true};
    }
  }

  // No volume controller runs, so a pod with an unbound claim gets no further than this.
  std::set<std::string> GrantedClaims() {
    std::set<std::string> claims;
    for (const ApiObject& claim : api().List("persistentvolumeclaims")) {
      if (claim["metadata"]["annotations"]["volume.kubernetes.io/selected-node"]) claims.insert(claim.key());
    }
    for (const ApiObject& volume : api().List("persistentvolumes")) {
      const Json claim = volume["spec"]["claimRef"];
      claims.insert(fmt::format("{}/{}", claim["namespace"].String(), claim["name"].String()));
    }
    return claims;
  }
};

TEST_F(Differential, AgreesWithKubeSchedulerOnWhatFits) {
  if (!FindProgram("kube-scheduler")) GTEST_SKIP() << "needs kube-scheduler";
  const int seed = NumberFromEnvironment("MUSTER_SEED", 1);
  SCOPED_TRACE(fmt::format("MUSTER_SEED={}", seed));
  UseOwnControlPlane();
  kubelets().paused = true;  // The random nodes are overcommitted at times, and must stay so.
  Dice dice(seed);
  std::vector<Island> islands;
  islands.reserve(kIslands);
  Apply(Island::Namespaces());
  for (int i = 0; i < kIslands; ++i) Apply(islands.emplace_back(i, dice).manifests());
  control_plane().KeepCurrentObjects();

  std::map<std::string, std::set<bool>> outcomes;
  for (int round = 0; round < NumberFromEnvironment("MUSTER_ROUNDS", 10); ++round) {
    std::vector<ProbePod> probes;
    probes.reserve(kIslands);
    for (Island& island : islands) probes.push_back(island.DrawProbe(fmt::format("probe{}", round)));
    const auto expected = Ask("default-scheduler", probes);
    const auto actual = Ask("muster", probes);
    for (size_t i = 0; i < probes.size(); ++i) {
      const FitVerdict& theirs = expected.at(probes[i].pod.name);
      const FitVerdict& ours = actual.at(probes[i].pod.name);
      EXPECT_EQ(ours.fits, theirs.fits) << fmt::format(
          "on {}\nkube-scheduler: {}\nmuster: {}\nThe probe:{}{}\nIts island:{}", probes[i].node, theirs.reason,
          ours.reason, PodManifest(probes[i].pod), probes[i].storage, islands[i].manifests());
      for (const std::string& constraint : probes[i].constraints) outcomes[constraint].insert(theirs.fits);
    }
  }
  for (const std::string& constraint : Island::ConstraintNames()) {
    EXPECT_EQ(outcomes[constraint].size(), 2) << "the probes with " << constraint << " all had one outcome";
  }
}

}  // namespace
}  // namespace muster
