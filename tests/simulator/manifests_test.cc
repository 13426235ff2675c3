#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "simulator/outcome.h"
#include "simulator/simulated_world.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;
using testing::UnorderedElementsAre;

constexpr const char* kNode =
    "---\n{apiVersion: v1, kind: Node, metadata: {name: n1}, status: {allocatable: {cpu: 8}}}\n";
constexpr const char* kContainers = "containers: [{name: main, resources: {limits: {cpu: 4}}}]";

// `metadata` starts with the name.
std::string PodText(const std::string& metadata, const std::string& spec = {}) {
  return fmt::format("---\n{{apiVersion: v1, kind: Pod, metadata: {{name: {}}}, spec: {{{}, {}}}}}\n", metadata,
                     kContainers, spec);
}

std::string WorkloadText(const std::string& type, const std::string& metadata, const std::string& status = {}) {
  return fmt::format("---\n{{{}, metadata: {{name: {}}}, spec: {{template: {{spec: {{{}}}}}}}, status: {{{}}}}}\n",
                     type, metadata, kContainers, status);
}

std::string OwnedBy(const std::string& type, const std::string& name) {
  return fmt::format(", ownerReferences: [{{{}, name: {}, uid: u, controller: true}}]", type, name);
}

constexpr const char* kJob = "apiVersion: batch/v1, kind: Job";
constexpr const char* kDeployment = "apiVersion: apps/v1, kind: Deployment";
constexpr const char* kReplicaSet = "apiVersion: apps/v1, kind: ReplicaSet";

Outcome OutcomeOf(const std::vector<Document>& documents, const std::string& ns = "default") {
  const Inputs inputs = GatherInputs(documents, ns);
  return SimulateManifests(inputs, AnsweringToAll({}, inputs), kSimulationEpoch);
}

Outcome OutcomeOf(const std::string& text, const std::string& ns = "default") {
  return OutcomeOf(ParseDocuments(text, "f"), ns);
}

template <typename Row>
std::vector<std::string> PodsIn(const std::vector<Row>& rows) {
  std::vector<std::string> pods;
  pods.reserve(rows.size());
  for (const Row& row : rows) pods.push_back(row.pod);
  return pods;
}

TEST(Manifests, EarlierPodsGoFirstAndBoundOnesStay) {
  const Outcome outcome = OutcomeOf(PodText("z") + PodText("a") + PodText("old", "nodeName: n1") + kNode);
  EXPECT_THAT(PodsIn(outcome.placements), ElementsAre("default/z"));
  ASSERT_THAT(PodsIn(outcome.pending), ElementsAre("default/a"));
  EXPECT_THAT(outcome.pending[0].reason, HasSubstr("cpu"));
}

TEST(Manifests, ListsOfEveryFormAreOpened) {
  const std::string item = fmt::format("metadata: {{name: a}}, spec: {{{}}}", kContainers);
  for (const std::string& list :
       {"{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Pod, " + item + "}]}",
        "{apiVersion: v1, kind: PodList, items: [{" + item + "}]}", "[{apiVersion: v1, kind: Pod, " + item + "}]"}) {
    EXPECT_THAT(PodsIn(OutcomeOf(list + '\n' + kNode).placements), ElementsAre("default/a")) << list;
  }
}

TEST(Manifests, TheDefaultNamespaceAppliesOnlyWhereNoneIsGiven) {
  const Outcome outcome = OutcomeOf(WorkloadText(kJob, "j") + PodText("a, namespace: own") + kNode, "given");
  EXPECT_THAT(PodsIn(outcome.placements), ElementsAre(StartsWith("given/j"), "own/a"));
}

TEST(Manifests, AWorkloadIsExpandedOnlyIfItsPodsAreNotAccountedFor) {
  const std::string replica = PodText("web-abc-x, labels: {pod-template-hash: abc}" + OwnedBy(kReplicaSet, "web-abc"));
  const std::string replica_set = WorkloadText(kReplicaSet, "web-abc" + OwnedBy(kDeployment, "web"));
  const struct {
    const char* name;
    std::string text;
    size_t pods;
  } cases[] = {
      {"alone", WorkloadText(kJob, "j"), 1},
      {"beside another's pod", WorkloadText(kJob, "j") + PodText("k-x" + OwnedBy(kJob, "k")), 2},
      {"with its pod", WorkloadText(kJob, "j") + PodText("j-x" + OwnedBy(kJob, "j")), 1},
      {"complete", WorkloadText(kJob, "j", "conditions: [{type: Complete, status: 'True'}]"), 0},
      {"a whole chain", WorkloadText(kDeployment, "web") + replica_set + replica, 1},
      {"a chain without its middle", WorkloadText(kDeployment, "web") + replica, 1},
      {"a chain without pods", WorkloadText(kDeployment, "web") + replica_set, 1},
  };
  for (const auto& c : cases) EXPECT_EQ(OutcomeOf(c.text).pending.size(), c.pods) << c.name;
}

