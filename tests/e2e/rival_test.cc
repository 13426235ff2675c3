// Muster beside the real kube-scheduler, both wanting the same GPUs.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <csignal>

#include "model/node.h"
#include "tests/e2e/fixture.h"
#include "tests/support/fault_proxy.h"

namespace muster {
namespace {

constexpr const char* kKubeScheduler = "default-scheduler";

class Rival : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    if (!FindProgram("kube-scheduler")) GTEST_SKIP() << "needs kube-scheduler";
  }

  std::string PhaseOf(const std::string& pod) {
    return std::string(api().Get("pods", pod)["status"]["phase"].String());
  }

  // Creates the pod, and again whenever it has failed or gone, as an operator would.
  void KeepAlive(const TestPod& pod) {
    const auto sync = [this, pod] {
      const auto found = api().Find("pods", pod.name);
      if (found && (*found)["status"]["phase"].String() != "Failed") return;
      api().Delete("pods", pod.name);
      Apply(PodManifest(pod));
    };
    sync();
    AddStandIn(sync);
  }

  // Has another scheduler's pod reach the kubelet of this pod's node first.
  void LoseTheRaceFor(const std::vector<std::string>& gang, const std::string& pod) {
    rejections_expected_ = true;
    kubelets().paused = true;
    WaitBound(gang);
    RunOn(NodeOf(pod), {.name = "winner", .gpus = 8, .scheduler = kKubeScheduler});
    kubelets().paused = false;
    kubelets().Sync();
    ASSERT_THAT(kubelets().rejected(), testing::ElementsAre("default/" + pod));
  }

  bool Held(const std::string& node) {
    const ApiObject object = api().Get("nodes", node);
    const std::vector<Json> taints = object["spec"]["taints"].Items();
    return std::any_of(taints.begin(), taints.end(),
                       [](const Json& taint) { return taint["key"].String() == kHeldTaint; });
  }

  // Leaves n1 with 4 idle GPUs that are held for `starving`, and kube-scheduler with a pod that wants them.
  Process& HoldAgainstKubeScheduler() {
    Apply(NodeManifest({.name = "n1", .spec = "taints: [{key: someone-elses, effect: PreferNoSchedule}]"}));
    RunOn("n1", {.name = "old", .gpus = 4});
    Apply(PodManifest({.name = "starving", .gpus = 8}));
    StartKubeScheduler();
    Process& muster = StartMuster(tainting_);
    Eventually("n1 is tainted", [&] { return Held("n1"); });
    Settle(kKubeScheduler);
    Apply(PodManifest({.name = "intruder", .gpus = 4, .scheduler = kKubeScheduler}));
    WaitForReason("intruder", "taint");
    return muster;
  }

  void ExpectHoldEnds() {
    Eventually("the taint is gone", [&] { return !Held("n1"); });
    EXPECT_EQ(api().Get("nodes", "n1")["spec"]["taints"].Items().size(), 1) << "the other taint must stay";
  }

  const MusterOptions tainting_ = {.config = "holds: {taintNodes: true, starvationDelay: 0s}"};
};

TEST_F(Rival, NoGangStaysPartialAfterARaceForTheSameGpus) {
  rejections_expected_ = true;
  Apply(GpuNodes(4));
  Process& kube_scheduler = StartKubeScheduler();
  Process& muster = StartMuster();
  Settle(kKubeScheduler);
  Settle();

  // Together they need exactly all 32 GPUs. Both schedulers wake to the same empty cluster.
  std::vector<std::string> pods;
  for (Process* scheduler : {&kube_scheduler, &muster}) scheduler->Signal(SIGSTOP);
  for (int i = 0; i < 8; ++i) {
    KeepAlive({.name = pods.emplace_back(fmt::format("theirs-{}", i)), .gpus = 2, .scheduler = kKubeScheduler});
    KeepAlive({.name = pods.emplace_back(fmt::format("ours-{}", i)),
               .gpus = 2,
               .gang = fmt::format("gang-{}", i / 4),
               .min_members = 4});
  }
  for (Process* scheduler : {&kube_scheduler, &muster}) scheduler->Signal(SIGCONT);

  Eventually("every pod runs", [&] {
    return std::all_of(pods.begin(), pods.end(), [&](const auto& pod) { return PhaseOf(pod) == "Running"; });
  });
  RecordProperty("races_lost_by_either", static_cast<int>(kubelets().rejected().size()));
}

