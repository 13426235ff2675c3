#include <gmock/gmock.h>

#include <boost/json.hpp>

#include "formats/document.h"
#include "objects/writes/amendment.h"

namespace muster {
namespace {

const Time kWriteTime = *ParseTime("2030-01-01T00:00:00Z");
const ObjectRef kWrittenPod{"Pod", "ns", "p", "U"};

Document WrittenYaml(const std::string& yaml) { return ParseDocuments(yaml, "test").at(0); }

void ExpectWriteBody(const std::string& body, const std::string& yaml) {
  EXPECT_EQ(boost::json::parse(body), boost::json::parse(WrittenYaml(yaml).root().Dump()));
}

TEST(Writes, BindingAndEvictionNameTheUid) {
  const Write binding = BindingWrite({kWrittenPod, "n1", {.gpus = {{.uuid = "GPU-a"}, {.uuid = "GPU-b"}}}});
  EXPECT_EQ(binding.path, "/api/v1/namespaces/ns/pods/p/binding");
  ExpectWriteBody(binding.body, R"({apiVersion: v1, kind: Binding, target: {kind: Node, name: n1},
      metadata: {name: p, namespace: ns, uid: U, annotations: {muster.dev/gpus: "GPU-a,GPU-b",
          muster.dev/cdi-devices: "runtime.nvidia.com/gpu=GPU-a,runtime.nvidia.com/gpu=GPU-b"}}})");
  ExpectWriteBody(EvictionWrite({kWrittenPod}).body, R"({apiVersion: policy/v1, kind: Eviction,
      metadata: {name: p, namespace: ns}, deleteOptions: {preconditions: {uid: U}}})");
}

TEST(Writes, AnEventHasAValidNameAndANamespace) {
  const ObjectRef queue{"muster.dev/Queue", "", std::string(199, 'q') + '.' + std::string(53, 'q')};
  const Write write = EventWrite({.about = queue}, {.api_version = "muster.dev/v1", .serial = 255});
  const Document event = WrittenYaml(write.body);
  EXPECT_EQ(write.path, "/api/v1/namespaces/default/events");
  EXPECT_EQ(event.root()["metadata"]["name"].String(), std::string(199, 'q') + ".ff");
  EXPECT_EQ(event.root()["involvedObject"]["kind"].String(), "Queue");
}