TEST(Manifests, AVictimDrainsAndItsControllerCreatesItAgain) {
  const std::string urgent =
      "---\n{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 9}\n";
  const auto cluster = [&](const std::string& scheduler) {
    const std::string name = "schedulerName: " + scheduler;
    return kNode + PodText("kept", "nodeName: n1, priority: 9, " + name) +
           PodText("victim" + OwnedBy(kJob, "j"), "nodeName: n1, terminationGracePeriodSeconds: 86400, " + name) +
           PodText("p", "priorityClassName: urgent, " + name) + urgent;
  };
  const Outcome outcome = OutcomeOf(cluster("muster"));
  EXPECT_THAT(PodsIn(outcome.evictions), ElementsAre("default/victim"));
  EXPECT_THAT(PodsIn(outcome.placements), ElementsAre("default/p"));
  EXPECT_THAT(PodsIn(outcome.pending), ElementsAre("default/victim"));
  EXPECT_THAT(OutcomeOf(cluster("volcano")).evictions, IsEmpty());
}

TEST(Manifests, UnknownKindsAreNotedOnce) {
  const std::string service = "---\n{apiVersion: v1, kind: Service, metadata: {name: s}}\n";
  EXPECT_THAT(GatherInputs(ParseDocuments(service + service, "f"), "default").notes,
              ElementsAre(StartsWith("f:2:1: skipped v1 Service (and 1 more)")));
}

std::string PairText(const std::string& own, const std::string& of_template, const std::string& spec = {}) {
  return fmt::format(
      "---\n{{{}, metadata: {{name: j, {}}}, spec: {{parallelism: 2, template: {{metadata: {{{}}}, spec: {{{}}}}}, "
      "{}}}}}\n",
      kJob, own, of_template, kContainers, spec);
}

TEST(Manifests, AGangThatIsOnlyHalfDeclaredIsPointedOut) {
  const std::string gang = "labels: {muster.dev/gang: g},";
  const std::string least = "annotations: {muster.dev/min-members: '2'}";
  const auto notes = [](const std::string& text) { return GatherInputs(ParseDocuments(text, "f"), "default").notes; };
  const auto of_replica_set = [](std::string text) {
    text.replace(text.find(kJob), std::string_view(kJob).size(), kReplicaSet);
    return text.replace(text.find("parallelism"), std::string_view("parallelism").size(), "replicas");
  };
  EXPECT_THAT(notes(of_replica_set(PairText(gang + least, ""))), ElementsAre(HasSubstr("put it on the pod template")));
  EXPECT_THAT(notes(of_replica_set(PairText("", gang))), ElementsAre(HasSubstr("has no muster.dev/min-members")));
  EXPECT_THAT(notes(PairText(gang, "")), IsEmpty());
  EXPECT_THAT(notes(PairText("", gang)), IsEmpty());
  EXPECT_THAT(notes(PairText(gang, gang + least)), IsEmpty());
  EXPECT_THAT(OutcomeOf(PairText("", least) + kNode).pending.at(1).reason, HasSubstr("add the label muster.dev/gang"));
}

TEST(Manifests, AWorkloadThatMakesOthersGetsItsPodsOnce) {
  const std::string type = "apiVersion: ray.io/v1, kind: RayJob";
  const std::string cluster = fmt::format("{{headGroupSpec: {{template: {{spec: {{{}}}}}}}}}", kContainers);
  const std::string job =
      fmt::format("---\n{{{}, metadata: {{name: j}}, spec: {{rayClusterSpec: {}}}}}\n", type, cluster);
  const std::string made =
      fmt::format("---\n{{apiVersion: ray.io/v1, kind: RayCluster, metadata: {{name: j-x7{}}}, spec: {}}}\n",
                  OwnedBy(type, "j"), cluster);
  const auto only_pod = [](const std::string& text) {
    const Outcome outcome = OutcomeOf(text + kNode, "ml");
    EXPECT_EQ(outcome.placements.size() + outcome.pending.size(), 1);
    return outcome.placements.at(0).pod;
  };
  EXPECT_EQ(only_pod(job), "ml/j-head");
  EXPECT_EQ(only_pod(job + made), "ml/j-x7-head");
}

