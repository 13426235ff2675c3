// Dynamic resource allocation with every gate on, and the real controller making and clearing claims.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "tests/e2e/fixture.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Dra : public ClusterTest {
 protected:
  using Names = std::vector<std::string>;

  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    if (!FindProgram("kube-controller-manager")) GTEST_SKIP() << "needs kube-controller-manager";
    UseOwnControlPlane({.feature_gates = "DRAPartitionableDevices=true,DRADeviceTaints=true,DRAExtendedResource=true,"
                                         "DRAConsumableCapacity=true",
                        .api_server_flags = {"--runtime-config=resource.k8s.io/v1alpha3=true"}});
    Adopt(control_plane().StartControllerManager("resourceclaim-controller"));
    Create("DeviceClass", "gpu", R"(spec: {
      selectors: [{cel: {expression: "device.driver == 'gpu.example.com'"}}], extendedResourceName: nvidia.com/gpu,
      config: [{opaque: {driver: gpu.example.com, parameters: {from: class}}}]})");
    CreateTemplate("one", "requests: [{name: gpu, exactly: {deviceClassName: gpu}}]");
  }

  void Create(std::string_view kind, std::string_view name, std::string_view body) {
    Apply(fmt::format("{{apiVersion: resource.k8s.io/v1, kind: {}, metadata: {{name: {}}}, {}}}", kind, name, body));
  }
  void CreateTemplate(std::string_view name, std::string_view devices) {
    Create("ResourceClaimTemplate", name, fmt::format("spec: {{spec: {{devices: {{{}}}}}}}", devices));
  }
  // A node with no device plugin.
  void CreateNode(const std::string& node, const Names& devices, std::string_view more = {}) {
    Apply(NodeManifest({.name = node, .gpus = 0}));
    Create("ResourceSlice", node,
           fmt::format("spec: {{driver: gpu.example.com, nodeName: {0}, pool: {{name: {0}, generation: 1, "
                       "resourceSliceCount: 1}}, devices: [{{{1}}}], {2}}}",
                       node, fmt::join(devices, "}, {"), more));
  }
  static Names PlainGpus(int count) { return PodNames(count, "name: gpu"); }
  // A claim that somebody else allocated.
  void CreateAllocated(std::string_view name, std::string_view node, std::string_view device,
                       std::string_view pod_uid) {
    Apply(fmt::format(R"(
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {{name: {0}, finalizers: [resource.kubernetes.io/delete-protection]}}
spec: {{devices: {{requests: [{{name: gpu, exactly: {{deviceClassName: gpu}}}}]}}}}
status:
  reservedFor: [{{resource: pods, name: {0}, uid: '{3}'}}]
  allocation:
    devices: {{results: [{{request: gpu, driver: gpu.example.com, pool: {1}, device: {2}}}]}}
    nodeSelector: {{nodeSelectorTerms: [{{matchFields: [{{key: metadata.name, operator: In, values: [{1}]}}]}}]}})",
                      name, node, device, pod_uid));
  }

  static std::string FromTemplate(std::string_view name) {
    return fmt::format("resourceClaims: [{{name: c, resourceClaimTemplateName: {}}}]", name);
  }
  static std::string Naming(std::string_view claim) {
    return fmt::format("resourceClaims: [{{name: c, resourceClaimName: {}}}]", claim);
  }

  std::vector<ApiObject> Claims() { return api().List("resourceclaims.resource.k8s.io"); }
  ApiObject Claim(const std::string& name) { return api().Get("resourceclaims.resource.k8s.io", name); }
  static std::vector<Json> Results(const ApiObject& claim) {
    return claim["status"]["allocation"]["devices"]["results"].Items();
  }
  // `pool/device` for all claims, or for those reserved for one pod.
  Names Allocated(std::string_view pod = {}) {
    Names devices;
    for (const ApiObject& claim : Claims()) {
      const auto name_of = [](const Json& user) { return user["name"].String(); };
      if (!pod.empty() && std::ranges::count(claim["status"]["reservedFor"].Items(), pod, name_of) == 0) continue;
      for (const Json& r : Results(claim))
        devices.push_back(fmt::format("{}/{}", r["pool"].String(), r["device"].String()));
    }
    std::ranges::sort(devices);
    return devices;
  }
  ApiObject ClaimOf(const std::string& pod) {
    const ApiObject object = api().Get("pods", pod);
    return Claim(std::string(object["status"]["resourceClaimStatuses"].Items().at(0)["resourceClaimName"].String()));
  }
};