TEST(Writes, PatchesOnlyWhatDiffers) {
  const auto amend = [](const auto& decision) { return AmendmentFor(decision, kWriteTime); };
  const auto group = [&](const std::string& api, const GroupStatus& status) {
    return amend(ReportGroup{{api + "/PodGroup"}, status});
  };
  const QueueStatus usage{.used = {{"cpu", 1500}}, .running_gangs = 1};
  const std::string waiting = R"(status: {conditions: [{type: Other}, {type: PodScheduled, status: "False",
      reason: Unschedulable, message: old, lastTransitionTime: then}]})";
  const struct {
    const char* name;
    Amendment amendment;
    std::string current;
    std::string patch;  // Empty for none.
    bool subresource = true;
  } cases[] = {
      {"a new reason keeps its time and other conditions", amend(ReportWaiting{kWrittenPod, "new"}), waiting,
       R"(status: {conditions: [{type: Other}, {type: PodScheduled, status: "False", reason: Unschedulable,
          message: new, lastTransitionTime: then}]})"},
      {"a wait that no node could end", amend(ReportWaiting{kWrittenPod, "old", ReasonCode::kQuotaExceeded}), waiting,
       R"(status: {conditions: [{type: Other}, {type: PodScheduled, status: "False", reason: QuotaExceeded,
          message: old, lastTransitionTime: then}]})"},
      {"the same reason", amend(ReportWaiting{kWrittenPod, "old"}), waiting},
      {"a reason for a bound pod", amend(ReportWaiting{kWrittenPod, "new"}), "spec: {nodeName: n1}"},
      {"a nomination is cleared", amend(Nominate{kWrittenPod}), "status: {nominatedNodeName: n1}",
       "status: {nominatedNodeName: null}"},
      {"a taint joins the others", amend(MarkHeld{.held = true}), "spec: {taints: [{key: a, timeAdded: then}]}",
       "spec: {taints: [{key: a, timeAdded: then}, {key: muster.dev/held, effect: NoSchedule}]}", false},
      {"a taint leaves the others", amend(MarkHeld{}), "spec: {taints: [{key: muster.dev/held}, {key: a}]}",
       "spec: {taints: [{key: a}]}", false},
      {"no taint to remove", amend(MarkHeld{}), "spec: {}"},
      {"Volcano: too few pods",
       group("scheduling.volcano.sh", {.phase = GroupPhase::kAdmitted, .waiting_message = "m", .lacks_members = true}),
       "status: {running: 0, succeeded: 0, failed: 0}",
       R"(status: {phase: Inqueue, conditions: [{type: Unschedulable, status: "True", reason: NotEnoughTasks,
          message: m, lastTransitionTime: "2030-01-01T00:00:00Z"}]})",
       false},
      {"Volcano: placed", group("scheduling.volcano.sh", {.phase = GroupPhase::kRunning, .running = 2}),
       "status: {succeeded: 0, failed: 0, conditions: [{type: Unschedulable}]}",
       R"(status: {phase: Running, running: 2, conditions: [{type: Scheduled, status: "True", reason: Scheduled,
          message: "The gang's minimum is bound", lastTransitionTime: "2030-01-01T00:00:00Z"}]})",
       false},
      {"scheduler-plugins", group("scheduling.x-k8s.io", {.phase = GroupPhase::kSucceeded, .succeeded = 2}), "spec: {}",
       "status: {phase: Finished, running: 0, succeeded: 2, failed: 0}"},
      {"Koordinator", group("scheduling.sigs.k8s.io", {.phase = GroupPhase::kAdmitted, .members = 2}), "spec: {}",
       "status: {phase: Scheduling, running: 0, succeeded: 0, failed: 0}", false},
      {"KAI: placed", group("scheduling.run.ai", {.phase = GroupPhase::kRunning}),
       "status: {schedulingConditions: [{type: UnschedulableOnNodePool}]}", "status: {schedulingConditions: null}"},
      {"native: once scheduled, always scheduled", group("scheduling.k8s.io", {.waiting_message = "m"}),
       R"(status: {conditions: [{type: PodGroupInitiallyScheduled, status: "True"}]})"},
      {"a Volcano queue keeps its state and loses stale resources",
       amend(ReportQueue{{"scheduling.volcano.sh/Queue"}, usage}), "status: {state: Open, allocated: {memory: 1Gi}}",
       "status: {allocated: {cpu: 1500m, memory: null}, running: 1, pending: 0}"},
      {"an ElasticQuota", amend(ReportQueue{{"scheduling.x-k8s.io/ElasticQuota"}, usage}), "spec: {}",
       "status: {used: {cpu: 1500m}}"},
      {"an invalid queue", amend(ReportQueue{{"muster.dev/Queue"}, {.problem_reason = "Cycle", .problem = "m"}}),
       "status: {used: {}, waiting: {}, runningGangs: 0, waitingGangs: 0}",
       R"(status: {conditions: [{type: Valid, status: "False", reason: Cycle, message: m,
          lastTransitionTime: "2030-01-01T00:00:00Z"}]})"},
      {"a reservation",
       amend(ReportReservation{{}, {.phase = ReservationStatus::Phase::kActive, .nodes = {"n1", "n2"}}}),
       R"(status: {used: {}, left: {}, users: [], message: ""})", "status: {phase: Active, nodes: [n1, n2]}"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    const std::string version = "metadata: {resourceVersion: '7'}\n";
    const Change change = c.amendment.plan(WrittenYaml(version + c.current).root());
    ASSERT_EQ(change.need, c.patch.empty() ? Change::Need::kNothing : Change::Need::kPatch);
    if (c.patch.empty()) continue;
    ExpectWriteBody(change.patch, version + c.patch);
    EXPECT_EQ(change.status_subresource, c.subresource);
  }
}

TEST(Writes, VolumesAreClaimedAndThenAwaited) {
  using enum Change::Need;
  const ObjectRef claim{"PersistentVolumeClaim", "ns", "c", "C"};
  const std::vector<Amendment> steps =
      PreparationsFor({kWrittenPod, "n1", {.volumes = {{claim, {"PersistentVolume", "", "v"}}, {claim}}}});
  const std::string completed = "metadata: {annotations: {pv.kubernetes.io/bind-completed: 'yes'}}\n";
  const struct {
    int step;
    std::string current;
    Change::Need need;
  } cases[] = {
      {0, "spec: {}", kPatch},
      {0, "spec: {claimRef: {namespace: ns, name: c}}", kNothing},
      {0, "spec: {claimRef: {namespace: ns, name: c, uid: earlier}}", kImpossible},
      {1, "spec: {}", kPatch},
      {1, "metadata: {annotations: {volume.kubernetes.io/selected-node: n2}}", kImpossible},
      {2, "spec: {volumeName: v}", kWait},
      {2, completed + "spec: {volumeName: v}", kNothing},
      {2, completed + "spec: {volumeName: other}", kImpossible},
      {3, "metadata: {annotations: {volume.kubernetes.io/selected-node: n1}}", kWait},
      {3, "spec: {}", kImpossible},
  };
  for (const auto& c : cases) EXPECT_EQ(steps.at(c.step).plan(WrittenYaml(c.current).root()).need, c.need) << c.current;
}

}  // namespace
}  // namespace muster