TEST(Manifests, ASuspendedJobHasPodsOnlyIfItIsToBeResumed) {
  const std::vector<Document> documents = ParseDocuments(PairText("", "", "suspend: true") + kNode, "f");
  EXPECT_THAT(OutcomeOf(documents).placements, IsEmpty());
  const Inputs inputs = GatherInputs(documents, "default", SuspendedWork::kResumes);
  EXPECT_EQ(SimulateManifests(inputs, AnsweringToAll({}, inputs), kSimulationEpoch).placements.size(), 2);
}

TEST(Manifests, VolumeClaimsAreCreatedAndGetTheDefaultClass) {
  const std::string storage = std::string(kNode) + R"(---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: x, volumeBindingMode: WaitForFirstConsumer,
 metadata: {name: s, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}}
)";
  const auto with_claim = [](const std::string& spec) {
    return PodText("p", "volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]") +
           fmt::format("---\n{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: c}}, spec: {{{}}}}}\n",
                       spec);
  };
  const std::string set = fmt::format(
      "{{apiVersion: apps/v1, kind: StatefulSet, metadata: {{name: s}}, spec: {{template: {{spec: {{{}}}}}, "
      "volumeClaimTemplates: [{{metadata: {{name: d}}, spec: {{}}}}]}}}}\n",
      kContainers);
  for (const std::string& text :
       {with_claim(""), PodText("p", "volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {}}}}]"), set}) {
    EXPECT_EQ(OutcomeOf(text + storage).placements.size(), 1) << text;
  }
  EXPECT_THAT(OutcomeOf(with_claim("storageClassName: ''") + storage).placements, IsEmpty());
}

TEST(Manifests, AMalformedPodInADumpAffectsOnlyItself) {
  const std::string bad = ", resourceVersion: '1', annotations: {muster.dev/max-runtime: soon}";
  const std::string text =
      PodText("old" + bad, "nodeName: n1") + PodText("bad" + bad) + PodText("a") + PodText("b") + kNode;
  EXPECT_THAT(GatherInputs(ParseDocuments(text, "f"), "default").notes,
              testing::Contains(HasSubstr("default/bad is malformed")));
  const Outcome outcome = OutcomeOf(text);
  EXPECT_THAT(PodsIn(outcome.placements), ElementsAre("default/a"));
  EXPECT_THAT(outcome.pending.at(0).reason, HasSubstr("max-runtime"));
}

