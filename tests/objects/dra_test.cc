#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "objects/writes/claims.h"
#include "tests/objects/reading.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string DraYaml(std::string_view kind, std::string body) {
  return Yaml("resource.k8s.io/v1", kind, std::move(body));
}

TEST(DraObjects, ASliceKeepsExactAmountsAndOnlyTaintsThatRepel) {
  const auto slice = ReadAs<ResourceSlice>(DraYaml("ResourceSlice", R"(spec: {
    driver: d, pool: {name: p, generation: 3, resourceSliceCount: 2}, perDeviceNodeSelection: true,
    devices: [{name: a, nodeName: n1, attributes: {model: {string: T4}, other/numa: {int: 1}, ids: {ints: [1, 2]},
               abi: {versions: [1.0.0]}, novel: {floats: [1.5]}},
               capacity: {share: {value: 1500m}, disk: {value: 20Pi}},
               taints: [{key: a, effect: None}, {key: b, effect: NoExecute}]}]})"));
  const Device& device = slice.devices.at(0);
  EXPECT_EQ(device.reach->node_name, "n1");
  EXPECT_TRUE(device.attributes ==
              (std::vector<DeviceAttribute>{{"d/model", std::string("T4")},
                                            {"other/numa", int64_t{1}},
                                            {.name = "d/ids", .list = {int64_t{1}, int64_t{2}}},
                                            {.name = "d/abi", .list = {DeviceAttribute::Version{"1.0.0"}}}}));
  EXPECT_EQ(FormatNanos(device.capacity.at(0).total), "1500000000n");
  EXPECT_EQ(FormatNanos(device.capacity.at(1).total), "22517998136852480");
  EXPECT_THAT(device.taints, ElementsAre(testing::Field(&Taint::key, "b")));
}

