#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/objects/reading.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::Pair;

TEST(Kinds, AreFoundByEitherNameAndAgreeWithTheirReaders) {
  JsonParser parser;
  const Json bare = parser.Parse(R"({"metadata":{"name":"x"}})");
  for (const Kind& kind : AllKinds()) {
    SCOPED_TRACE(kind.QualifiedName());
    EXPECT_EQ(FindKind(kind.QualifiedName()), &kind);
    EXPECT_EQ(
        FindKind(fmt::format("{}{}{}", kind.group, kind.group.empty() ? "" : "/", kind.versions.at(0)), kind.name),
        &kind);
    if (kind.read == nullptr) continue;
    EXPECT_EQ(RefOf(ReadLeniently(kind, bare)),
              (ObjectRef{kind.QualifiedName(), kind.namespaced ? "default" : "", "x"}));
  }
  EXPECT_EQ(FindKind("v1", "Service"), nullptr);
}

TEST(Kinds, ANodeFallsBackOnItsCapacityAndHidesTheHeldTaint) {
  const Node node = ReadAs<Node>(Yaml("v1", "Node", R"(status: {capacity: {cpu: 4}}
spec: {taints: [{key: muster.dev/held, effect: NoSchedule}, {key: k, effect: NoExecute}]})"));
  EXPECT_EQ(node.allocatable, (Resources{{kCpu, 4000}}));
  EXPECT_THAT(node.taints, ElementsAre(Taint{"k", "", Taint::Effect::kNoExecute}));
  EXPECT_TRUE(node.has_held_taint);
}

TEST(Kinds, ANamespaceIsLabelledWithItsName) {
  const auto ns = ReadAs<Namespace>(Yaml("v1", "Namespace", "", "annotations: {scheduling.volcano.sh/queue-name: q}"));
  EXPECT_EQ(ns.labels.Find("kubernetes.io/metadata.name"), "x");
  EXPECT_EQ(ns.default_queue, "q");
}

TEST(Kinds, AStaleBudgetAllowsNothing) {
  const auto allowed = [](const char* metadata) {
    const std::string status = "status: {observedGeneration: 1, disruptionsAllowed: 2}";
    return ReadAs<DisruptionBudget>(Yaml("policy/v1", "PodDisruptionBudget", status, metadata)).disruptions_allowed;
  };
  EXPECT_EQ(allowed("generation: 1"), 2);
  EXPECT_EQ(allowed("generation: 2"), 0);
}

TEST(Kinds, InTreeStorageIsNamedForItsCsiDriver) {
  const auto volume = ReadAs<Volume>(
      Yaml("v1", "PersistentVolume",
           "spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOncePod], awsElasticBlockStore: {volumeID: v1}}"));
  EXPECT_EQ(volume.csi_driver, "ebs.csi.aws.com");
  EXPECT_EQ(volume.handle, "v1");
  EXPECT_EQ(volume.size, 1 << 30);
  EXPECT_EQ(volume.access, AccessModes{.read_write_once_pod = true});
  const auto storage =
      ReadAs<StorageClass>(Yaml("storage.k8s.io/v1", "StorageClass", R"(provisioner: kubernetes.io/aws-ebs
volumeBindingMode: WaitForFirstConsumer
allowedTopologies: [{matchLabelExpressions: [{key: zone, values: [a]}]}])"));
  EXPECT_EQ(storage.provisioner, volume.csi_driver);
  EXPECT_TRUE(storage.waits_for_consumer);
  EXPECT_TRUE(storage.allowed_topologies->Matches("n", {{"zone", "a"}}));
  EXPECT_FALSE(storage.allowed_topologies->Matches("n", {{"zone", "b"}}));
  const auto limits = ReadAs<AttachLimits>(
      Yaml("storage.k8s.io/v1", "CSINode", "spec: {drivers: [{name: a}, {name: b, allocatable: {count: 3}}]}"));
  EXPECT_THAT(limits.by_driver, ElementsAre(Pair("b", 3)));
}

TEST(Kinds, AVolcanoQueueKeepsItsMeaning) {
  const auto queue = ReadAs<Queue>(Yaml("scheduling.volcano.sh/v1beta1", "Queue", R"(spec:
  parent: root
  capability: {cpu: 0, nvidia.com/gpu: 0}
  deserved: {cpu: 8}
  guarantee: {resource: {cpu: 2, memory: 5}}
status: {state: Closing})"));
  EXPECT_EQ(queue.parent, "");
  EXPECT_EQ(queue.limit, (Resources{{kGpu, 0}}));
  EXPECT_EQ(queue.guarantee, (Resources{{kCpu, 8000}, {kMemory, 5}}));
  EXPECT_EQ(queue.reserved, (Resources{{kCpu, 2000}, {kMemory, 5}}));
  EXPECT_TRUE(queue.closed);
  EXPECT_FALSE(ReadAs<Queue>(Yaml("scheduling.volcano.sh/v1beta1", "Queue", "")).closed);
}

TEST(Kinds, AnElasticQuotaCoversItsNamespace) {
  const auto quota =
      ReadAs<Queue>(Yaml("scheduling.x-k8s.io/v1alpha1", "ElasticQuota", "spec: {min: {cpu: 1}, max: {cpu: 2}}"));
  EXPECT_TRUE(quota.covers_namespace);
  EXPECT_EQ(quota.guarantee.Get(kCpu), 1000);
  EXPECT_EQ(quota.limit.Get(kCpu), 2000);
}

TEST(Kinds, AReservationsTtlRunsFromItsStart) {
  const auto reservation = ReadAs<Reservation>(Yaml("muster.dev/v1", "Reservation", R"(spec:
  shapes: [{count: 2, requests: {nvidia.com/gpu: 8}}]
  owners: {matchLabels: {team: a}}
  start: "2030-01-01T00:00:00Z"
  ttl: 2h
status: {phase: Booked, nodes: [n1, n2]})"));
  EXPECT_EQ(FormatTime(reservation.expiry), "2030-01-01T02:00:00Z");
  EXPECT_EQ(reservation.shapes.at(0).count, 2);
  EXPECT_EQ(reservation.shapes.at(0).demands->requests, (Resources{{kGpu, 8}, {kPods, 1}}));
  EXPECT_EQ(reservation.status, (ReservationStatus{.phase = ReservationStatus::Phase::kBooked, .nodes = {"n1", "n2"}}));
}

TEST(Kinds, AGpuNeedsOnlyItsUuid) {
  const auto node = ReadAs<GpuNode>(Yaml("muster.dev/v1", "GpuNode", R"(status:
  gpus:
  - {uuid: a}
  - {uuid: b, memory: 1Gi, health: Suspect, users: [], idleSince: "1970-01-01T00:01:00Z", links: [{peer: a, nvlinks: 2, pcie: PHB}]})"));
  EXPECT_THAT(node.gpus, ElementsAre(Gpu{"a"}, Gpu{.uuid = "b",
                                                   .memory = 1 << 30,
                                                   .links = {{"a", 2, GpuLink::Pcie::kPhb}},
                                                   .health = GpuHealth::kSuspect,
                                                   .users = std::vector<std::string>{},
                                                   .idle_since = 60}));
}

}  // namespace
}  // namespace muster
