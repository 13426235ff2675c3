#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/objects/reading.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Pods, APlainPodHasDefaultsAndNoOptionalParts) {
  const Pod pod = ReadAs<Pod>(PodYaml("labels: {app: web}"));
  EXPECT_EQ(pod.ref, (ObjectRef{"Pod", "default", "x"}));
  EXPECT_EQ(pod.scheduler_name, "default-scheduler");
  EXPECT_EQ(pod.labels, (Labels{{"app", "web"}}));
  EXPECT_EQ(pod.demands->requests, (Resources{{"pods", 1}}));
  EXPECT_FALSE(pod.relations || pod.membership || pod.wishes);
}

TEST(Pods, RequestsAreCountedAsByTheKubelet) {
  const std::string resizing =
      "spec: {containers: [{name: a, resources: {requests: {cpu: 4, memory: 1}}}]}\n"
      "status: {containerStatuses: [{name: a, resources: {requests: {cpu: 1, memory: 2}}, allocatedResources: {cpu: "
      "2}}]";
  const struct {
    const char* name;
    std::string body;
    Resources expected;
  } cases[] = {
      {"containers add up, and a limit stands in for a request",
       "spec: {containers: [{resources: {requests: {cpu: 0.5}, limits: {cpu: 2, hugepages-2Mi: 4Mi}}}, {resources: "
       "{limits: {cpu: 1}}}]}",
       {{"cpu", 1500}, {"hugepages-2Mi", 4 << 20}}},
      {"a request of zero is not replaced by its limit",
       "spec: {containers: [{resources: {requests: {cpu: 0}, limits: {cpu: 2}}}]}",
       {}},
      {"an init container counts with the sidecars before it",
       R"(spec:
  containers: [{resources: {requests: {cpu: 1, memory: 10}}}]
  initContainers:
  - {restartPolicy: Always, resources: {requests: {cpu: 1, memory: 1}}}
  - {resources: {requests: {cpu: 8, memory: 1}}}
  - {restartPolicy: Always, resources: {requests: {cpu: 2, memory: 2}}})",
       {{"cpu", 9000}, {"memory", 13}}},
      {"pod-level requests replace the containers', and overhead adds",
       "spec: {overhead: {cpu: 100m}, resources: {requests: {cpu: 4}}, containers: [{resources: {requests: {cpu: 1, "
       "ephemeral-storage: 1k}}}]}",
       {{"cpu", 4100}, {"ephemeral-storage", 1000}}},
      {"a pod-level limit counts only where no container asks",
       "spec: {resources: {limits: {cpu: 4, memory: 64}}, containers: [{resources: {requests: {cpu: 1}}}]}",
       {{"cpu", 1000}, {"memory", 64}}},
      {"a resize takes the larger amounts", resizing + "}", {{"cpu", 4000}, {"memory", 2}}},
      {"an infeasible resize is not counted",
       resizing + ", conditions: [{type: PodResizePending, reason: Infeasible}]}",
       {{"cpu", 2000}, {"memory", 2}}},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    Resources expected = c.expected;
    expected.Set(kPods, 1);
    EXPECT_EQ(ReadAs<Pod>(Yaml("v1", "Pod", c.body)).demands->requests, expected);
  }
}

TEST(Pods, ReadsRelations) {
  const Pod pod = ReadAs<Pod>(Yaml("v1", "Pod", R"(spec:
  hostNetwork: true
  containers: [{ports: [{containerPort: 80}]}]
  initContainers: [{ports: [{containerPort: 1}]}, {restartPolicy: Always, ports: [{containerPort: 53, protocol: UDP}]}]
  volumes: [{name: a, persistentVolumeClaim: {claimName: data}}, {name: tmp, ephemeral: {}}, {name: e, emptyDir: {}}]
  resourceClaims:
  - {name: a, resourceClaimName: shared}
  - {name: b, resourceClaimTemplateName: t}
  - {name: c, resourceClaimTemplateName: t}
  - {name: d, resourceClaimTemplateName: t}
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {}, mismatchLabelKeys: [rev, none]}]
  topologySpreadConstraints:
  - {maxSkew: 2, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {}, matchLabelKeys: [rev]}
status: {resourceClaimStatuses: [{name: b, resourceClaimName: made}, {name: d}]})",
                                   "namespace: ml, labels: {rev: r1}"));
  const Relations& relations = *pod.relations;
  EXPECT_THAT(relations.host_ports, ElementsAre(HostPort{.protocol = "UDP", .port = 53}, HostPort{.port = 80}));
  EXPECT_THAT(relations.volume_claims, ElementsAre(ClaimUse{"data"}, ClaimUse{"x-tmp", true}));
  EXPECT_THAT(relations.device_claims,
              ElementsAre(ClaimUse{"shared"}, ClaimUse{"made", true}, ClaimUse{"", true, "t", "c"}));
  const LabelSelector other_revision{{{"rev", Requirement::Op::kNotIn, {"r1"}}}};
  EXPECT_THAT(relations.anti_affinity, ElementsAre(PodAffinityTerm{other_revision, {"ml"}, std::nullopt, "zone"}));
  const LabelSelector same_revision{{{"rev", Requirement::Op::kIn, {"r1"}}}};
  EXPECT_THAT(relations.spread, ElementsAre(SpreadConstraint{2, "zone", false, same_revision}));
}