TEST_F(Dra, AGangGetsAllItsDevicesOrNoneAndGivesThemBack) {
  CreateNode("n1", PlainGpus(2));
  const Names gang = PodNames(3, "job");
  Apply(PodManifests(3, {.name = "job", .gang = "job", .min_members = 3, .spec = FromTemplate("one")}));
  StartMuster();
  for (const std::string& pod : gang) WaitForReason(pod, "devices");
  EXPECT_THAT(Allocated(), ElementsAre());

  CreateNode("n2", PlainGpus(1));
  WaitBound(gang);
  EXPECT_THAT(Allocated(), ElementsAre("n1/gpu-0", "n1/gpu-1", "n2/gpu-0"));
  for (const std::string& pod : gang) EXPECT_THAT(Allocated(pod), ElementsAre(testing::StartsWith(NodeOf(pod))));

  Apply(PodManifest({.name = "next", .spec = FromTemplate("one")}));
  WaitForReason("next", "devices");
  Finish(gang);
  WaitBound({"next"});
  Eventually("only the new pod has a device", [&] { return Allocated().size() == 1; });
}

TEST_F(Dra, ASharedClaimIsWrittenOnceWithItsAlternativeAndConfig) {
  CreateNode("n1", {"name: a, attributes: {numa: {int: 0}}", "name: b, attributes: {numa: {int: 1}}",
                    "name: c, attributes: {numa: {int: 1}}"});
  Create("ResourceClaim", "shared", R"(spec: {devices: {
    requests: [{name: gpu, firstAvailable: [{name: three, deviceClassName: gpu, count: 3},
                                            {name: two, deviceClassName: gpu, count: 2}]}],
    constraints: [{matchAttribute: gpu.example.com/numa}],
    config: [{requests: [gpu/three], opaque: {driver: gpu.example.com, parameters: {from: three}}},
             {opaque: {driver: gpu.example.com, parameters: {from: claim}}}]}})");
  Apply(PodManifests(5, {.name = "user", .spec = Naming("shared")}));
  StartMuster();
  WaitBound(PodNames(5, "user"));
  const ApiObject claim = Claim("shared");
  EXPECT_THAT(Allocated(), ElementsAre("n1/b", "n1/c"));
  EXPECT_EQ(Results(claim).at(0)["request"].String(), "gpu/two");
  EXPECT_EQ(claim["status"]["reservedFor"].Items().size(), 5U);
  Names config;
  for (const Json& entry : claim["status"]["allocation"]["devices"]["config"].Items()) {
    config.push_back(fmt::format("{} {}", entry["source"].String(), entry["opaque"]["parameters"]["from"].String()));
  }
  EXPECT_THAT(config, ElementsAre("FromClass class", "FromClaim claim"));
}

