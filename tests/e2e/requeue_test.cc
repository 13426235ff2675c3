// Jobs that Muster stops, with the real Job controller. Each has `backoffLimit: 0`, so one eviction would fail it.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <atomic>
#include <memory>

#include "tests/e2e/fixture.h"
#include "tests/support/fault_proxy.h"

namespace muster {
namespace {

class Requeue : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    for (const char* program : {"kube-controller-manager", "kubectl", "helm"}) {
      if (!FindProgram(program)) GTEST_SKIP() << "needs " << program;
    }
    Adopt(control_plane().StartControllerManager("job-controller"));
    Apply(GpuNodes(2) +
          "---\n{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9}");
  }

  // A kubeconfig for the scheduler's account, with the chart's role less one rule.
  std::string ChartAccount(std::string_view without = {}) {
    CommandResult role =
        RunCommand({*FindProgram("helm"), "template", "muster", "deploy/chart",
                    "--show-only=templates/scheduler-rbac.yaml", "--show-only=templates/roles.yaml"},
                   {"HOME=" + control_plane().dir().path().string(), "KUBECONFIG=" + control_plane().kubeconfig()});
    if (!without.empty()) role.output.erase(role.output.find(without), without.size());
    Apply(role.output);
    Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: muster-settings}}");
    const ApiObject reply(api().MustCall("POST", "/api/v1/namespaces/default/serviceaccounts/muster/token", "{}"));
    return control_plane().KubeconfigWithToken(std::string(reply["status"]["token"].String()));
  }

  // A gang that needs both nodes.
  void Submit(std::string_view name, std::string_view labels = {}) {
    Apply(fmt::format(R"(
apiVersion: batch/v1
kind: Job
metadata: {{name: {0}, labels: {{muster.dev/gang: {0}, {1}}}}}
spec:
  parallelism: 2
  completions: 2
  backoffLimit: 0
  template:
    spec:
      schedulerName: muster
      restartPolicy: Never
      containers: [{{name: main, image: none, resources: {{limits: {{nvidia.com/gpu: 8}}}}}}])",
                      name, labels));
  }
  std::vector<std::string> WaitForTwoPods(const std::string& job, const std::string& phase) {
    std::vector<std::string> names;
    Eventually(fmt::format("{} has two {} pods", job, phase), [&] {
      names.clear();
      for (const ApiObject& pod : api().List("pods", "labelSelector=job-name%3D" + job)) {
        if (pod["status"]["phase"].String() == phase && !pod["metadata"]["deletionTimestamp"])
          names.push_back(pod.name());
      }
      return names.size() == 2;
    });
    return names;
  }
  std::vector<std::string> RunTraining(std::string_view labels = {}) {
    Submit("train", labels);
    return WaitForTwoPods("train", "Running");
  }
  void SubmitUrgent() { Apply(PodManifest({.name = "urgent", .gpus = 8, .spec = "priorityClassName: high"})); }
  ApiObject Training() { return api().Get("jobs.batch", "train"); }
  void WaitUntilSuspended() {
    Eventually("the Job is suspended", [&] { return Training()["spec"]["suspend"].Bool(); });
  }

  // Ages are counted in seconds, and a tie would go to this name.
  void SubmitYounger() {
    const Time created = *ParseTime(Training()["metadata"]["creationTimestamp"].String());
    Eventually("a second has passed", [&] { return WallTime() > created + std::chrono::seconds(1); });
    Submit("a-younger");
    WaitForTwoPods("a-younger", "Pending");
  }
  void ExpectToComeBackFirstAndComplete() {
    WaitBound({"urgent"});
    for (const std::string& pod : WaitForTwoPods("train", "Pending")) WaitForReason(pod);
    Finish({"urgent"});
    Finish(WaitForTwoPods("train", "Running"));
    Eventually("the Job is complete", [&] { return Training().Condition("Complete")["status"].String() == "True"; });
    EXPECT_EQ(Training()["status"]["failed"].Int().value_or(0), 0);
    EXPECT_FALSE(Training()["metadata"]["labels"]["muster.dev/requeued"]);
    EXPECT_EQ(Training()["metadata"]["annotations"]["muster.dev/requeues"].String(), "1");
  }
  void ExpectToBeEvicted(const std::string& pod, const std::string& cause) {
    EXPECT_THAT(WaitForEvent(pod, "Preempted"),
                testing::AllOf(testing::HasSubstr("Eviction fails Job train"), testing::HasSubstr(cause),
                               testing::HasSubstr("podFailurePolicy")));
    WaitBound({"urgent"});
    EXPECT_EQ(Training()["metadata"]["generation"].Int(), 1) << "its spec was changed";
  }
};

TEST_F(Requeue, APreemptedJobComesBackAheadOfAYoungerOne) {
  const Process& scheduler = StartMuster({.kubeconfig = ChartAccount()});
  const std::vector<std::string> victims = RunTraining();
  SubmitYounger();
  kubelets().slow_to_stop = {"default/" + victims[0]};
  SubmitUrgent();
  WaitUntilSuspended();
  EXPECT_EQ(api().Get("pods", victims[0]).Condition("DisruptionTarget")["status"].String(), "True");
  for (const std::string& pod : victims) WaitForEvent(pod, "Preempted");
  EXPECT_THAT(GetFromMuster("/metrics").body,
              testing::ContainsRegex("muster_evictions_total[^\n]*Preempted[^\n]* 2\n"));
  kubelets().slow_to_stop.clear();
  ExpectToComeBackFirstAndComplete();
  EXPECT_THAT(scheduler.Log(), testing::Not(testing::HasSubstr("forbidden")));
}