TEST(Manifests, HamiFiltersCountForWholeGpus) {
  const auto outcome = [](const std::string& annotation) {
    return OutcomeOf(R"(
{apiVersion: v1, kind: Node, metadata: {name: n1, labels: {nvidia.com/gpu.product: Tesla-T4, nvidia.com/gpu.count: '1'}},
 status: {allocatable: {nvidia.com/gpu: 1}}}
---
{apiVersion: v1, kind: Pod, spec: {containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]},
 metadata: {name: p, annotations: {)" +
                     annotation + "}}}");
  };
  EXPECT_THAT(outcome("nvidia.com/use-gputype: 'A100,T4'").pending, IsEmpty());
  EXPECT_THAT(outcome("nvidia.com/use-gputype: A100").placements, IsEmpty());
  EXPECT_THAT(outcome("nvidia.com/nouse-gputype: T4").pending.at(0).reason, HasSubstr("not supported"));
}

TEST(Manifests, BadInputGivesThePlaceAndTheCause) {
  const std::pair<std::string, const char*> cases[] = {
      {PodText("a") + PodText("a"), "f:4:46: metadata.name: Pod default/a is already defined at f:2:1"},
      {"{apiVersion: v1, kind: node}", "did you mean Node in v1?"},
      {"{apiVersion: v1, kind: Deployment}", "did you mean Deployment in apps/v1?"},
      {"{apiVersion: v1, kind: 'Pod '}", "expected the name of a kind"},
      {"just text", "f:1:1: expected a Kubernetes object"},
      {"apiVersion: v1\nmetadata: {name: a}", "kind"},
      {"apiVersion: v1\nkind: Node\nmetadata: {name: a}\nstatus:\n  allocatable:\n    cpu: lots",
       "f:6:10: status.allocatable.cpu"},
      {PodText("a", "initContainers: [{resources: {limits: {nvidia.com/gpu: 0.5}}}]"), "must be a whole number"},
      {WorkloadText(kJob, "j") + PodText("j-0"), "would create pod j-0"},
      {"{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, spec: {minAvailable: half}}",
       "spec.minAvailable"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT([&] { OutcomeOf(c.first); }, testing::ThrowsMessage<InputError>(HasSubstr(c.second))) << c.first;
  }
}

Outcome OutcomeOfExample(const std::string& file) { return OutcomeOf(ReadDocuments({"examples/cluster.yaml", file})); }

TEST(Examples, Jobs) {
  const Outcome outcome = OutcomeOfExample("examples/jobs.yaml");
  EXPECT_THAT(PodsIn(outcome.pending), ElementsAre("default/sweep-0", "default/sweep-1"));
  ASSERT_EQ(outcome.placements.size(), 5);
  EXPECT_EQ(outcome.placements.back().node, "cpu-1");
}

TEST(Examples, Queues) {
  const Outcome outcome = OutcomeOfExample("examples/queues.yaml");
  EXPECT_EQ(outcome.placements.size(), 5);
  EXPECT_THAT(PodsIn(outcome.pending), ElementsAre(StartsWith("default/detect")));
}

// Each placed pod as `node` or `node#gpu`.
std::vector<std::string> PlacesOfGpuExample(const std::string& name) {
  const Outcome outcome = OutcomeOf(ReadDocuments({"examples/gpus/cluster.yaml", "examples/gpus/" + name + ".yaml"}));
  EXPECT_THAT(PodsIn(outcome.pending), IsEmpty());
  std::vector<std::string> places;
  for (const Outcome::Placement& placement : outcome.placements) {
    std::string& place = places.emplace_back(placement.node);
    for (const int gpu : placement.gpus) place += fmt::format("#{}", gpu);
  }
  return places;
}

TEST(Examples, Gpus) {
  const auto in_rack_b = testing::Each(StartsWith("k80-b"));
  EXPECT_THAT(PlacesOfGpuExample("k80-tfjob"), testing::AllOf(testing::SizeIs(6), in_rack_b));
  EXPECT_THAT(PlacesOfGpuExample("rack-mpijob"), testing::AllOf(testing::SizeIs(3), in_rack_b));
  EXPECT_THAT(PlacesOfGpuExample("large-model"), ElementsAre("mixed#1"));
  EXPECT_THAT(PlacesOfGpuExample("shared-inference"),
              testing::AllOf(testing::SizeIs(5), testing::Each(StartsWith("mixed#"))));
}

TEST(Examples, Holds) {
  const Outcome outcome = OutcomeOfExample("examples/holds.yaml");
  EXPECT_THAT(PodsIn(outcome.placements), UnorderedElementsAre("default/llm-0", "default/llm-0-1", "default/demo-0"));
  EXPECT_THAT(PodsIn(outcome.pending), ElementsAre("default/batch-0"));
}

// With no nodes, and on the example cluster.
void ExpectEveryWaitingPodHasAReason(const std::filesystem::path& folder) {
  size_t waiting = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.path().extension() != ".yaml") continue;
    for (const Outcome& outcome : {OutcomeOf(ReadDocuments({entry.path()})), OutcomeOfExample(entry.path())}) {
      for (const Outcome::Pending& pending : outcome.pending)
        EXPECT_NE(pending.reason, "") << entry.path() << pending.pod;
      waiting += outcome.pending.size();
    }
  }
  EXPECT_GT(waiting, 0);
}

TEST(Examples, InTheStyleOfOtherProjectsLoadAndEveryWaitingPodHasAReason) {
  ExpectEveryWaitingPodHasAReason("tests/objects/examples");
}

TEST(Examples, OfOtherProjectsLoadAndEveryWaitingPodHasAReason) {
  const std::filesystem::path folder = "../shared/peers/examples";
  if (!exists(folder)) GTEST_SKIP() << "no " << folder;
  ExpectEveryWaitingPodHasAReason(folder);
}

}  // namespace
}  // namespace muster