TEST_F(Dra, TaintsPartitionsSharesAndAdminAccess) {
  const auto on = [](std::string_view node) {
    return fmt::format(", nodeSelector: {{kubernetes.io/hostname: {}}}", node);
  };
  const auto part = [](std::string_view name, int slices) {
    return fmt::format("name: {}, consumesCounters: [{{counterSet: gpu, counters: {{slices: {{value: '{}'}}}}}}]", name,
                       slices);
  };
  CreateNode("tainted", {"name: a, taints: [{key: xid, effect: NoSchedule}]", "name: b"});
  Apply(
      "{apiVersion: resource.k8s.io/v1alpha3, kind: DeviceTaintRule, metadata: {name: repair}, "
      "spec: {deviceSelector: {pool: tainted, device: b}, taint: {key: repair, effect: NoSchedule}}}");
  CreateNode("mig", {part("half-0", 1), part("whole", 2), part("half-1", 1)},
             "sharedCounters: [{name: gpu, counters: {slices: {value: '2'}}}]");
  CreateNode("shared", {"name: a, allowMultipleAllocations: true, capacity: {memory: {value: 8Gi, requestPolicy: "
                        "{default: 1Gi, validRange: {min: 1Gi, step: 1Gi}}}}"});
  CreateTemplate(
      "tolerant",
      "requests: [{name: gpu, exactly: {deviceClassName: gpu, tolerations: [{key: repair, operator: Exists}]}}]");
  CreateTemplate("share",
                 "requests: [{name: gpu, exactly: {deviceClassName: gpu, capacity: {requests: {memory: 2500Mi}}}}]");
  api().Patch("namespaces", "default", "metadata: {labels: {resource.kubernetes.io/admin-access: 'true'}}");
  CreateTemplate("admin",
                 "requests: [{name: gpu, exactly: {deviceClassName: gpu, allocationMode: All, adminAccess: true}}]");
  StartMuster();

  Apply(PodManifest({.name = "plain", .spec = FromTemplate("one") + on("tainted")}));
  WaitForReason("plain", "devices that are tainted");
  Apply(PodManifest({.name = "tolerant", .spec = FromTemplate("tolerant") + on("tainted")}) +
        PodManifests(2, {.name = "part", .spec = FromTemplate("one") + on("mig")}) +
        PodManifests(2, {.name = "share", .spec = FromTemplate("share")}));
  WaitBound({"tolerant", "part-0", "part-1", "share-0", "share-1"});
  EXPECT_THAT(Allocated(), ElementsAre("mig/half-0", "mig/half-1", "shared/a", "shared/a", "tainted/b"));
  EXPECT_EQ(Results(ClaimOf("share-0")).at(0)["consumedCapacity"]["memory"].String(), "3Gi");
  EXPECT_EQ(Results(ClaimOf("tolerant")).at(0)["tolerations"].Items().size(), 1U);

  Apply(PodManifest({.name = "part-2", .spec = FromTemplate("one") + on("mig")}) +
        PodManifest({.name = "share-2", .spec = FromTemplate("share")}) +
        PodManifest({.name = "admin", .spec = FromTemplate("admin") + on("shared")}));
  for (const char* pod : {"part-2", "share-2"}) WaitForReason(pod, "free devices");
  WaitBound({"admin"});
  EXPECT_TRUE(Results(ClaimOf("admin")).at(0)["adminAccess"].Bool());
}

TEST_F(Dra, AWholeGpuIsKeptFromClaimsThatConsumeNothingAndAFractionTakesItsMemory) {
  const std::string shareable = R"(allowMultipleAllocations: true,
    capacity: {memory: {value: 16Gi, requestPolicy: {default: '0', validRange: {min: '0', step: 1Mi}}}})";
  Apply(NodeManifest({.name = "n1", .gpus = 0}));
  Create("DeviceClass", "gpu.nvidia.com", "spec: {}");
  Create("ResourceSlice", "n1",
         fmt::format("spec: {{driver: gpu.nvidia.com, nodeName: n1, pool: {{name: n1, generation: 1, "
                     "resourceSliceCount: 1}}, devices: [{{name: gpu-0, {0}}}, {{name: gpu-1, {0}}}]}}",
                     shareable));
  CreateTemplate("modest", "requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com}}]");
  StartMuster({.config = "gpuShares: {route: dra}", .webhook_port = FreePort()});
  Eventually("the webhook answers", [&] { return WebhookAnswers(); });
  Apply(PodManifest({.name = "whole", .annotations = {{"muster.dev/gpu-count", "1"}}}));
  WaitBound({"whole"});
  Apply(PodManifest({.name = "part", .annotations = {{"muster.dev/gpu-fraction", "0.75"}}}));
  WaitBound({"part"});
  EXPECT_EQ(Results(ClaimOf("part")).at(0)["consumedCapacity"]["memory"].String(), "12Gi");

  StartKubeScheduler();
  Apply(PodManifest({.name = "theirs", .scheduler = "default-scheduler", .spec = FromTemplate("modest")}));
  WaitBound({"theirs"});
  EXPECT_THAT(Allocated("whole"), ElementsAre("n1/gpu-0"));
  EXPECT_THAT(Allocated(), ElementsAre("n1/gpu-0", "n1/gpu-1", "n1/gpu-1"));
}

