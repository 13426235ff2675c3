#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "tests/objects/reading.h"

namespace muster {
namespace {

using testing::ElementsAre;

std::string Workload(std::string_view name) {
  static const auto documents = ParseDocuments(ReadTextFile("tests/objects/workloads.yaml"), "workloads.yaml");
  for (const Document& document : documents) {
    if (document.root()["metadata"]["name"].String() == name) return document.root().Dump();
  }
  throw std::invalid_argument("no such workload");
}

Pod WorkloadPod(std::string_view name, size_t index) { return ReadAs<Pod>(ExpandYaml(Workload(name)).at(index).json); }

TEST(Workloads, GiveMinimumsAndLateRoles) {
  const struct {
    const char* name;
    int min_members;
    const char* roles;
  } cases[] = {
      {"tf", 4, "ps=2 worker=2"},         {"elastic", 3, "master=1 worker=2"},
      {"mpi", 3, "launcher=1+ worker=2"}, {"ordered", 3, "head=1 node=2+"},
      {"staged", 0, "[fetch=1][node=2]"}, {"sliced", 4, "node/0/first=1 node/0=1+ node/1/first=1 node/1=1+"},
      {"ready", 2, "leader=1 worker=1+"}, {"racked", 3, "leader=1 worker=2+"},
      {"ray", 3, "headgroup=1 gpu=2"},    {"etl", 3, "driver=1 executor=2+"},
      {"vc", 3, "head=1+ node=2"},        {"boost", 3, "master=1 worker=2"},
      {"paddle", 2, "worker=2"},          {"jax", 2, "worker=2"},
      {"mpi1", 3, "launcher=1 worker=2"}, {"halves", 4, "leader=1 worker/0=1+ worker/1=2+"},
      {"tpu", 3, "headgroup=1 slice=2"},  {"parts", 4, "node=4"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    const Group group = ReadAs<Group>(Workload(c.name));
    std::string roles = RoleSummary(group.roles);
    for (const std::vector<Role>& stage : group.stages) roles += '[' + RoleSummary(stage) + ']';
    EXPECT_EQ(group.min_members, c.min_members);
    EXPECT_EQ(roles, c.roles);
    for (const ExpandedPod& expanded : ExpandYaml(Workload(c.name))) {
      const Pod pod = ReadAs<Pod>(expanded.json);
      ASSERT_TRUE(pod.membership);
      EXPECT_EQ(pod.membership->group, group.ref);
      EXPECT_THAT(roles, testing::HasSubstr(pod.membership->role + '='));
      EXPECT_NE(pod.controller_uid, "");
    }
  }
}

TEST(Workloads, ExpandAsTheirControllersWould) {
  const struct {
    const char* name;
    const char* pods;
  } cases[] = {
      {"tf", "tf-ps-0 tf-ps-1 tf-worker-0 tf-worker-1 tf-worker-2"},
      {"mpi", "mpi-worker-0 mpi-worker-1 mpi-launcher(ready mpi-worker-0 mpi-worker-1)"},
      {"ordered", "ordered-head-0-0 ordered-node-0-0(ready ordered-head-0-0) ordered-node-1-0(ready ordered-head-0-0)"},
      {"staged", "staged-fetch-0-0 staged-node-0-0(done staged-fetch-0-0) staged-node-0-1(done staged-fetch-0-0)"},
      {"sliced",
       "sliced-node-0-0 sliced-node-0-1(bound sliced-node-0-0) sliced-node-1-0 sliced-node-1-1(bound sliced-node-1-0)"},
      {"ready", "ready-0 ready-0-1(ready ready-0) ready-1 ready-1-1(ready ready-1)"},
      {"racked", "racked-0 racked-0-1(bound racked-0) racked-0-2(bound racked-0)"},
      {"ray", "ray-head ray-gpu-worker-0 ray-gpu-worker-1 ray-gpu-worker-2 ray-gpu-worker-3"},
      {"etl", "etl-driver etl-exec-1(ready etl-driver) etl-exec-2(ready etl-driver)"},
      {"vc", "vc-head-0(ready vc-node-0 vc-node-1) vc-node-0 vc-node-1"},
      {"job", "job-0 job-1"},
      {"web", "web-0 web-1"},
      {"db", "db-0 db-1(ready db-0)"},
  };
  const char* const states[] = {"bound", "ready", "done"};
  for (const auto& c : cases) {
    std::vector<std::string> pods;
    for (const ExpandedPod& pod : ExpandYaml(Workload(c.name))) {
      pods.push_back(ReadAs<Pod>(pod.json).ref.name);
      if (!pod.after.empty())
        pods.back() += fmt::format("({} {})", states[static_cast<int>(pod.awaits)], fmt::join(pod.after, " "));
    }
    EXPECT_EQ(fmt::to_string(fmt::join(pods, " ")), c.pods);
  }
}

TEST(Workloads, GiveSubgroupsThatSortTheirPods) {
  const struct {
    const char* name;
    const char* tree;
    const char* subgroup_of_each_pod;
  } cases[] = {{"sliced", "node=2x2@rack!", "0 0 1 1"},
               {"halves", "subgroup=2x2@rack!", "0 0 1 1"},
               {"tpu", "slice=0x2", "- slice-0 slice-0 slice-1 slice-1"},
               {"parts", "node=2x2", "0 0 1 1 2 2"}};
  for (const auto& c : cases) {
    const Group group = ReadAs<Group>(Workload(c.name));
    EXPECT_EQ(TreeSummary(group.subgroups), c.tree);
    const SubgroupPolicy& policy = group.subgroups.at(0);
    std::vector<std::string> keys;
    for (const ExpandedPod& expanded : ExpandYaml(Workload(c.name))) {
      const Labels labels = ReadAs<Pod>(expanded.json).labels;
      keys.emplace_back(policy.selector.Matches(labels) ? labels.Find(policy.match_label_keys.at(0)).value_or("?")
                                                        : "-");
    }
    EXPECT_EQ(fmt::to_string(fmt::join(keys, " ")), c.subgroup_of_each_pod) << c.name;
  }
}

TEST(Workloads, MarkEssentialPodsAndIndexes) {
  const std::pair<const char*, const char*> cases[] = {
      {"tf", "0 1 0* 1 2"}, {"boost", "0* 0 1"},  {"paddle", "0* 1 2"}, {"jax", "0* 1"},  {"mpi", "0 1 *"},
      {"mpi1", "0 1 *"},    {"tpu", "* 0 0 1 1"}, {"etl", "* 1 2"},     {"vc", "0* 0 1"}, {"racked", "0* 1 2"}};
  for (const auto& [name, expected] : cases) {
    std::vector<std::string> marks;
    for (const ExpandedPod& expanded : ExpandYaml(Workload(name))) {
      const Membership member = *ReadAs<Pod>(expanded.json).membership;
      marks.push_back((member.index ? fmt::to_string(*member.index) : "") + (member.essential ? "*" : ""));
    }
    EXPECT_EQ(fmt::to_string(fmt::join(marks, " ")), expected) << name;
  }
}

TEST(Workloads, SparkNeedsOneExecutorUnlessItAsksForNone) {
  const std::pair<const char*, int> cases[] = {{"", 2},
                                               {"initialExecutors: 3", 2},
                                               {"minExecutors: 0, initialExecutors: 3", 2},
                                               {"minExecutors: 0", 1},
                                               {"minExecutors: 3", 4}};
  for (const auto& [fields, min_members] : cases) {
    const std::string spec = fmt::format("spec: {{dynamicAllocation: {{enabled: true, {}}}}}", fields);
    EXPECT_EQ(ReadAs<Group>(Yaml("sparkoperator.k8s.io/v1beta2", "SparkApplication", spec)).min_members, min_members)
        << fields;
  }
}

std::vector<std::string> Derived(std::string_view name) {
  const Blueprints blueprints = {{"trainer.kubeflow.org/ClusterTrainingRuntime//launched", Workload("launched")}};
  return WithManifest(Workload(name),
                      [&](const Kind& kind, const Json& root) { return kind.derive(root, blueprints); });
}

TEST(Workloads, ARayJobOrServiceMakesACluster) {
  const Group cluster = ReadAs<Group>(Derived("rayjob").at(0));
  EXPECT_EQ(cluster.wishes.queue, "q");
  EXPECT_EQ(cluster.links.parent.Key(), "ray.io/RayJob/default/rayjob");
  EXPECT_EQ(ExpandYaml(Derived("rayservice").at(0)).size(), 1);
}

TEST(Workloads, ATrainJobFillsInItsRuntime) {
  const std::string job_set = Derived("train").at(0);
  EXPECT_EQ(RoleSummary(ReadAs<Group>(job_set).roles), "node=2 launcher=1+");
  const std::vector<ExpandedPod> pods = ExpandYaml(job_set);
  EXPECT_EQ(ReadAs<Pod>(pods.at(0).json).demands->requests.Get(kGpu), 8);
  const Pod launcher = ReadAs<Pod>(pods.at(2).json);
  EXPECT_EQ(launcher.demands->requests, (Resources{{kCpu, 1000}, {kGpu, 8}, {kPods, 1}}));
  EXPECT_THAT(pods.at(2).json, testing::HasSubstr(R"("nodeSelector":{"pool":"a"})"));
}

TEST(Workloads, EachSliceOfADisaggregatedSetIsAGang) {
  const Group group = ReadAs<Group>(Workload("serve"));
  EXPECT_EQ(TreeSummary(group.subgroups), "prefill=2x2 decode=1x1");
  EXPECT_EQ(group.min_members, 5);
  EXPECT_EQ(group.wishes.topology.required_level, "rack");
  const std::vector<std::string> sets = Derived("serve");
  ASSERT_EQ(sets.size(), 4);
  const Pod pod = ReadAs<Pod>(ExpandYaml(sets[3]).at(0).json);
  EXPECT_EQ(*pod.membership, (Membership{.group = group.ref, .instance = "1", .role = "decode", .index = 0}));
  EXPECT_EQ(pod.relations->anti_affinity.size(), 2);
}

TEST(KaiQueues, AreReadInMustersUnits) {
  const Queue queue = ReadAs<Queue>(Workload("team"));
  EXPECT_EQ(queue.parent, "department");
  EXPECT_EQ(queue.priority, 10);
  EXPECT_EQ(queue.weight, 3);
  EXPECT_EQ(queue.guarantee, (Resources{{kGpu, 2}, {kMemory, 1'000'000'000}}));
  EXPECT_EQ(queue.limit, (Resources{{kGpu, 8}, {kCpu, 4000}}));
}

TEST(Workloads, PlainControllersMakeNoGang) {
  for (const char* name : {"job", "web", "db"}) EXPECT_FALSE(WorkloadPod(name, 0).membership) << name;
  EXPECT_EQ(WorkloadPod("web", 0).labels.Find("app"), "web");
  EXPECT_THAT(WorkloadPod("db", 1).relations->volume_claims, ElementsAre(ClaimUse{"data-db-1"}));
}

TEST(Workloads, ALateTemplateIsShapedLikeTheRealPod) {
  const struct {
    const char* name;
    size_t role, pod;
  } cases[] = {{"mpi", 0, 2}, {"ready", 1, 1}, {"etl", 1, 1}, {"sliced", 3, 3}, {"halves", 1, 1}, {"halves", 2, 3}};
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    const Group group = ReadAs<Group>(Workload(c.name));
    const Pod& late = *group.roles.at(c.role).late_template;
    const Pod real = WorkloadPod(c.name, c.pod);
    EXPECT_EQ(*late.demands, *real.demands);
    EXPECT_EQ(late.ref.ns, real.ref.ns);
    EXPECT_FALSE(late.relations);  // No claim can exist for a pod that does not.
    EXPECT_EQ(real.membership->role, group.roles.at(c.role).name);
    for (const auto& [key, value] : late.labels.Items()) EXPECT_EQ(real.labels.Find(key), value);
  }
}

TEST(Workloads, SparkAddsItsMemoryOverhead) {
  EXPECT_EQ(WorkloadPod("etl", 0).demands->requests.Get(kMemory), int64_t{512 + 384} << 20);
  EXPECT_EQ(WorkloadPod("etl", 1).demands->requests,
            (Resources{{kCpu, 4000}, {kMemory, int64_t{14} << 30}, {kGpu, 1}, {kPods, 1}}));
}

TEST(Workloads, ExclusiveTopologyKeepsAReplicaTogetherAndOthersOut) {
  EXPECT_EQ(ReadAs<Group>(Workload("racked")).wishes.topology.required_level, "rack");
  const Pod leader = WorkloadPod("sliced", 0);
  const Labels follower = WorkloadPod("sliced", 1).labels;
  const Labels stranger = WorkloadPod("sliced", 2).labels;
  EXPECT_TRUE(leader.relations->affinity.at(0).selector->Matches(follower));
  EXPECT_FALSE(leader.relations->anti_affinity.at(0).selector->Matches(follower));
  EXPECT_TRUE(leader.relations->anti_affinity.at(0).selector->Matches(stranger));
  EXPECT_EQ(leader.membership->instance, WorkloadPod("sliced", 2).membership->instance);
}

std::string MpiYaml(std::string_view run_policy, std::string_view launcher_class) {
  return Yaml("kubeflow.org/v2beta1", "MPIJob",
              fmt::format(R"(spec:
  runPolicy: {}
  mpiReplicaSpecs:
    Worker: {{replicas: 4, template: {{spec: {{priorityClassName: low, containers: [{{}}]}}}}}}
    Launcher: {{template: {{spec: {{priorityClassName: "{}", containers: [{{}}]}}}}}})",
                          run_policy, launcher_class),
              "annotations: {scheduling.volcano.sh/queue-name: annotated}");
}

TEST(Workloads, SchedulingPolicyWinsOverItsFallbacks) {
  const Group stated =
      ReadAs<Group>(MpiYaml("{schedulingPolicy: {minAvailable: 3, queue: q, priorityClass: top, minResources: {cpu: "
                            "1}, scheduleTimeoutSeconds: 5}}",
                            "high"));
  EXPECT_EQ(RoleSummary(stated.roles), "launcher=1 worker=2");
  EXPECT_EQ(stated.wishes.queue, "q");
  EXPECT_EQ(stated.priority_class, "top");
  EXPECT_EQ(stated.min_resources, (Resources{{kCpu, 1000}}));
  EXPECT_EQ(stated.timeout, std::chrono::seconds(5));

  const Group unstated = ReadAs<Group>(MpiYaml("{}", "high"));
  EXPECT_EQ(unstated.min_members, 5);
  EXPECT_EQ(unstated.wishes.queue, "annotated");
  EXPECT_EQ(unstated.priority_class, "high");
  EXPECT_EQ(ReadAs<Group>(MpiYaml("{}", "")).priority_class, "low");
}

TEST(Workloads, ASuspendedOneHasNoPods) {
  EXPECT_TRUE(ExpandYaml(MpiYaml("{suspend: true}", "")).empty());
  EXPECT_TRUE(ExpandYaml(Yaml("batch/v1", "Job", "spec: {suspend: true, template: $T}")).empty());
}

// Adds to `pods` those that the folder's workloads expand to.
void ExpectExamplesLoad(const std::filesystem::path& folder, int& pods) {
  for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
    if (file.path().extension() != ".yaml") continue;
    SCOPED_TRACE(file.path());
    for (const Document& document : ParseDocuments(ReadTextFile(file.path()), file.path())) {
      const Json root = document.root();
      if (root["kind"].String() == "Service") continue;
      const Kind* kind = FindKind(root["apiVersion"].String(), root["kind"].String());
      ASSERT_NE(kind, nullptr);
      if (kind->read != nullptr) {
        EXPECT_EQ(RefOf(kind->read(root)).kind, kind->QualifiedName());
      }
      if (kind->expand == nullptr) continue;
      for (const ExpandedPod& pod : kind->expand(root)) {
        EXPECT_EQ(ReadAs<Pod>(pod.json).problem, "");
        ++pods;
      }
    }
  }
}

TEST(Workloads, WholeManifestsLoad) {
  int pods = 0;
  ExpectExamplesLoad("tests/objects/examples", pods);
  EXPECT_EQ(pods, 15);
}

TEST(Workloads, ThePeersOwnExamplesLoad) {
  const std::filesystem::path folder = "../shared/peers/examples";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "no examples";
  int pods = 0;
  ExpectExamplesLoad(folder, pods);
  EXPECT_GT(pods, 0);
}

}  // namespace
}  // namespace muster
