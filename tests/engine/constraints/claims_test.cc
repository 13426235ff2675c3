#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/engine/constraints/rig.h"

namespace muster {
namespace {

using testing::HasSubstr;

// Nodes a and b with no devices yet, and a class `gpu` that selects those of the driver `d`.
class ClaimConstraints : public testing::Test, public ConstraintRig {
 protected:
  ClaimConstraints() {
    SetNode("a", {{"rack", "1"}});
    SetNode("b", {{"rack", "2"}});
    Set(class_);
  }

  static Device MakeDevice(const std::string& name, const std::string& model = "big", int64_t numa = 0) {
    return {.name = name, .attributes = {{"d/model", model}, {"d/numa", numa}, {"d/uuid", "GPU-" + name}}};
  }
  static ResourceSlice Slice(const std::string& node, std::vector<Device> devices) {
    return {.ref = {.name = node}, .driver = "d", .pool = node, .reach = {node}, .devices = std::move(devices)};
  }
  // Devices named a0, a1 and so on.
  static ResourceSlice Slice(const std::string& node, int count) {
    std::vector<Device> devices(count);
    for (int i = 0; i < count; ++i) devices[i] = MakeDevice(node + std::to_string(i));
    return Slice(node, devices);
  }
  static DeviceRequest Request(const std::string& name, int count = 1, const std::string& model = "") {
    DeviceRequest request{.name = name, .device_class = "gpu", .count = count};
    if (!model.empty()) request.selectors = {fmt::format("device.attributes['d'].model == '{}'", model)};
    return request;
  }
  static Nanos Units(int count) { return count * kNanosPerUnit; }

  // Stores the claim, and returns a pod of the same name that uses it.
  Pod Using(const std::string& name, ResourceClaim claim) {
    claim.ref = {std::string(kResourceClaimKind), "default", name, name + "-claim-uid"};
    Set(claim);
    return MakePod(name, {}, {.device_claims = {{name}}});
  }
  Pod Using(const std::string& name, const DeviceRequest& request) { return Using(name, {.requests = {{request}}}); }

  static std::string Devices(Place place) {
    Names names;
    for (const ClaimGrant& grant : place->grants.claims) {
      for (const AllocatedDevice& device : grant.allocation.devices) names.push_back(device.id.name);
    }
    return fmt::format("{}", fmt::join(names, " "));
  }
  ClaimDemand DemandOf(const Pod& pod, bool own = true) {
    return ledger()
        .devices()
        .claim_sets()
        .DemandOf(pod, [own](const ClaimUse& /*use*/) { return own; })
        .value_or(ClaimDemand{});
  }
  ClaimSet::Fit FitOn(const Pod& pod, int node) {
    const std::shared_ptr<ClaimSet> claims = DemandOf(pod).unallocated;
    return claims ? ledger().devices().claim_sets().FitOn(*claims, static_cast<NodeId>(node), *pod.demands)
                  : ClaimSet::Fit{};
  }
  int Slack(const Pod& pod, int node) { return FitOn(pod, node).slack; }
  int Room(const Pod& pod, int node) { return FitOn(pod, node).copies; }
  static ResourceSlice GpuSlice(const std::string& node, int count) {
    ResourceSlice slice = Slice(node, count);
    for (Device& device : slice.devices) device.kind = Device::Kind::kGpu;
    return slice;
  }
  // Bridges join a0 to a2, and a1 to a3.
  void SetBridgedNode() {
    Set(Slice("a", 4));
    GpuNode node{.ref = {.name = "a"}};
    for (int i = 0; i < 4; ++i)
      node.gpus.push_back({.uuid = fmt::format("GPU-a{}", i), .links = {{fmt::format("GPU-a{}", i ^ 2), 4}}});
    Set(node);
  }
  static Pod Generated(Pod pod) {
    pod.relations = std::make_shared<Relations>(Relations{.device_claims = {{pod.ref.name, /*generated=*/true}}});
    return pod;
  }