TEST_F(Dra, ADeviceClassBacksTheGpuResourceWhereNoPluginDoes) {
  CreateNode("dra", PlainGpus(3));
  Apply(NodeManifest({.name = "plugin", .gpus = 1}));
  Apply(PodManifest({.name = "pair",
                     .gpus = 2,
                     .spec = "initContainers: [{name: warm, image: x, resources: {limits: {nvidia.com/gpu: 1}}}]"}));
  StartMuster();
  WaitBound({"pair"});
  EXPECT_THAT(Allocated("pair"), ElementsAre("dra/gpu-0", "dra/gpu-1"));
  const ApiObject pod = api().Get("pods", "pair");
  EXPECT_EQ(pod["status"]["extendedResourceClaimStatus"]["resourceClaimName"].String(), Claims().at(0).name());
  EXPECT_EQ(pod["status"]["extendedResourceClaimStatus"]["requestMappings"].Items().size(), 2U);

  Apply(PodManifest({.name = "by-claim", .spec = FromTemplate("one")}));
  WaitBound({"by-claim"});
  Apply(PodManifest({.name = "single", .gpus = 1}));
  WaitBound({"single"});
  EXPECT_EQ(NodeOf("single"), "plugin");
  EXPECT_THAT(Allocated("single"), ElementsAre());
}

TEST_F(Dra, WhatACrashLeftAllocatedIsReusedOrReleased) {
  CreateNode("n1", PlainGpus(3));
  Apply(PodManifest({.name = "fits", .spec = Naming("fits")}) +
        PodManifest({.name = "stuck", .spec = Naming("stuck") + ", nodeSelector: {no-node: has-this}"}) +
        PodManifest({.name = "foreign", .scheduler = "another", .spec = Naming("foreign")}));
  CreateAllocated("foreign", "n1", "gpu-0", api().Get("pods", "foreign").uid());
  CreateAllocated("stuck", "n1", "gpu-1", api().Get("pods", "stuck").uid());
  CreateAllocated("fits", "n1", "gpu-2", api().Get("pods", "fits").uid());
  StartMuster();
  WaitBound({"fits"});
  Eventually("the stuck pod's device is free", [&] { return Results(Claim("stuck")).empty(); });
  EXPECT_THAT(Allocated("foreign"), ElementsAre("n1/gpu-0"));
  EXPECT_THAT(Allocated("fits"), testing::SizeIs(1));
}

TEST_F(Dra, AnUnboundPodYieldsADeviceThatARivalAlsoHolds) {
  CreateNode("n1", PlainGpus(2));
  Apply(PodManifest({.name = "ours", .spec = Naming("ours")}) +
        PodManifest({.name = "theirs", .scheduler = "another", .spec = Naming("theirs")}));
  for (const char* pod : {"ours", "theirs"}) CreateAllocated(pod, "n1", "gpu-0", api().Get("pods", pod).uid());
  StartMuster();
  WaitBound({"ours"});
  EXPECT_THAT(Allocated("ours"), ElementsAre("n1/gpu-1"));
  EXPECT_THAT(Allocated("theirs"), ElementsAre("n1/gpu-0"));
}

