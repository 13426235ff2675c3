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
      {"tf", 4, "ps=2 worker=2"},         {"elastic", 3, "master=1 worker=2"}, {"mpi", 3, "launcher=1+ worker=2"},
      {"ordered", 3, "head=1 node=2+"},   {"staged", 0, "[fetch=1][node=2]"},  {"sliced", 0, "[node=2+]"},
      {"ready", 2, "leader=1 worker=1+"}, {"racked", 3, "leader=1 worker=2+"}, {"ray", 3, "headgroup=1 gpu=2"},
      {"etl", 3, "driver=1 executor=2+"}, {"vc", 3, "head=1+ node=2"},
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

TEST(Workloads, PlainControllersMakeNoGang) {
  for (const char* name : {"job", "web", "db"}) EXPECT_FALSE(WorkloadPod(name, 0).membership) << name;
  EXPECT_EQ(WorkloadPod("web", 0).labels.Find("app"), "web");
  EXPECT_THAT(WorkloadPod("db", 1).relations->volume_claims, ElementsAre(ClaimUse{"data-db-1"}));
}

TEST(Workloads, ALateTemplateIsShapedLikeTheRealPod) {
  const struct {
    const char* name;
    size_t role, pod;
  } cases[] = {{"mpi", 0, 2}, {"ready", 1, 1}, {"etl", 1, 1}};
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    const Group group = ReadAs<Group>(Workload(c.name));
    const Pod& late = *group.roles.at(c.role).late_template;
    const Pod real = WorkloadPod(c.name, c.pod);
    EXPECT_EQ(*late.demands, *real.demands);
    EXPECT_EQ(late.ref.ns, real.ref.ns);
    EXPECT_FALSE(late.relations);  // No claim can exist for a pod that does not.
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
  EXPECT_NE(leader.membership->instance, WorkloadPod("sliced", 2).membership->instance);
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
