// Faults against a real control plane, under load. MUSTER_SEED picks the load and the injected faults.

#include <fmt/format.h>
#include <fnmatch.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <functional>
#include <optional>
#include <random>

#include "tests/e2e/faults_load.h"
#include "tests/e2e/fixture.h"
#include "tests/support/fault_proxy.h"

namespace muster {
namespace {

class Faults : public ClusterTest {
 protected:
  static int NumberFrom(const char* variable, int otherwise) {
    const char* value = std::getenv(variable);
    return value == nullptr ? otherwise : std::stoi(value);
  }

  void UseDisposableControlPlane(ControlPlaneOptions options = {}) {
    UseOwnControlPlane(std::move(options));
    InstallCrds();
  }
  void InstallCrds() {
    Apply(PeerCrds());
    api().ApplyFile("deploy/chart/crds/queues.yaml");
  }

  void Furnish() {
    Adopt(control_plane().StartControllerManager("resourceclaim-controller"));
    proxy_.emplace(control_plane());
    load_.emplace(api(), seed_).Furnish();
    AddStandIn([this] { load_->Sync(); });
  }

  // Through the proxy. Holds come early and show as taints.
  Process& Start(const std::string& lease_duration = {}) {
    MusterOptions options{.config = "holds: {starvationDelay: 1s, taintNodes: true}",
                          .kubeconfig = proxy_->kubeconfig(),
                          .leader_elect = !lease_duration.empty()};
    if (options.leader_elect) options.flags = {"--leader-elect-lease-duration=" + lease_duration};
    return *started_.emplace_back(&StartMuster(options));
  }

  // Keeps the cluster oversubscribed and the scheduler's server busy.
  void ChurnUntil(const std::string& what, const std::function<bool()>& done) {
    Eventually(what, [&] {
      load_->Finish(2);
      load_->TopUp();
      for (const char* path : {"/healthz", "/readyz", "/metrics"}) GetFromMuster(path);
      return done();
    });
  }
  void Churn(int jobs) {
    for (const int target = load_->finished() + jobs; load_->finished() < target;) {
      ChurnUntil("another job has run", [&, before = load_->finished()] { return load_->finished() > before; });
    }
  }

  int Injected(ProxyFault fault) {
    return proxy_->Count([fault](const ProxiedRequest&, ProxyFault done) { return done == fault; });
  }

  // Lets `passed` writes whose path matches through, and leaves the later ones unanswered.
  void StallAfter(int passed, const std::string& pattern) {
    proxy_->SetRule([pattern, passed](const ProxiedRequest& request) mutable {
      const bool matches = request.method != "GET" && fnmatch(pattern.c_str(), request.path.c_str(), 0) == 0;
      return matches && passed-- <= 0 ? ProxyFault::kSilence : ProxyFault::kNone;
    });
  }
  void KillWhen(Process& muster, const std::string& what, const std::function<bool()>& done) {
    Eventually(what, [&] { return Injected(ProxyFault::kSilence) > 0 && done(); });
    muster.Kill();
    proxy_->SetRule({});
  }

  static ProxyFault RandomFault(std::mt19937_64& random) {
    using enum ProxyFault;
    constexpr std::array kFaults = {kThrottle, kError, kGatewayTimeout, kCut, kAppliedThenError, kAppliedThenCut};
    return random() % 8 == 0 ? kFaults[random() % kFaults.size()] : kNone;
  }
  void InjectRandomFaults() {
    proxy_->SetRule([random = std::mt19937_64(seed_)](const ProxiedRequest&) mutable { return RandomFault(random); });
  }

  bool AnyNodeIsHeld() {
    return std::ranges::any_of(api().List("nodes"),
                               [](const ApiObject& node) { return !node["spec"]["taints"].Items().empty(); });
  }