TEST_F(Dra, ARefusedWriteOrBindLeaksNothing) {
  const auto refuse = [&](std::string_view name, std::string_view resources, std::string_view allowed) {
    Apply(fmt::format(R"(
{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {{name: {0}}}, spec: {{
  matchConstraints: {{resourceRules: [{{apiGroups: ['*'], apiVersions: [v1], operations: ['*'], resources: [{1}]}}]}},
  validations: [{{expression: "{2}", message: refused by {0}}}]}}}}
---
{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {{name: {0}}},
  spec: {{policyName: {0}, validationActions: [Deny]}}}})",
                      name, resources, allowed));
  };
  refuse("binds", "pods/binding", "object.metadata.name != 'unbindable'");
  refuse("claims", "resourceclaims/status, configmaps", "object.metadata.name != 'unwritable'");
  Eventually("the policies are in force", [&] {
    return !api()
                .Call("POST", "/api/v1/namespaces/default/configmaps?dryRun=All",
                      R"({"metadata": {"name": "unwritable"}})")
                .ok();
  });
  CreateNode("n1", PlainGpus(3));
  for (const char* claim : {"writable", "unwritable"}) {
    Create("ResourceClaim", claim, "spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}");
    Apply(PodManifest({.name = claim, .gang = "job", .min_members = 2, .spec = Naming(claim)}));
  }
  Apply(PodManifest({.name = "unbindable", .spec = FromTemplate("one")}));
  StartMuster();
  WaitForReason("unbindable", "refused by binds");
  WaitForReason("writable", "refused by claims");
  // No further attempt can then hide a leak.
  api().Patch("nodes", "n1", "spec: {unschedulable: true}");
  Eventually("every device is free", [&] { return Allocated().empty(); });
  EXPECT_EQ(CountBound({"writable", "unwritable"}), 0);
}

TEST_F(Dra, APodGivesWayToARivalThatWritesTheSameDeviceLate) {
  CreateNode("n1", PlainGpus(1));
  Apply(PodManifest({.name = "ours", .spec = FromTemplate("one")}) +
        PodManifest({.name = "theirs", .scheduler = "another", .spec = Naming("theirs")}));
  StartMuster();
  WaitBound({"ours"});
  CreateAllocated("theirs", "n1", "gpu-0", api().Get("pods", "theirs").uid());
  WaitGone({"ours"});
  EXPECT_THAT(WaitForEvent("ours", "DeviceConflict"), HasSubstr("gpu-0"));
}

TEST_F(Dra, RacingKubeSchedulerLeavesOurDevicesToUsAlone) {
  constexpr int kPairs = 12;
  for (const char* node : {"n1", "n2", "n3"}) CreateNode(node, PlainGpus(8));
  StartMuster();
  StartKubeScheduler();
  Settle();
  Settle("default-scheduler");
  for (int i = 0; i < kPairs; ++i) {
    Apply(PodManifest({.name = fmt::format("ours-{}", i), .spec = FromTemplate("one")}) +
          PodManifest(
              {.name = fmt::format("theirs-{}", i), .scheduler = "default-scheduler", .spec = FromTemplate("one")}));
  }
  // On a slow machine a rival's write can come after the bind, and then our pod is evicted.
  // kube-scheduler may give one device to two of its own pods after we yield it: see docs/dra.md.
  Eventually("every pod is bound, and nobody else holds a device of ours", [&] {
    const std::vector<ApiObject> pods = api().List("pods");
    if (!std::ranges::all_of(pods, [](const ApiObject& pod) { return static_cast<bool>(pod["spec"]["nodeName"]); }))
      return false;
    const Names devices = Allocated();
    return devices.size() == pods.size() && std::ranges::all_of(PodNames(kPairs, "ours"), [&](const std::string& pod) {
             return std::ranges::all_of(
                 Allocated(pod), [&](const std::string& ours) { return std::ranges::count(devices, ours) == 1; });
           });
  });
}

using DraWithDefaultGates = ClusterTest;

TEST_F(DraWithDefaultGates, NoPodIsBoundWithoutWhatTheApiServerDropped) {
  if (!FindProgram("kube-controller-manager")) GTEST_SKIP() << "needs kube-controller-manager";
  UseOwnControlPlane();
  Adopt(control_plane().StartControllerManager("resourceclaim-controller"));
  Apply(NodeManifest({.name = "n1", .gpus = 0}) + R"(
---
{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.nvidia.com}, spec: {}}
---
{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: n1}, spec: {driver: gpu.nvidia.com, nodeName: n1,
  pool: {name: n1, generation: 1, resourceSliceCount: 1}, devices: [{name: gpu-0, capacity: {memory: {value: 8Gi}}}]}}
)");
  StartMuster({.config = "gpuShares: {route: dra}", .webhook_port = FreePort()});
  Eventually("the webhook answers", [&] { return WebhookAnswers(); });
  Apply(PodManifest({.name = "large", .annotations = {{"muster.dev/gpu-memory", "20Gi"}}}));
  WaitForReason("large", "devices that match");

  Apply(PodManifest({.name = "implicit", .requests = {{"deviceclass.resource.kubernetes.io/gpu.nvidia.com", "1"}}}));
  WaitForReason("implicit", "DRAExtendedResource is off");
  Eventually("its claim is gone", [&] { return api().List("resourceclaims.resource.k8s.io").size() == 1; });
  EXPECT_EQ(CountBound({"large", "implicit"}), 0);
}