TEST(DraObjects, AClaimThatIsNotUnderstoodStillHoldsItsDevices) {
  const auto claim = ReadLenientlyAs<ResourceClaim>(DraYaml("ResourceClaim", R"(
spec: {devices: {requests: [{name: r, exactly: {deviceClassName: c, allocationMode: Most}}]}}
status: {allocation: {devices: {results: [{request: r, driver: d, pool: p, device: a}]}}})"));
  EXPECT_THAT(claim.problem, HasSubstr("expected ExactCount or All"));
  EXPECT_EQ(claim.allocation->devices.at(0).id.Key(), "d/p/a");
}

TEST(DraObjects, DerivedAttributesAreNotIgnored) {
  const auto claim = ReadLenientlyAs<ResourceClaim>(DraYaml("ResourceClaim", R"(
spec: {devices: {requests: [{name: r, exactly: {deviceClassName: c, derivedAttributes: [{name: d/numa}]}}]}})"));
  EXPECT_THAT(claim.problem, HasSubstr("does not support derived attributes"));
}

TEST(DraObjects, ATaintRuleWithoutASelectorTaintsNothing) {
  const std::string taint = "taint: {key: k, effect: NoSchedule}";
  EXPECT_FALSE(ReadAs<DeviceTaintRule>(DraYaml("DeviceTaintRule", "spec: {" + taint + "}")).taint);
  EXPECT_TRUE(ReadAs<DeviceTaintRule>(DraYaml("DeviceTaintRule", "spec: {deviceSelector: {}, " + taint + "}")).taint);
}

TEST(ClaimWrites, AReleaseClearsDevicesOnlyAfterTheLastPodOfAClaimThatASchedulerAllocated) {
  const struct {
    const char *finalizers, *users, *status;
  } cases[] = {
      {"resource.kubernetes.io/delete-protection", "{uid: a}",
       R"({"reservedFor":[],"allocation":null,"devices":null})"},
      {"resource.kubernetes.io/delete-protection", "{uid: a}, {uid: b}", R"({"reservedFor":[{"uid":"b"}]})"},
      {"", "{uid: a}", R"({"reservedFor":[]})"},
  };
  for (const auto& c : cases) {
    const std::string claim =
        Yaml("resource.k8s.io/v1", "ResourceClaim", fmt::format("status: {{reservedFor: [{}]}}", c.users),
             fmt::format("finalizers: [{}]", c.finalizers));
    const auto release = [](const Kind& /*kind*/, const Json& root) { return ReleaseClaim(root, "a"); };
    EXPECT_THAT(WithManifest(claim, release).patch, HasSubstr(c.status));
  }
}

TEST(ClaimWrites, APodGroupIsListedInPlaceOfPodsThatAreTooMany) {
  const auto reserve = [](int count, bool of_pod_group, std::string_view users = {}) {
    std::vector<ObjectRef> pods(count);
    for (int i = 0; i < count; ++i) pods[i].uid = fmt::format("pod-{}", i);
    const ClaimGrant grant{.allocation = {{{.skipped_node_operations = {"*"}}}}, .of_pod_group = of_pod_group};
    const std::string claim =
        Yaml("resource.k8s.io/v1", "ResourceClaim", fmt::format("status: {{reservedFor: [{}]}}", users),
             "finalizers: [resource.kubernetes.io/delete-protection], ownerReferences: [{apiVersion: "
             "scheduling.k8s.io/v1beta1, kind: PodGroup, name: job, uid: job-uid, controller: true}]");
    return WithManifest(claim,
                        [&](const Kind& /*kind*/, const Json& root) { return ReserveClaim(root, grant, pods, 0); });
  };
  EXPECT_THAT(reserve(255, true).patch, testing::AllOf(HasSubstr("pod-254"), HasSubstr(R"("skipNodeOperations":["*"])"),
                                                       testing::Not(HasSubstr("podgroups"))));
  EXPECT_THAT(reserve(255, true, "{uid: a}").patch,
              HasSubstr(R"([{"uid":"a"},{"apiGroup":"scheduling.k8s.io","resource":"podgroups","name":"job",)"
                        R"("uid":"job-uid"}])"));
  EXPECT_EQ(reserve(1, true, "{uid: job-uid}").need, Change::Need::kNothing);
  EXPECT_THAT(reserve(1, false, "{uid: job-uid}").patch, HasSubstr("pod-0")) << "the pod is not of that group";
}

TEST(ClaimWrites, ExtendedResourcesAreSplitAmongContainers) {
  const auto asking = [](const char* name, int gpus) {
    return fmt::format("{{name: {}, resources: {{limits: {{nvidia.com/gpu: {}}}}}}}", name, gpus);
  };
  const struct {
    int init_gpus, granted;
    std::vector<std::string> mappings;
  } cases[] = {{2, 3, {"a:1", "b:2", "init:2"}}, {4, 4, {"a:1", "b:2", "init:2", "init:1", "init:0"}}};
  for (const auto& c : cases) {
    ClaimGrant grant{.claim = {std::string(kResourceClaimKind), "default", "c"},
                     .extended_resources = {{"nvidia.com/gpu", "gpu"}}};
    grant.allocation.devices.assign(c.granted, {.request = "nvidia.com/gpu"});
    const std::string pod = Yaml("v1", "Pod",
                                 fmt::format("spec: {{initContainers: [{}], containers: [{}, {}]}}",
                                             asking("init", c.init_gpus), asking("a", 1), asking("b", 2)));
    const ExtendedClaim plan = WithManifest(pod, [&](const Kind& /*kind*/, const Json& root) {
      return PlanExtendedClaim(grant, root, "resource.k8s.io/v1");
    });
    EXPECT_EQ(plan.allocation.devices.at(2).request, "container-2-request-0");
    JsonParser parser;
    std::vector<std::string> mappings;
    for (const Json& m :
         parser.Parse(plan.tell_pod.body)["status"]["extendedResourceClaimStatus"]["requestMappings"].Items()) {
      mappings.push_back(fmt::format("{}:{}", m["containerName"].String(), m["requestName"].String().substr(10, 1)));
    }
    EXPECT_EQ(mappings, c.mappings);
  }
}

}  // namespace
}  // namespace muster