TEST(Pods, ReadsStatus) {
  const Pod pod = ReadAs<Pod>(
      PodYaml(R"(annotations: {muster.dev/gpus: "a,b", muster.dev/gpu-count: "2"})", "nodeName: n1, priority: -5") +
      R"(status:
  phase: Failed
  reason: OutOfnvidia.com/gpu
  conditions: [{type: PodScheduled, status: "True", lastTransitionTime: "1970-01-01T00:01:00Z"}])");
  EXPECT_TRUE(pod.finished() && pod.rejected_by_kubelet);
  EXPECT_EQ(pod.priority, -5);
  EXPECT_EQ(pod.scheduled, Time{std::chrono::minutes(1)});
  EXPECT_THAT(pod.gpus, ElementsAre("a", "b"));
}

TEST(Pods, WishesHaveSeveralSpellings) {
  const struct {
    const char* metadata;
    Wishes expected;
  } cases[] = {
      {"labels: {muster.dev/queue: a, kai.scheduler/queue: b}", {.queue = "a"}},
      {"annotations: {scheduling.volcano.sh/queue-name: a}", {.queue = "a"}},
      {"labels: {kai.scheduler/queue: b}", {.queue = "b", .queue_is_hint = true}},
      {"annotations: {volcano.sh/preemptable: maybe}", {.preemptible = false}},
      {"annotations: {muster.dev/movable: 'true', muster.dev/max-runtime: 2h}",
       {.max_runtime = std::chrono::hours(2), .movable = true}},
      {"annotations: {muster.dev/topology-required: rack}", {.topology = {.required_level = "rack"}}},
      {"annotations: {volcano.sh/network-topology-mode: soft, volcano.sh/network-topology-highest-tier: '2'}",
       {.topology = {.preferred_tier = 2}}},
      {R"(annotations: {gang.scheduling.koordinator.sh/network-topology-spec: '{"gatherStrategy":[{"layer":"spine","strategy":"MustGather"}]}'})",
       {.topology = {.required_level = "spine"}}},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.metadata);
    const Pod pod = ReadAs<Pod>(PodYaml(c.metadata));
    ASSERT_TRUE(pod.wishes);
    EXPECT_EQ(*pod.wishes, c.expected);
  }
  const Pod limited = ReadAs<Pod>(PodYaml("annotations: {muster.dev/max-runtime: 2h}", "activeDeadlineSeconds: 60"));
  EXPECT_EQ(limited.wishes->max_runtime, std::chrono::minutes(1));
}

TEST(Pods, SharesAndTraitsAreDemands) {
  const Pod own =
      ReadAs<Pod>(PodYaml("annotations: {muster.dev/gpu-fraction: '0.25', muster.dev/needs: 'ssd, nvlink'}"));
  EXPECT_EQ(own.demands->direct_gpus, (GpuRequest{.count = 1, .milli = 250}));
  EXPECT_THAT(own.demands->needs, ElementsAre("ssd", "nvlink"));
  EXPECT_FALSE(own.wishes);
  const Pod kai = ReadAs<Pod>(PodYaml("annotations: {gpu-memory: '1024', gpu-fraction-num-devices: '2'}"));
  EXPECT_EQ(kai.demands->direct_gpus, (GpuRequest{.count = 2, .milli = 0, .memory = 1 << 30}));
}

TEST(Pods, AConstraintThatIsNotUnderstoodIsAProblem) {
  const struct {
    const char* spec;
    const char* problem;
  } cases[] = {
      {"tolerations: [{key: sla, operator: Gt, value: '9'}]", "spec.tolerations[0].operator: expected Equal or Exists"},
      {"volumes: [{name: d, rbd: {image: i}}]", "spec.volumes[0].rbd: Muster cannot check"},
      {"affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
       "{nodeSelectorTerms: [{matchExpressions: [{key: k, operator: Near}]}]}}}",
       "found \"Near\""},
  };
  for (const auto& c : cases) EXPECT_THAT(ReadAs<Pod>(PodYaml("", c.spec)).problem, HasSubstr(c.problem));
}

TEST(Pods, AMalformedBoundPodStillCounts) {
  const Pod pod = ReadLenientlyAs<Pod>(Yaml(
      "v1", "Pod", "spec: {nodeName: n1, containers: [{ports: [{hostPort: 80}], resources: {requests: {cpu: 2}}}]}",
      "labels: {muster.dev/queue: q, muster.dev/gang: g}, annotations: {muster.dev/last-checkpoint: yesterday}"));
  EXPECT_THAT(pod.problem, HasSubstr("muster.dev/last-checkpoint: expected a time"));
  EXPECT_EQ(pod.node_name, "n1");
  EXPECT_EQ(pod.demands->requests.Get(kCpu), 2000);
  EXPECT_EQ(pod.relations->host_ports.size(), 1);
  EXPECT_EQ(pod.wishes->queue, "q");
  EXPECT_EQ(pod.membership->group.name, "g");
}

}  // namespace
}  // namespace muster