// Type-correct for the API server's checker, but free to fail at run time: `a` holds attributes and `c` capacities.
class RandomSelectors {
 public:
  explicit RandomSelectors(unsigned seed) : random_(seed) {}

  std::string Next() {
    return Expand(
        "cel.bind(a, device.attributes['gpu.example.com'], cel.bind(c, device.capacity['gpu.example.com'], $B))", 0);
  }

 private:
  // `$X` stands for a random entry of the list X. The first three of a list end the recursion soon.
  std::string Expand(std::string_view pattern, int depth) {
    static const std::map<char, std::vector<std::string_view>> kGrammar = {
        {'B',
         {"$I $O $I",
          "$S $O $S",
          "a.ecc",
          "($B && $B)",
          "($B || $B)",
          "!($B)",
          "($B ? $B : $B)",
          "$S.contains($S)",
          "$S.startsWith($S)",
          "$S.matches('^[a-z]+ .?1')",
          "$S in [$S, $S]",
          "has(a.$K)",
          "(dyn(a.$K) == dyn(a.$K))",
          "$Q.compareTo($Q) $O 0",
          "$Q.isLessThan($Q)",
          "$Q == quantity('81559Mi')",
          "$V.compareTo($V) $O 0",
          "$V.isGreaterThan($V)",
          "[$I, $I].exists(x, 6 / x $O $I)",
          "[$I, $I].all(x, x $O $I)",
          "sets.intersects([$I, $I], [$I])",
          "isSemver($S, true)",
          "a.?$K.hasValue()"}},
        {'I',
         {"int(a.index)", "0", "3", "($I + $I)", "($I - $I)", "($I % $I)", "($I * 4611686018427387904)", "size($S)",
          "$S.indexOf('0')", "$V.major()", "$V.minor()", "sign($Q)", "[$I, $I].max()", "int(a.absent)"}},
        {'S',
         {"string(a.model)", "'NVIDIA'", "'1.2'", "$S.lowerAscii()", "$S.substring($I)", "$S.replace('0', '')",
          "$S.split(' ')[$I]", "string($I)", "$S.find('[0-9]+')", "($S + $S)", "string(a.?absent.orValue('100'))"}},
        {'Q',
         {"c.memory", "quantity('80Gi')", "quantity('81559Mi')", "quantity('85.5G')", "quantity('1500m')", "$Q.sub($Q)",
          "$Q.add(1)", "c.absent"}},
        {'V', {"a.version", "semver('8.10.0')", "semver('8.9.0-rc.1')", "semver('v8.9', true)", "semver($S, true)"}},
        {'O', {"==", "<", ">=", "!=", "<=", ">"}},
        {'K', {"index", "model", "version", "ecc", "absent"}},
    };
    std::string text;
    for (size_t i = 0; i < pattern.size(); ++i) {
      if (pattern[i] != '$') {
        text += pattern[i];
        continue;
      }
      const char kind = pattern[++i];
      const std::vector<std::string_view>& choices = kGrammar.at(kind);
      const std::string part = Expand(choices[random_() % (depth < 3 ? choices.size() : 3)], depth + 1);
      text += kind == 'B' ? '(' + part + ')' : part;
    }
    return text;
  }

  std::mt19937 random_;
};