// The scheduler's last write before it is killed.
struct RequeueStep {
  const char* name;
  const char* path;
  int nth;
  ProxyFault fault;
};
void PrintTo(const RequeueStep& step, std::ostream* out) { *out << step.name; }

class RequeueAcrossACrash : public Requeue, public testing::WithParamInterface<RequeueStep> {};

TEST_P(RequeueAcrossACrash, LosesNothing) {
  FaultProxy proxy(control_plane());
  Process& first = StartMuster({.kubeconfig = proxy.kubeconfig()});
  RunTraining();
  SubmitYounger();
  const auto seen = std::make_shared<std::atomic<int>>(0);
  proxy.SetRule([seen, step = GetParam()](const ProxiedRequest& request) {
    if (*seen == step.nth) return ProxyFault::kSilence;
    const bool is_last = request.method != "GET" && request.Has(step.path) && ++*seen == step.nth;
    return is_last ? step.fault : ProxyFault::kNone;
  });
  SubmitUrgent();
  Eventually("the step is reached", [&] { return *seen == GetParam().nth; });
  first.Kill();
  StartMuster();
  ExpectToComeBackFirstAndComplete();
}

INSTANTIATE_TEST_SUITE_P(Each, RequeueAcrossACrash,
                         testing::Values(RequeueStep{"BeforeMarking", "/eviction", 2, ProxyFault::kSilence},
                                         RequeueStep{"BeforeSuspending", "/jobs/train", 1, ProxyFault::kSilence},
                                         RequeueStep{"AfterSuspending", "/jobs/train", 1, ProxyFault::kAppliedThenCut},
                                         RequeueStep{"BeforeResuming", "/jobs/train", 2, ProxyFault::kSilence},
                                         RequeueStep{"AfterResuming", "/jobs/train", 2, ProxyFault::kAppliedThenCut}),
                         testing::PrintToStringParamName());

TEST_F(Requeue, AJobThatAsksForNoticeRunsUntilItHasSaved) {
  StartMuster({.kubeconfig = ChartAccount()});
  const std::vector<std::string> pods = RunTraining("muster.dev/notice: 10m");
  SubmitUrgent();
  for (const std::string& pod : pods) {
    Eventually(pod + " is told", [&] {
      return ParseTime(api().Get("pods", pod)["metadata"]["annotations"]["muster.dev/stop-at"].String()).has_value();
    });
  }
  Settle();
  EXPECT_FALSE(Training()["spec"]["suspend"].Bool());
  api().Patch("pods", pods[0],
              fmt::format("metadata: {{annotations: {{muster.dev/last-checkpoint: '{}'}}}}", FormatTime(WallTime())));
  ExpectToComeBackFirstAndComplete();
}

TEST_F(Requeue, AUsersOwnSuspensionWins) {
  StartMuster({.kubeconfig = ChartAccount()});
  kubelets().slow_to_stop = {"default/" + RunTraining()[0]};
  SubmitUrgent();
  WaitUntilSuspended();
  const std::string file = control_plane().dir().Write(
      "suspend.yaml", "apiVersion: batch/v1\nkind: Job\nmetadata: {name: train}\nspec: {suspend: true}");
  const CommandResult applied =
      RunCommand({*FindProgram("kubectl"), "--kubeconfig=" + control_plane().kubeconfig(),
                  "--cache-dir=" + control_plane().dir().path().string(), "apply", "--server-side", "-f", file});
  ASSERT_EQ(applied.status, 0) << applied.output;
  kubelets().slow_to_stop.clear();
  Eventually("Muster lets go of it", [&] { return !Training()["metadata"]["labels"]["muster.dev/requeued"]; });
  EXPECT_TRUE(Training()["spec"]["suspend"].Bool());
}

TEST_F(Requeue, ABudgetHoldsEvenBeforeMusterHasSeenIt) {
  FaultProxy proxy(control_plane());
  StartMuster({.kubeconfig = proxy.kubeconfig()});
  const std::vector<std::string> pods = RunTraining();
  proxy.SilenceWatches("poddisruptionbudgets");
  Apply(R"({apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: train},
            spec: {minAvailable: 2, selector: {matchLabels: {job-name: train}}},
            status: {observedGeneration: 1, disruptionsAllowed: 0, currentHealthy: 2, desiredHealthy: 2, expectedPods: 2}})");
  SubmitUrgent();
  WaitForEvent("urgent", "EvictionRefused");
  EXPECT_FALSE(Training()["spec"]["suspend"].Bool());
  for (const std::string& pod : pods) EXPECT_FALSE(api().Get("pods", pod).Condition("DisruptionTarget"));
}

TEST_F(Requeue, WithoutPermissionItEvictsAndWarns) {
  StartMuster({.kubeconfig = ChartAccount("- {apiGroups: [batch], resources: [jobs], verbs: [get, patch]}")});
  const std::string pod = RunTraining()[0];
  SubmitUrgent();
  ExpectToBeEvicted(pod, "did not let Muster suspend it");
}

TEST_F(Requeue, LeavesAloneTheSuspendOfKueue) {
  StartMuster({.kubeconfig = ChartAccount()});
  const std::string pod = RunTraining("kueue.x-k8s.io/queue-name: team")[0];
  SubmitUrgent();
  ExpectToBeEvicted(pod, "Kueue manages it");
}

}  // namespace
}  // namespace muster