TEST_F(Rival, AMemberThatLostItsNodeIsPlacedAgainBeforeOtherWork) {
  Apply(GpuNodes(2) + PodManifests(2, {.name = "job", .gpus = 8, .gang = "job", .min_members = 2}));
  StartMuster();
  LoseTheRaceFor(PodNames(2, "job"), "job-1");
  const std::string survivor = api().Get("pods", "job-0").uid();
  Apply(PodManifest({.name = "bystander", .gpus = 8}));
  KeepAlive({.name = "job-1", .gpus = 8, .gang = "job", .min_members = 2});
  WaitForReason("job-1");

  Finish({"winner"});
  WaitBound({"job-1"});
  EXPECT_EQ(api().Get("pods", "job-0").uid(), survivor);
  WaitForReason("bystander");
}

TEST_F(Rival, AGangThatCannotBeMadeWholeGivesItsGpusBack) {
  Apply(
      "{apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {name: job}, "
      "spec: {minMember: 2, scheduleTimeoutSeconds: 2}}" +
      GpuNodes(2) + PodManifests(2, {.name = "job", .gpus = 8, .labels = {{"scheduling.x-k8s.io/pod-group", "job"}}}));
  StartMuster();
  LoseTheRaceFor(PodNames(2, "job"), "job-1");
  WaitGone({"job-0"});
  EXPECT_EQ(PhaseOf("winner"), "Running");
}

TEST_F(Rival, ATaintKeepsHeldGpusForTheirOwnerAcrossACrash) {
  HoldAgainstKubeScheduler().Kill();
  StartMuster(tainting_);
  Settle();
  EXPECT_TRUE(Held("n1"));

  Finish({"old"});
  WaitBound({"starving"});
  ExpectHoldEnds();
  WaitForReason("intruder", "Insufficient nvidia.com/gpu");
}

TEST_F(Rival, ATaintOutlastsTheBindThatItProtects) {
  HoldAgainstKubeScheduler().Kill();
  FaultProxy proxy(control_plane());
  const auto is_bind = [](const ProxiedRequest& request) { return request.Has("/starving/binding"); };
  proxy.SetRule([&](const ProxiedRequest& request) {
    return is_bind(request) ? ProxyFault::kGatewayTimeout : ProxyFault::kNone;
  });
  Process& muster = StartMuster({.config = tainting_.config, .kubeconfig = proxy.kubeconfig()});
  Settle();
  Finish({"old"});
  Eventually("the bind has failed for a while", [&] {
    return proxy.Count([&](const ProxiedRequest& request, ProxyFault) { return is_bind(request); }) >= 3;
  });
  EXPECT_TRUE(Held("n1"));

  proxy.SetRule({});
  WaitBound({"starving"});
  ExpectHoldEnds();
  WaitForReason("intruder", "Insufficient nvidia.com/gpu");
  muster.Stop();
}

TEST_F(Rival, ATaintWhoseOwnerWentDuringACrashIsRemoved) {
  HoldAgainstKubeScheduler().Kill();
  api().Delete("pods", "starving");
  StartMuster(tainting_);
  ExpectHoldEnds();
  WaitBound({"intruder"});
}

TEST_F(Rival, ATaintIsRemovedByASuccessorThatDoesNotTaint) {
  HoldAgainstKubeScheduler().Kill();
  StartMuster();
  ExpectHoldEnds();
  WaitBound({"intruder"});
}

}  // namespace
}  // namespace muster