TEST_F(Dra, SelectorsGetKubeSchedulersVerdict) {
  constexpr int kSelectors = 80;
  CreateNode("n1", {"name: a, capacity: {memory: {value: 81559Mi}}, attributes: {index: {int: 2}, ecc: {bool: true}, "
                    "model: {string: NVIDIA H100}, version: {version: 8.9.0}}"});
  api().Patch("namespaces", "default", "metadata: {labels: {resource.kubernetes.io/admin-access: 'true'}}");
  RandomSelectors selectors(1 + GTEST_FLAG_GET(random_seed));
  std::map<std::string, std::string> cases;
  for (int i = 0; i < kSelectors; ++i) {
    const std::string selector = selectors.Next();
    for (const std::string scheduler : {"muster", "default-scheduler"}) {
      // With admin access, all the claims can have the one device.
      const std::string name = fmt::format("{}-{}", scheduler, i);
      const AdminApi::Reply created = api().Call(
          "POST", "/apis/resource.k8s.io/v1/namespaces/default/resourceclaims",
          fmt::format(
              R"({{"metadata": {{"name": "{}"}}, "spec": {{"devices": {{"requests": [{{"name": "gpu", "exactly": {{)"
              R"("deviceClassName": "gpu", "adminAccess": true, "selectors": [{{"cel": {{"expression": "{}"}}}}]}}}}]}}}}}})",
              name, selector));
      if (!created.ok()) break;  // Its estimated cost is too high.
      Apply(PodManifest({.name = name, .scheduler = scheduler, .requests = {{"cpu", "1m"}}, .spec = Naming(name)}));
      cases[std::to_string(i)] = selector;
    }
  }
  EXPECT_GT(cases.size(), kSelectors / 2);
  api().PatchStatus("nodes", "n1", "status: {allocatable: {pods: '999'}}");
  StartMuster();
  StartKubeScheduler();

  std::map<std::string, std::string> verdicts;
  Eventually("every pod has a verdict", [&] {
    for (const ApiObject& pod : api().List("pods")) {
      const std::string message = WaitingMessage(pod).value_or("");
      const auto says = [&](std::string_view text) { return message.find(text) != std::string::npos; };
      if (says("CEL runtime error") || says("failed on device")) verdicts[pod.name()] = "error";
      if (says("cannot allocate all claims") || says("devices that match")) verdicts[pod.name()] = "no match";
      if (says("cannot be run")) verdicts[pod.name()] = message;
      if (pod["spec"]["nodeName"]) verdicts[pod.name()] = "match";
    }
    return verdicts.size() == 2 * cases.size();
  });
  std::set<std::string> seen;
  for (const auto& [number, selector] : cases) {
    EXPECT_EQ(verdicts["muster-" + number], verdicts["default-scheduler-" + number]) << selector;
    seen.insert(verdicts["muster-" + number]);
  }
  EXPECT_THAT(seen, ElementsAre("error", "match", "no match"));
}

TEST_F(Dra, AGangWhosePairsNeverMatchDelaysNobodyAndCostsNoLease) {
  // Four devices to a root, but the last is alone, which leaves seven pairs where the gang needs eight.
  Names devices;
  Names requests;
  Names constraints;
  for (int i = 0; i < 16; ++i) {
    devices.push_back(fmt::format("name: d{}, attributes: {{root: {{int: {}}}}}", i, i == 15 ? i : i / 4));
    requests.push_back(fmt::format("name: r{}, exactly: {{deviceClassName: gpu}}", i));
    if (i % 2 == 1)
      constraints.push_back(fmt::format("requests: [r{}, r{}], matchAttribute: gpu.example.com/root", i - 1, i));
  }
  CreateTemplate("pairs", fmt::format("requests: [{{{}}}], constraints: [{{{}}}]", fmt::join(requests, "}, {"),
                                      fmt::join(constraints, "}, {")));
  for (const std::string& node : PodNames(30, "n")) CreateNode(node, devices);
  Process& muster = StartMuster({.flags = {"--leader-elect-lease-duration=5s"}, .leader_elect = true});
  Apply(PodManifests(8, {.name = "hard", .gang = "hard", .min_members = 8, .spec = FromTemplate("pairs")}));
  Apply(PodManifest({.name = "easy", .spec = FromTemplate("one")}));
  WaitBound({"easy"});
  WaitForReason("hard-7", "gang hard needs");
  EXPECT_THAT(muster.Log(), testing::Not(HasSubstr("lost the lease")));
}

}  // namespace
}  // namespace muster