  DeviceClass class_{.ref = {.name = "gpu"}, .selectors = {"device.driver == 'd'"}};
};

TEST_F(ClaimConstraints, UnusableClaimsAreProblems) {
  Set(Slice("a", 1));
  const auto selecting = [](const char* cel) {
    return DeviceRequest{.name = "r", .device_class = "gpu", .selectors = {cel}};
  };
  EXPECT_EQ(Problem(MakePod("p", {}, {.device_claims = {{"c"}}})), "resource claim c does not exist");
  EXPECT_EQ(Problem(Using("c", ResourceClaim{.terminating = true})), "resource claim c is being deleted");
  EXPECT_THAT(Problem(Using("c", DeviceRequest{.device_class = "x"})), HasSubstr("device class x does not exist"));
  EXPECT_THAT(Problem(MakePod("p", {}, {.device_claims = {{"c", true}}})), HasSubstr("not created for this pod"));
  EXPECT_THAT(Problem(Using("c", selecting("frob()"))), HasSubstr("does not support the function frob"));

  Pod pod = Using("c", selecting("device.attributes['d'].index == 0"));
  EXPECT_THAT(Problem(pod), HasSubstr("failed on device d/a/a0: no such key: index"));
  pod.demands = std::make_shared<Demands>(Demands{.node_selector = Select("rack", "2")});
  EXPECT_EQ(Problem(pod), "");

  ResourceClaim full{.allocation = AllocationResult{}};
  for (int i = 0; i < 256; ++i) full.reserved_for.push_back(std::to_string(i));
  EXPECT_THAT(Problem(Using("c", full)), HasSubstr("256 pods"));
}

TEST_F(ClaimConstraints, ASelectorsErrorCountsOnlyWhereTheSearchMeetsIt) {
  Set(Slice("a", 1));
  for (const char* cel : {"device.attributes['d'].profile == '1g'", "frob()"}) {
    const DeviceRequest faulty{.name = "r/else", .device_class = "gpu", .selectors = {cel}};
    EXPECT_EQ(Fits(Using("c", {.requests = {{Request("r/big", 1, "big"), faulty}}})), Names{"a"});
    EXPECT_THAT(Problem(Using("c", {.requests = {{Request("r/small", 1, "small"), faulty}, {Request("more")}}})),
                HasSubstr("resource claim c cannot be allocated: a selector for request r/else"));
  }

  Set(Slice("b", {{.name = "unlabelled"}}));
  const Pod pod = Using("c", Request("r", 1, "big"));
  EXPECT_THAT(Problem(pod), HasSubstr("failed on device d/b/unlabelled"));
  const auto user = Admit(Using("user", Request("r")), "b");
  EXPECT_EQ(Fits(pod), Names{"a"}) << "the device is in use";
  Remove(user);
  Cordon("b");
  EXPECT_EQ(Fits(pod), Names{"a"});
}

TEST_F(ClaimConstraints, TheSmallestGpuThatWillDoIsTaken) {
  ResourceSlice slice = Slice("a", 3);
  for (int i = 0; i < 3; ++i) slice.devices[i].capacity = {{"memory", Units(i == 1 ? 16 : 80)}};
  Set(slice);
  EXPECT_EQ(Devices(Admit(Using("any", Request("r")), "a")), "a1");
}

TEST_F(ClaimConstraints, SingleGpusLeaveAnNvlinkPairWhole) {
  SetBridgedNode();
  EXPECT_EQ(Devices(Admit(Using("1", Request("r")), "a")), "a0");
  EXPECT_EQ(Devices(Admit(Using("2", Request("r")), "a")), "a2");
}

TEST_F(ClaimConstraints, APodThatNeedsNvlinkGetsConnectedGpusOrWaits) {
  SetBridgedNode();
  const auto needing = [&](int count) {
    Pod pod = Generated(Using("c", {.controller_uid = "c-uid", .requests = {{Request("r", count)}}}));
    pod.demands = std::make_shared<Demands>(Demands{.needs = {"nvlink"}});
    return pod;
  };
  const auto take = [&](const std::string& device) {
    Using(device, ResourceClaim{.allocation = AllocationResult{{{.id = {"d", "a", device}}}}});
  };
  EXPECT_EQ(Refusal(needing(3), "a"), "lack free GPUs that NVLink connects");
  EXPECT_EQ(Room(needing(2), 0), 2);
  take("a0");
  const auto place = Admit(needing(2), "a");
  EXPECT_EQ(Devices(place), "a1 a3");
  Remove(place);
  take("a1");
  EXPECT_EQ(Fits(needing(2)), Names{});
  EXPECT_EQ(Fits(needing(1)), Names{"a"});
  EXPECT_EQ(Fits(Using("indifferent", Request("r", 2))), Names{"a"});
}

TEST_F(ClaimConstraints, RoomCountsEveryRequestAndShare) {
  Set(Slice("a", 8));
  Set(Slice("b", {{.name = "b0", .capacity = {{"memory", Units(10)}}, .shareable = true}}));
  const auto own = [&](std::vector<std::vector<DeviceRequest>> requests) {
    return Generated(Using("c", {.controller_uid = "c-uid", .requests = std::move(requests)}));
  };
  EXPECT_EQ(Room(own({{Request("r", 3)}}), 0), 2);
  EXPECT_EQ(Room(own({{Request("x")}, {Request("y")}}), 0), 4);
  DeviceRequest share = Request("r");
  share.capacity = {{"memory", Units(3)}};
  EXPECT_EQ(Room(own({{share}}), 1), 3);
  EXPECT_FALSE(DemandOf(Using("shared", Request("r", 8)), /*own=*/false).unallocated)
      << "pods that name one claim all share its devices";
}

TEST_F(ClaimConstraints, PublishedGpusCountInTheLedger) {
  Set(Slice("a", 3));
  Set(GpuSlice("b", 2));
  EXPECT_EQ(ledger().state(NodeId{0}).free.amounts[kClaimedGpuId], 0);
  EXPECT_EQ(ledger().state(NodeId{1}).free.amounts[kClaimedGpuId], 2 * kWholeGpu);
  EXPECT_EQ(ledger().gpu_milli(), 2 * kWholeGpu);
}

TEST_F(ClaimConstraints, AnUnallocatedClaimCountsAsTheMostThatItCouldGet) {
  ResourceSlice slice = GpuSlice("a", 4);
  slice.devices[3].kind = Device::Kind::kOtherGpu;
  Set(slice);
  Set(GpuSlice("b", 1));
  Set(DeviceClass{.ref = {.name = "nic"}, .selectors = {"device.driver == 'nic'"}});
  const struct {
    std::vector<DeviceRequest> alternatives;
    int gpus;
  } cases[] = {{{{.device_class = "gpu", .count = 2}}, 2},
               {{{.device_class = "gpu", .all = true}}, 3},
               {{{.device_class = "gpu"}, {.device_class = "gpu", .count = 2}}, 2},
               {{{.device_class = "gpu", .all = true, .admin_access = true}}, 0},
               {{{.device_class = "nic", .count = 2}}, 0}};
  for (const auto& c : cases)
    EXPECT_EQ(DemandOf(Using("c", {.requests = {c.alternatives}})).most_milli, c.gpus * kWholeGpu) << &c - cases;
}

TEST_F(ClaimConstraints, CompilingAPatternCountsTowardsTheCostLimit) {
  Set(Slice("a", 1));
  const auto matching = [](const std::string& pattern) {
    const std::string cel = fmt::format("[r'{0}a', r'{0}b', r'.'].exists(p, 'x'.matches(p))", pattern);
    return DeviceRequest{.name = "r", .device_class = "gpu", .selectors = {cel}};
  };
  EXPECT_THAT(Problem(Using("c", matching("\\pL{100}"))), HasSubstr("cost limit"));
  EXPECT_EQ(Fits(Using("c", matching("\\pL+"))), Names{"a"});
}

TEST_F(ClaimConstraints, GrantsTakeDevicesUntilTheyAreRemoved) {
  Set(Slice("a", {MakeDevice("a0", "small"), MakeDevice("a1"), MakeDevice("a2")}));
  Set(Slice("b", {MakeDevice("b0", "small")}));
  const Pod other = Using("other", Request("r", 1, "big"));
  for (const bool held : {false, true}) {
    const auto place = Admit(Using("pair", Request("r", 2, "big")), "a", held);
    EXPECT_EQ(Devices(place), "a1 a2");
    EXPECT_EQ(Refusal(other, "a"), "lack free devices for a claim");
    EXPECT_EQ(Refusal(other, "b"), "lack devices that match a claim");
    Remove(place);
    EXPECT_EQ(Fits(other), Names{"a"});
  }
}

TEST_F(ClaimConstraints, OnlyAPodThatIsYetToComeIsJudgedByItsTemplate) {
  Set(Slice("a", 2));
  Pod pod = MakePod("worker", {}, {.device_claims = {{.generated = true, .claim_template = "t"}}});
  EXPECT_EQ(Problem(pod), "resource claim template t does not exist");
  Set(ClaimTemplate{.ref = {.ns = "default", .name = "t"}, .claim = {.requests = {{Request("r")}}}});
  EXPECT_THAT(Problem(pod), HasSubstr("not been made into a claim"));
  pod.ref.uid.clear();
  EXPECT_EQ(Devices(Admit(pod, "a", /*held=*/true)), "a0");
  const auto second = Admit(pod, "a", /*held=*/true);
  EXPECT_EQ(Fits(pod), Names{});
  Remove(second);
  EXPECT_EQ(Fits(pod), Names{"a"});
}

TEST_F(ClaimConstraints, PodsThatShareAClaimShareItsDevicesAndNode) {
  Set(Slice("a", 1));
  Set(Slice("b", 1));
  const Pod pod = Using("shared", Request("r"));
  const auto first = Admit(pod, "b");
  EXPECT_EQ(Fits(pod), Names{"b"});
  EXPECT_EQ(Devices(Admit(pod, "b")), "b0");
  Remove(first);
  EXPECT_EQ(Fits(Using("other", Request("r"))), Names{"a"});
}

TEST_F(ClaimConstraints, RemovingTheLastBoundUserFreesAClaimsDevices) {
  Set(Slice("a", 1));
  const ResourceClaim claim{.finalized = true,
                            .allocation = AllocationResult{{{.id = {"d", "a", "a0"}}}},
                            .reserved_for = {"x-uid", "y-uid"}};
  Using("taken", claim);
  const Pod pod = Using("new", Request("r"));
  Pod x = MakePod("x");
  Pod y = MakePod("y");
  Remove(Add(x, "a"));
  Remove(Add(y, "a"));
  EXPECT_EQ(Fits(pod), Names{}) << "they were never bound, and still may be";
  x.node_name = y.node_name = "a";
  Remove(Add(x, "a"));
  EXPECT_EQ(Fits(pod), Names{});
  Remove(Add(y, "a"));
  EXPECT_EQ(Fits(pod), Names{"a"});
  EXPECT_LT(Preference(pod, "a"), 0) << "a device that is really free is better";
  Add(y, "a");
  EXPECT_EQ(Fits(pod), Names{});
  Forget(ResourceClaim{.ref = {.ns = "default", .name = "taken"}});
  EXPECT_EQ(Fits(pod), Names{"a"});
}

TEST_F(ClaimConstraints, AllNeedsEveryMatchFreeAndThePoolComplete) {
  DeviceRequest all = Request("r");
  all.all = true;
  const Pod pod = Using("all", all);
  ResourceSlice slice = Slice("a", 3);
  slice.slices_in_pool = 2;
  Set(slice);
  EXPECT_THAT(Refusal(pod, "a"), HasSubstr("not fully published"));
  slice.slices_in_pool = 1;
  slice.devices[2].has_binding_conditions = true;
  Set(slice);
  EXPECT_THAT(Refusal(pod, "a"), HasSubstr("binding conditions"));
  Set(Slice("a", 3));
  const auto one = Admit(Using("one", Request("r")), "a");
  EXPECT_EQ(Fits(pod), Names{});
  all.admin_access = true;
  EXPECT_EQ(Devices(Admit(Using("admin", all), "a")), "a0 a1 a2");
  Remove(one);
  EXPECT_EQ(Devices(Admit(pod, "a")), "a0 a1 a2");
}

TEST_F(ClaimConstraints, OnlyThePoolsLatestGenerationCounts) {
  Set(Slice("a", 2));
  ResourceSlice next = Slice("a", {MakeDevice("a0", "small")});
  next.ref.name = "next";
  next.generation = 1;
  const Pod pod = Using("c", Request("r", 1, "big"));
  EXPECT_EQ(Fits(pod), Names{"a"});
  Set(next);
  EXPECT_EQ(Fits(pod), Names{});
  Forget(next);
  EXPECT_EQ(Fits(pod), Names{"a"});
}

TEST_F(ClaimConstraints, AlternativesAreTriedInOrderAndBringTheirConfig) {
  class_.config = {{.opaque = "class"}};
  Set(class_);
  Set(Slice("a", {MakeDevice("a0", "small"), MakeDevice("a1", "small")}));
  Set(Slice("b", 1));
  const Pod pod = Using("c", {.requests = {{Request("r/one", 1, "big"), Request("r/two", 2, "small")}},
                              .config = {{false, {"r/one"}, "one"}, {false, {"r"}, "either"}}});
  EXPECT_GT(Preference(pod, "b"), Preference(pod, "a"));
  const AllocationResult allocation = Admit(pod, "a")->grants.claims.at(0).allocation;
  EXPECT_EQ(allocation.devices.at(1).request, "r/two");
  EXPECT_EQ(allocation.config, (std::vector<DeviceConfig>{{true, {"r/two"}, "class"}, {false, {"r"}, "either"}}));
}

TEST_F(ClaimConstraints, ConstraintsMakeTheSearchBacktrack) {
  Set(Slice("a", {MakeDevice("a0", "big", 0), MakeDevice("a1", "big", 1), MakeDevice("a2", "small", 1)}));
  const struct {
    DeviceConstraint constraint;
    const char* devices;
  } cases[] = {{{{}, "d/numa"}, "a1 a2"},
               {{{}, "d/numa", true}, "a0 a2"},
               {{{"x"}, "d/numa"}, "a0 a2"},
               {{{}, "d/model"}, ""},
               {{{"y"}, "d/absent"}, ""}};
  for (const auto& c : cases) {
    const Pod pod =
        Using("c", {.requests = {{Request("x", 1, "big")}, {Request("y", 1, "small")}}, .constraints = {c.constraint}});
    if (*c.devices == '\0') {
      EXPECT_THAT(Refusal(pod, "a"), HasSubstr("constraints"));
      continue;
    }
    const auto place = Admit(pod, "a");
    EXPECT_EQ(Devices(place), c.devices);
    Remove(place);
  }
}

TEST_F(ClaimConstraints, ListsMatchOnAValueThatAllHaveAndAreDistinctIfNoTwoMeet) {
  const struct {
    std::vector<std::vector<int64_t>> lists;
    bool distinct;
    const char* devices;
  } cases[] = {{{{0, 1}, {1, 2}, {2, 0}}, false, ""},
               {{{0, 1}, {1, 2}, {2, 0}, {1}}, false, "a0 a1 a3"},
               {{{0, 1}, {1, 2}, {3}}, true, ""},
               {{{0, 1}, {1, 2}, {3}, {2, 2}}, true, "a0 a2 a3"}};
  for (const auto& c : cases) {
    SCOPED_TRACE(&c - cases);
    ResourceSlice slice = Slice("a", static_cast<int>(c.lists.size()));
    for (size_t i = 0; i < c.lists.size(); ++i) {
      DeviceAttribute& numa = slice.devices[i].attributes[1];
      numa.value = c.lists[i][0];
      if (c.lists[i].size() > 1) numa.list.assign(c.lists[i].begin(), c.lists[i].end());
    }
    Set(slice);
    const Pod pod = Using("c", {.requests = {{Request("r", 3)}}, .constraints = {{{}, "d/numa", c.distinct}}});
    ASSERT_EQ(Fits(pod).empty(), *c.devices == '\0');
    if (*c.devices == '\0') continue;
    const auto place = Admit(pod, "a");
    EXPECT_EQ(Devices(place), c.devices);
    Remove(place);
  }
}

TEST_F(ClaimConstraints, OnlyItsOwnPodsShareTheClaimOfAPodGroup) {
  Set(GpuSlice("a", 1));
  Using("c", {.controller_uid = "job-uid",
              .pod_group = "job",
              .allocation = AllocationResult{{{.id = {"d", "a", "a0"}}}},
              .reserved_for = {"job-uid"}});
  const auto member_of = [](const char* group) {
    return MakePod("p", {}, {.device_claims = {{.name = "c", .generated = true, .pod_group = group}}});
  };
  EXPECT_THAT(Problem(member_of("other")), HasSubstr("not created for this pod"));
  EXPECT_TRUE(Admit(member_of("job"), "a")->grants.claims.at(0).of_pod_group);
  Names uuids;
  ledger().devices().AddGpuUuids(member_of("job"), uuids);
  EXPECT_EQ(uuids, Names{"GPU-a0"});
}

TEST_F(ClaimConstraints, SkippedNodeOperationsAreCopiedAndBindEveryUserOfTheClaim) {
  ledger().SetNode("a", Node{.ref = {"Node", "", "a"}, .features = {"DRAOptionalNodeOperations"}});
  ResourceSlice slice = Slice("fabric", 1);
  slice.reach = {};
  slice.skipped_node_operations = {"*"};
  Set(slice);
  const Pod pod = Using("c", Request("r"));
  EXPECT_EQ(Fits(pod), Names{"a"});
  EXPECT_EQ(Admit(pod, "a")->grants.claims.at(0).allocation.devices.at(0).skipped_node_operations, Names{"*"});
  EXPECT_EQ(Fits(pod), Names{"a"});
}

TEST_F(ClaimConstraints, OverlappingRequestsOnALargeNodeNeedNoLongSearch) {
  ResourceSlice slice = Slice("a", 30);
  for (int i = 0; i < 15; ++i) slice.devices[i] = MakeDevice(slice.devices[i].name, "small");
  Set(slice);
  EXPECT_EQ(Refusal(Using("c", {.requests = {{Request("any", 15)}, {Request("small", 15, "small")}}}), "a"), "");
  EXPECT_EQ(Refusal(Using("c", {.requests = {{Request("x", 15)}, {Request("y", 16)}}}), "a"),
            "lack free devices for a claim");
}

TEST_F(ClaimConstraints, NetworkDevicesReachTheNodesThatTheySelect) {
  ResourceSlice slice = Slice("fabric", 1);
  slice.reach = {.nodes = SelectNodes("rack", "2")};
  Set(slice);
  const Pod pod = Using("c", Request("r"));
  EXPECT_EQ(Fits(pod), Names{"b"});
  SetNode("c", {{"rack", "2"}});
  Admit(pod, "b");
  EXPECT_EQ(Fits(pod), (Names{"b", "c"}));
}

TEST_F(ClaimConstraints, TaintsFromSlicesAndRulesNeedTolerations) {
  ResourceSlice slice = Slice("a", 1);
  slice.devices[0].taints = {{.key = "xid"}};
  Set(slice);
  Set(Slice("b", 1));
  DeviceRequest tolerant = Request("r");
  tolerant.tolerations = {{.key = "xid", .any_value = true}};
  EXPECT_EQ(Fits(Using("plain", Request("r"))), Names{"b"});
  const DeviceTaintRule rule{.ref = {.name = "rule"}, .taint = Taint{.key = "repair"}, .devices = {.pool = "b"}};
  Set(rule);
  EXPECT_EQ(Fits(Using("tolerant", tolerant)), Names{"a"});
  Forget(rule);
  EXPECT_EQ(Fits(Using("tolerant", tolerant)), (Names{"a", "b"}));
}

TEST_F(ClaimConstraints, PartitionsDrawOnSharedCountersAndFillOneGpuFirst) {
  ResourceSlice slice = Slice("a", 0);
  for (const std::string gpu : {"x", "y"}) slice.counters.emplace_back(gpu, 2);
  for (const std::string name : {"x-whole", "y-whole", "x0", "y0", "x1", "y1"}) {
    const bool whole = name.ends_with("whole");
    slice.devices.push_back(MakeDevice(name, whole ? "big" : "small"));
    slice.devices.back().counters = {{name.substr(0, 1), whole ? 2 : 1}};
  }
  Set(slice);
  EXPECT_EQ(Devices(Admit(Using("1", Request("r", 1, "small")), "a")), "x0");
  EXPECT_EQ(Devices(Admit(Using("2", Request("r", 1, "small")), "a")), "x1");
  const auto whole = Admit(Using("3", Request("r", 1, "big")), "a");
  EXPECT_EQ(Devices(whole), "y-whole");
  EXPECT_EQ(Fits(Using("4", Request("r"))), Names{});
  Remove(whole);
  EXPECT_EQ(Fits(Using("4", Request("r", 2))), Names{"a"});
}

TEST_F(ClaimConstraints, SharesAreRoundedByTheDevicesPolicy) {
  const struct {
    DeviceCapacity policy;
    int asked, consumed;  // 0: not asked; refused.
  } cases[] = {
      {{}, 3, 3},
      {{}, 0, 10},
      {{}, 11, 0},
      {{.default_request = Units(2)}, 0, 2},
      {{.valid_values = {Units(2), Units(5)}}, 3, 5},
      {{.valid_values = {Units(2), Units(5)}}, 6, 0},
      {{.min = Units(2), .step = Units(3)}, 1, 2},
      {{.min = Units(2), .step = Units(3)}, 3, 5},
      {{.min = Units(2), .max = Units(7), .step = Units(3)}, 6, 0},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(&c - cases);
    Device device{.name = "a0", .capacity = {c.policy}, .shareable = true};
    device.capacity[0].name = "memory";
    device.capacity[0].total = Units(10);
    Set(Slice("a", {device}));
    DeviceRequest request = Request("r");
    if (c.asked > 0) request.capacity = {{"memory", Units(c.asked)}};
    const Pod pod = Using("c", request);
    ASSERT_EQ(Fits(pod).empty(), c.consumed == 0);
    if (c.consumed == 0) continue;
    const auto place = Admit(pod, "a");
    EXPECT_TRUE(place->grants.claims.at(0).allocation.devices.at(0).consumed ==
                (NamedAmounts{{"memory", Units(c.consumed)}}));
    Remove(place);
  }
}

TEST_F(ClaimConstraints, TheFullestSharedDeviceAndTightestNodeComeFirst) {
  for (auto slice : {Slice("a", 2), Slice("b", 1)}) {
    for (Device& device : slice.devices) {
      device.shareable = true;
      device.capacity = {{"memory", Units(10)}};
    }
    Set(slice);
  }
  const auto share = [&](const std::string& name, int units) {
    DeviceRequest request = Request("r");
    request.capacity = {{"memory", Units(units)}};
    return Using(name, request);
  };
  EXPECT_LT(Slack(share("1", 4), 1), Slack(share("1", 4), 0));
  EXPECT_EQ(Devices(Admit(share("1", 4), "a")), "a0");
  EXPECT_EQ(Devices(Admit(share("2", 7), "a")), "a1");
  EXPECT_LT(Slack(share("3", 3), 0), Slack(share("3", 3), 1));
  EXPECT_EQ(Devices(Admit(share("3", 3), "a")), "a1");
  EXPECT_EQ(Fits(share("4", 7)), Names{"b"});
}

TEST_F(ClaimConstraints, BadGpusAreSkippedAndSuspectOnesComeLast) {
  Set(Slice("a", 4));
  Set(GpuNode{.ref = {.name = "a"},
              .gpus = {{.uuid = "GPU-a0", .health = GpuHealth::kSuspect},
                       {.uuid = "GPU-a1", .health = GpuHealth::kQuarantined}},
              .cordoned = {"GPU-a2"}});
  EXPECT_EQ(Devices(Admit(Using("1", Request("r")), "a")), "a3");
  EXPECT_EQ(Devices(Admit(Using("2", Request("r")), "a")), "a0");
  EXPECT_THAT(Refusal(Using("3", Request("r")), "a"), HasSubstr("quarantined or cordoned"));
  Forget(GpuNode{.ref = {.name = "a"}});
  EXPECT_EQ(Fits(Using("3", Request("r"))), Names{"a"});
}

TEST_F(ClaimConstraints, AClassCanBackAnExtendedResource) {
  class_.extended_resource = "nvidia.com/gpu";
  Set(class_);
  Pod pod = MakePod("pod");
  pod.demands = std::make_shared<Demands>(Demands{.requests = {{kGpu, 2}}});
  EXPECT_TRUE(ChecksFor(pod).empty()) << "no node has such devices";
  Set(Slice("a", 3));
  const auto place = Admit(pod, "a");
  EXPECT_EQ(Devices(place), "a0 a1");
  EXPECT_THAT(place->grants.claims.at(0).extended_resources,
              testing::ElementsAre(testing::Pair("nvidia.com/gpu", "gpu")));
  EXPECT_EQ(Fits(Using("c", Request("r", 2))), Names{});
}

}  // namespace
}  // namespace muster