  // Kubelets and the load check for overcommitment all along.
  void ExpectRecovery() {
    Eventually("no gang is partial and no waiting pod has devices",
               [&] { return load_->PartialGangs().empty() && load_->claims_of_unbound_pods().empty(); });
    Drain();
    // These fit only if nothing is held or counted any longer.
    load_->Submit({.size = FaultLoad::kPluginNodes, .gpus = 8});
    load_->Submit({.size = FaultLoad::kDraNodes * FaultLoad::kDevicesPerNode});
    Drain();
    Eventually("no claim is left", [&] { return api().List("resourceclaims.resource.k8s.io").empty(); });
    Eventually("no taint is left", [&] { return !AnyNodeIsHeld(); });
    EXPECT_EQ(started_.back()->Stop(), 0);
    for (Process* muster : started_) EXPECT_THAT(muster->Log(), testing::Not(testing::HasSubstr("Sanitizer")));
  }
  void Drain() {
    while (!load_->empty()) {
      Eventually("another of the last jobs has run", [&, before = load_->finished()] {
        load_->Finish(100);
        return load_->empty() || load_->finished() > before;
      });
    }
  }

  void TearDown() override {
    proxy_.reset();
    ClusterTest::TearDown();
  }

  const int seed_ = NumberFrom("MUSTER_SEED", 1);
  std::optional<FaultProxy> proxy_;
  std::optional<FaultLoad> load_;
  std::vector<Process*> started_;
};

TEST_F(Faults, KilledWhileBindingAGang) {
  Furnish();
  const std::string gang = load_->Submit({.size = 5, .gpus = 8, .urgent = true});
  StallAfter(1 + load_->Draw(4), "*/binding");
  Process& muster = Start();
  KillWhen(muster, "the gang is partial", [&] { return !load_->PartialGangs().empty(); });
  // In its own queue, as one with a guarantee could reclaim the gang before the test has seen it whole.
  load_->TopUp("default");
  Start();
  Eventually("the gang is whole", [&] { return load_->Runs(gang); });
  Churn(6);
  ExpectRecovery();
}

TEST_F(Faults, KilledWhileAllocatingClaims) {
  Furnish();
  load_->Submit({.size = 6});
  StallAfter(1 + load_->Draw(5), "*/resourceclaims/*/status");
  Process& muster = Start();
  KillWhen(muster, "some claims have devices", [&] { return !load_->claims_of_unbound_pods().empty(); });
  load_->TopUp();
  Start();
  ExpectRecovery();
}

TEST_F(Faults, KilledWhilePreempting) {
  Furnish();
  const std::string victim = load_->Submit({.size = FaultLoad::kPluginNodes, .gpus = 8});
  Process& muster = Start();
  Eventually("the victim runs", [&] { return load_->Runs(victim); });
  // The first eviction makes all the room that is needed, so nothing but its record calls for the others.
  StallAfter(1 + load_->Draw(4), "*/eviction");
  const std::string urgent = load_->Submit({.gpus = 8, .urgent = true});
  KillWhen(muster, "the victim is torn", [&] { return !load_->PartialGangs().empty(); });
  Start();
  Eventually("the urgent job runs", [&] { return load_->Runs(urgent); });
  Eventually("the victim is gone altogether", [&] { return load_->PartialGangs().empty(); });
  Churn(6);
  ExpectRecovery();
}

TEST_F(Faults, LeadersArePausedKilledAndStopped) {
  Furnish();
  const auto says = [](const Process& process, const std::string& text) {
    return process.Log().find(text) != std::string::npos;
  };
  Process& first = Start("6s");
  Churn(4);
  Process& second = Start("6s");
  WaitUntilMusterIsReady();
  first.Signal(SIGSTOP);
  Churn(16);
  EXPECT_TRUE(says(second, "leading"));
  first.Signal(SIGCONT);
  ChurnUntil("the first stands by", [&] { return says(first, "standing by"); });
  second.Kill();
  Start("6s");
  Churn(16);
  EXPECT_EQ(first.Stop(), 0);
  Churn(4);
  ExpectRecovery();
}

TEST_F(Faults, TheApiServerRestartsAndEtcdIsCompacted) {
  // With its watch cache, the API server would hide a compaction.
  UseDisposableControlPlane({.api_server_flags = {"--watch-cache=false"}});
  Furnish();
  Start();
  Churn(4);
  control_plane().StopApiServer();
  control_plane().StartApiServer();
  Churn(16);

  const auto pod_lists = [&] {
    return proxy_->Count([](const ProxiedRequest& request, ProxyFault) { return request.Has("/v1/pods?limit"); });
  };
  const int before = pod_lists();
  proxy_->SetRule([](const ProxiedRequest& request) { return request.watch() ? ProxyFault::kCut : ProxyFault::kNone; });
  proxy_->CutWatches();
  load_->Finish(4);
  load_->TopUp();
  control_plane().CompactEtcd();
  proxy_->SetRule({});
  ChurnUntil("the pods are listed again", [&] { return pod_lists() > before; });
  ExpectRecovery();
}

TEST_F(Faults, RequestsFailAndWatchesAreCut) {
  Furnish();
  InjectRandomFaults();
  Start();
  for (int round = 0; round < 3; ++round) {
    Churn(6);
    proxy_->CutWatches();
  }
  using enum ProxyFault;
  for (const ProxyFault fault : {kThrottle, kError, kGatewayTimeout, kCut, kAppliedThenError, kAppliedThenCut}) {
    EXPECT_GT(Injected(fault), 0);
  }
  proxy_->SetRule({});
  ExpectRecovery();
}

// Slow, but idle: it waits for the scheduler's own time limits.
TEST_F(Faults, ABindAndAWatchGoSilent) {
  Furnish();
  Start();
  WaitUntilMusterIsReady();
  StallAfter(1, "*/binding");
  load_->Submit({.size = 3, .gpus = 8});
  Eventually("a bind is stalled", [&] { return Injected(ProxyFault::kSilence) > 0; });
  proxy_->SetRule({});
  proxy_->SilenceWatches("/v1/pods?");
  load_->TopUp();
  ExpectRecovery();
}

TEST_F(Faults, ObjectsAreDeletedInMidFlight) {
  UseDisposableControlPlane();
  Furnish();
  Start();
  const std::function<void()> deletions[] = {
      [&] {
        const std::string node = fmt::format("n{}", 1 + load_->Draw(FaultLoad::kPluginNodes));
        api().Delete("nodes", node);
        load_->FailJobsOn(node);
      },
      [&] { api().Delete("queues.muster.dev", "a"); },
      [&] {
        for (const ApiObject& group : api().List(FaultLoad::kPodGroups))
          api().Delete(FaultLoad::kPodGroups, group.key());
      },
      [&] {
        const std::string kind = "customresourcedefinitions.apiextensions.k8s.io";
        for (const char* name : {"queues.muster.dev", FaultLoad::kPodGroups}) {
          api().Delete(kind, name);
          WaitUntil("the definition is gone", [&] { return !api().Find(kind, name); });
        }
        Settle();
        InstallCrds();
      },
  };
  for (const auto& deletion : deletions) {
    Churn(3);
    deletion();
    Settle();
    load_->Furnish();
  }
  Churn(3);
  ExpectRecovery();
}

// For `./dev soak`.
TEST_F(Faults, DISABLED_MemoryStaysFlatUnderChurn) {
  const std::chrono::seconds half(NumberFrom("MUSTER_SOAK_SECONDS", 600) / 2);
  Furnish();
  InjectRandomFaults();
  Process& muster = Start();
  const auto peak_after_half = [&] {
    for (const Time end = WallTime() + half; WallTime() < end; proxy_->CutWatches()) Churn(50);
    fmt::print("{} jobs have run; peak memory is {} KiB\n", load_->finished(), muster.PeakMemoryBytes() / 1024);
    return muster.PeakMemoryBytes();
  };
  const int64_t warm = peak_after_half();
  EXPECT_LE(peak_after_half(), warm + warm / 10);
  proxy_->SetRule({});
  ExpectRecovery();
}

}  // namespace
}  // namespace muster
