#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/objects/reading.h"

namespace muster {
namespace {

using testing::ElementsAre;

ObjectRef NamedRef(const char* kind, const char* name) { return {kind, "default", name}; }

TEST(Membership, FollowsTheOrderOfPrecedence) {
  const std::string mpi =
      "training.kubeflow.org/operator-name: mpi-operator, training.kubeflow.org/job-name: pi, "
      "training.kubeflow.org/job-role: worker";
  const std::string lws =
      "labels: {leaderworkerset.sigs.k8s.io/name: llm, leaderworkerset.sigs.k8s.io/group-index: '1', "
      "leaderworkerset.sigs.k8s.io/worker-index: '0'}, annotations: {leaderworkerset.sigs.k8s.io/size: '4'";
  const ObjectRef lws_ref = NamedRef("leaderworkerset.x-k8s.io/LeaderWorkerSet", "llm");
  const ObjectRef volcano = NamedRef("scheduling.volcano.sh/PodGroup", "g");
  const struct {
    std::string metadata;
    std::string spec;
    Membership expected;
  } cases[] = {
      {"annotations: {scheduling.k8s.io/group-name: g, volcano.sh/task-spec: ps}, labels: {muster.dev/gang: h}",
       "",
       {.group = volcano, .role = "ps"}},
      {"labels: {scheduling.x-k8s.io/pod-group: g}", "", {NamedRef("scheduling.x-k8s.io/PodGroup", "g")}},
      {"labels: {pod-group.scheduling.sigs.k8s.io: g}", "", {NamedRef("scheduling.sigs.k8s.io/PodGroup", "g")}},
      {"annotations: {pod-group-name: g}", "", {NamedRef("scheduling.run.ai/PodGroup", "g")}},
      {"", "schedulingGroup: {podGroupName: g}", {NamedRef("scheduling.k8s.io/PodGroup", "g")}},
      {"",
       "workloadRef: {name: w, podGroup: a, podGroupReplicaKey: k}",
       {.group = NamedRef("scheduling.k8s.io/Workload", "w"), .instance = "a/k", .role = "a"}},
      {"labels: {muster.dev/gang: g}, annotations: {muster.dev/min-members: '3', gang.scheduling.koordinator.sh/name: "
       "k}",
       "",
       {.group = NamedRef("muster.dev/gang", "g"), .declared_by_pods = true, .min_members = 3}},
      {"annotations: {gang.scheduling.koordinator.sh/name: k, gang.scheduling.koordinator.sh/min-available: '2', "
       "gang.scheduling.koordinator.sh/waiting-time: 30s}",
       "",
       {.group = NamedRef("koordinator.sh/gang", "k"),
        .declared_by_pods = true,
        .min_members = 2,
        .timeout = std::chrono::seconds(30)}},
      {"labels: {" + mpi + "}", "", {.group = NamedRef("kubeflow.org/MPIJob", "pi"), .role = "worker"}},
      {"annotations: {scheduling.k8s.io/group-name: g}, labels: {" + mpi + "}",
       "",
       {.group = volcano, .workload = NamedRef("kubeflow.org/MPIJob", "pi"), .role = "worker"}},
      {lws + "}",
       "",
       {.group = lws_ref,
        .instance = "1",
        .role = "leader",
        .essential = true,
        .index = 0,
        .declared_by_pods = true,
        .min_members = 4,
        .final_size = 4}},
      {lws + ", scheduling.k8s.io/group-name: g}",
       "",
       {.group = volcano, .workload = lws_ref, .role = "leader", .essential = true, .index = 0, .final_size = 4}},
      {"annotations: {scheduling.k8s.io/group-name: g}, labels: {spark-role: driver}",
       "",
       {.group = volcano, .role = "driver", .essential = true, .spawns_members = true}},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.metadata + c.spec);
    const Pod pod = ReadAs<Pod>(PodYaml(c.metadata, c.spec));
    ASSERT_TRUE(pod.membership);
    EXPECT_EQ(*pod.membership, c.expected);
  }
}

TEST(Membership, SomeOperatorsPodsAreInNoGang) {
  for (const char* labels :
       {"spark-role: driver", "ray.io/cluster: c, ray.io/node-type: redis-cleanup", "batch.kubernetes.io/job-name: j",
        "kueue.x-k8s.io/podset: main",
        "training.kubeflow.org/operator-name: unknown-controller, training.kubeflow.org/job-name: j"}) {
    EXPECT_FALSE(ReadAs<Pod>(PodYaml(fmt::format("labels: {{{}}}", labels))).membership) << labels;
  }
}

std::string VolcanoGroupYaml(const std::string& body) {
  return Yaml("scheduling.volcano.sh/v1beta1", "PodGroup", body);
}

TEST(PodGroups, ReadsVolcanos) {
  const Group group = ReadAs<Group>(VolcanoGroupYaml(R"(spec:
  minMember: 3
  minTaskMember: {ps: 1, worker: 2}
  minResources: {cpu: 2, requests.cpu: 2, limits.cpu: 9, count/pods: 3, requests.nvidia.com/gpu: 4}
  queue: research
  networkTopology: {highestTierAllowed: 1}
  subGroupPolicy: [{name: s, matchLabelKeys: [part], subGroupSize: 2, networkTopology: {mode: soft, highestTierName: rack}}])"));
  EXPECT_EQ(RoleSummary(group.roles), "ps=1 worker=2");
  EXPECT_EQ(group.min_resources, (Resources{{kCpu, 2000}, {kGpu, 4}}));
  EXPECT_EQ(group.wishes, (Wishes{.queue = "research", .topology = {.required_tier = 1}}));
  EXPECT_EQ(group.subgroups.at(0).size, 2);
  EXPECT_EQ(group.subgroups.at(0).topology.preferred_level, "rack");
  EXPECT_EQ(group.admitted_by, "volcano");

  const Group lowered = ReadAs<Group>(VolcanoGroupYaml("spec: {minMember: 2, minTaskMember: {a: 3}, queue: default}"));
  EXPECT_EQ(RoleSummary(lowered.roles), "");
  EXPECT_EQ(lowered.wishes.queue, "");
}

TEST(PodGroups, StatusIsReadBack) {
  const std::string unschedulable =
      R"(status: {phase: Inqueue, conditions: [{type: Unschedulable, status: "True", reason: NotEnoughTasks, message: m, lastTransitionTime: "2030-01-01T00:00:00Z"})";
  const struct {
    std::string yaml;
    GroupStatus expected;
  } cases[] = {
      {VolcanoGroupYaml("status: {phase: Unknown, running: 2}"),
       {.phase = GroupPhase::kRunning, .running = 2, .has_run = true}},
      {VolcanoGroupYaml(unschedulable + "]}"),
       {.phase = GroupPhase::kAdmitted, .waiting_message = "m", .lacks_members = true}},
      {VolcanoGroupYaml(unschedulable +
                        R"(, {type: Scheduled, status: "True", lastTransitionTime: "2031-01-01T00:00:00Z"}]})"),
       {.phase = GroupPhase::kAdmitted, .has_run = true}},
      {VolcanoGroupYaml("spec: {minMember: -1}\nstatus: {phase: Inqueue}"), {.phase = GroupPhase::kAdmitted}},
      {Yaml("scheduling.x-k8s.io/v1alpha1", "PodGroup", "status: {phase: Finished, succeeded: 3}"),
       {.phase = GroupPhase::kSucceeded, .succeeded = 3}},
      {Yaml("scheduling.k8s.io/v1alpha2", "PodGroup",
            R"(status: {conditions: [{type: PodGroupScheduled, status: "False", message: m}]})"),
       {.waiting_message = "m"}},
  };
  for (const auto& c : cases) EXPECT_EQ(ReadLenientlyAs<Group>(c.yaml).status, c.expected) << c.yaml;
}

TEST(PodGroups, ATimeoutOfZeroIsUnset) {
  const auto timeout = [](const char* spec) {
    return ReadAs<Group>(Yaml("scheduling.sigs.k8s.io/v1alpha1", "PodGroup", spec)).timeout;
  };
  EXPECT_EQ(timeout("spec: {scheduleTimeoutSeconds: 0}"), std::nullopt);
  EXPECT_EQ(timeout("spec: {scheduleTimeoutSeconds: 9}"), std::chrono::seconds(9));
}

TEST(PodGroups, KaisSubgroupsFormATree) {
  const auto read = [](const std::string& spec) {
    return ReadAs<Group>(Yaml("scheduling.run.ai/v2alpha2", "PodGroup", spec));
  };
  const Group group = read(R"(spec:
  queue: team
  subGroups:
  - {name: decode, minSubGroup: 1, topologyConstraint: {requiredTopologyLevel: rack}}
  - {name: a, parent: decode, minMember: 4}
  - {name: b, parent: decode, minMember: 2}
  - {name: router, minMember: 1})");
  EXPECT_EQ(TreeSummary(group.subgroups), "decode=1x2@rack(1 of a=0x4 b=0x2) router=1x1");
  EXPECT_EQ(group.min_children, 2);
  EXPECT_EQ(group.min_members, 3);
  EXPECT_TRUE(group.subgroups.at(0).children.at(1).selector.Matches({{"kai.scheduler/subgroup-name", "b"}}));
  EXPECT_TRUE(group.wishes.queue_is_hint);

  const Group elastic = read("spec: {subGroups: [{name: head}, {name: spot, minMember: 0}]}");
  EXPECT_EQ(TreeSummary(elastic.subgroups), "head=1x1 spot=0x1");
  EXPECT_EQ(elastic.min_children, 1);
}

TEST(PodGroups, BothSpellingsOfTheDisruptionModeAreRead) {
  for (const auto& [mode, whole] :
       {std::pair("PodGroup", true), {"Pod", false}, {"{all: {}}", true}, {"{single: {}}", false}}) {
    const std::string spec = fmt::format("spec: {{disruptionMode: {}}}", mode);
    EXPECT_EQ(ReadAs<Group>(Yaml("scheduling.k8s.io/v1beta1", "PodGroup", spec)).evicted_whole, whole) << mode;
  }
}

TEST(Membership, KoordinatorsGroupOfGangsIsOneGang) {
  const auto read = [](const char* groups) {
    return *ReadAs<Pod>(PodYaml(fmt::format("annotations: {{gang.scheduling.koordinator.sh/name: b, "
                                            "gang.scheduling.koordinator.sh/min-available: '3', "
                                            "gang.scheduling.koordinator.sh/groups: '{}'}}",
                                            groups)))
                .membership;
  };
  const Membership member = read(R"(["default/b", "default/a", "elsewhere/c"])");
  EXPECT_EQ(member.group, NamedRef("koordinator.sh/gang", "a+b"));
  EXPECT_EQ(member.role, "b");
  EXPECT_THAT(member.role_minimums, ElementsAre(testing::Pair("a", 1), testing::Pair("b", 3)));
  EXPECT_EQ(read(R"(["default/b"])").group.name, "b");
}

TEST(Membership, KueuesFastAdmissionMakesNoGang) {
  const std::string keys =
      "labels: {kueue.x-k8s.io/pod-group-name: g}, annotations: {kueue.x-k8s.io/pod-group-total-count: '3'";
  EXPECT_EQ(ReadAs<Pod>(PodYaml(keys + "}")).membership->min_members, 3);
  EXPECT_FALSE(ReadAs<Pod>(PodYaml(keys + ", kueue.x-k8s.io/pod-group-fast-admission: 'true'}")).membership);
}

TEST(RoleTopology, IsApartFromTheGangs) {
  const auto read = [](const std::string& metadata) { return *ReadAs<Pod>(PodYaml(metadata)).wishes; };
  EXPECT_EQ(read("annotations: {muster.dev/role-topology-required: rack, muster.dev/role-topology-preferred: leaf, "
                 "muster.dev/topology-required: zone}"),
            (Wishes{.topology = {"zone"}, .role_topology = {"rack", "leaf"}}));
  const std::string kai = "annotations: {kai.scheduler/topology-required-placement: rack}";
  EXPECT_EQ(read(kai), (Wishes{.topology = {"rack"}}));
  EXPECT_EQ(read(kai + ", labels: {ray.io/group: actor}"), (Wishes{.role_topology = {"rack"}}));
}

TEST(PodGroups, ANativeWorkloadMayDefineUnlikeGangs) {
  const auto read = [](const char* entries) {
    return ReadAs<Group>(
        Yaml("scheduling.k8s.io/v1alpha1", "Workload", fmt::format("spec: {{podGroups: [{}]}}", entries)));
  };
  EXPECT_EQ(read("{name: a, policy: {gang: {minCount: 4}}}").min_members, 4);
  const Group two = read("{name: a, policy: {gang: {minCount: 4}}}, {name: b, policy: {basic: {}}}");
  EXPECT_EQ(two.min_members, 0);
  EXPECT_EQ(RoleSummary(two.stages.at(0)), "a=4");
  EXPECT_EQ(RoleSummary(two.stages.at(1)), "b=0");
}

}  // namespace
}  // namespace muster
