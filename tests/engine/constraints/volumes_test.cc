#include <gtest/gtest.h>

#include "tests/engine/constraints/rig.h"

namespace muster {
namespace {

// Nodes a1 and a2 in zone a and b1 in zone b; a class of local volumes, and one that is provisioned on demand.
class VolumeConstraints : public testing::Test, public ConstraintRig {
 protected:
  static constexpr const char* kZone = "topology.kubernetes.io/zone";

  VolumeConstraints() {
    SetNode("a1", {{kZone, "a"}});
    SetNode("a2", {{kZone, "a"}});
    SetNode("b1", {{kZone, "b"}});
    Set(StorageClass{
        .ref = {.name = "local"}, .provisioner = "kubernetes.io/no-provisioner", .waits_for_consumer = true});
    Set(cloud_);
  }
  static Pod Using(const Names& claims) {
    Relations relations;
    for (const std::string& claim : claims) relations.volume_claims.push_back({claim});
    return MakePod("pod", {}, relations);
  }
  static VolumeClaim Claim(const std::string& name, const std::string& storage_class, int64_t size = 1) {
    return {.ref = {"PersistentVolumeClaim", "default", name, name + "-uid"},
            .storage_class = storage_class,
            .access = {.read_write_once = true},
            .size = size};
  }
  static Volume Local(const std::string& name, const std::string& node, int64_t size) {
    return {.ref = {.name = name},
            .available = true,
            .storage_class = "local",
            .access = {.read_write_once = true},
            .size = size,
            .node_affinity = SelectNodes("kubernetes.io/hostname", node)};
  }
  // A claim named as the volume that it is bound to.
  void SetBound(const Volume& volume, AccessModes access = {}) {
    Set(volume);
    Set(VolumeClaim{.ref = {.ns = "default", .name = volume.ref.name},
                    .volume_name = volume.ref.name,
                    .bind_completed = true,
                    .access = access});
  }

  StorageClass cloud_{.ref = {.name = "cloud"}, .provisioner = "disk.example.com", .waits_for_consumer = true};
};

TEST_F(VolumeConstraints, UnusableClaimsAreProblems) {
  Pod pod = MakePod("pod", {}, {.volume_claims = {{"data", /*generated=*/true}}});
  EXPECT_EQ(Problem(Using({"data"})), "volume claim data does not exist");
  EXPECT_EQ(Problem(pod), "volume claim data has not been created yet");
  const struct {
    VolumeClaim claim;
    const char* problem;
  } cases[] = {
      {{.controller_uid = "another"}, "was not created for this pod"},
      {{.terminating = true}, "is being deleted"},
      {{.lost = true, .volume_name = "pv"}, "has lost its volume pv"},
      {{.controller_uid = "pod-uid"}, "is not bound yet"},
      {{.controller_uid = "pod-uid", .storage_class = "x"}, "is not bound, and its storage class x does not exist"},
      {{.controller_uid = "pod-uid", .volume_name = "pv"}, "is not yet bound to its volume pv"},
      {{.controller_uid = "pod-uid", .volume_name = "pv", .bind_completed = true},
       "is bound to volume pv, which does not exist"},
  };
  for (auto [claim, problem] : cases) {
    claim.ref = {.ns = "default", .name = "data"};
    Set(claim);
    EXPECT_EQ(Problem(pod), std::string("volume claim data ") + problem);
  }
}

TEST_F(VolumeConstraints, BoundVolumesLimitNodesByAffinityAndZone) {
  SetNode("zoneless");
  SetBound(Local("disk", "a2", 1));
  SetBound({.ref = {.name = "zonal"}, .labels = {{"failure-domain.beta.kubernetes.io/zone", "c__b"}}});
  EXPECT_EQ(Fits(Using({"disk"})), Names{"a2"});
  EXPECT_EQ(Fits(Using({"zonal"})), (Names{"b1", "zoneless"}));
}

TEST_F(VolumeConstraints, EachClaimTakesTheSmallestFreeVolumeThatFits) {
  for (const int size : {5, 10, 20, 40}) Set(Local("pv" + std::to_string(size), "a1", size));
  Set(Claim("big", "local", 10));
  Set(Claim("small", "local", 8));
  Set(Claim("late", "local", 30));
  Set(Claim("last", "local", 30));
  const Pod pod = Using({"big", "small"});
  ASSERT_EQ(Fits(pod), Names{"a1"});
  const auto volumes = Admit(pod, "a1")->grants.volumes;
  ASSERT_EQ(volumes.size(), 2U);
  EXPECT_EQ(volumes[0].claim.name + volumes[0].volume.name, "smallpv10");
  EXPECT_EQ(volumes[1].claim.name + volumes[1].volume.name, "bigpv20");

  const auto late = Admit(Using({"late"}), "a1");
  EXPECT_EQ(Refusal(Using({"last"}), "a1"), "have no volume for a claim");
  Remove(late);
  EXPECT_EQ(Fits(Using({"last"})), Names{"a1"});
}

TEST_F(VolumeConstraints, UnsuitableVolumesAreSkipped) {
  Set(Claim("data", "local"));
  void (*const spoilers[])(Volume&) = {
      [](Volume& v) { v.available = false; },   [](Volume& v) { v.terminating = true; },
      [](Volume& v) { v.block = true; },        [](Volume& v) { v.access = {.read_only_many = true}; },
      [](Volume& v) { v.storage_class = "x"; }, [](Volume& v) { v.claim = {.ns = "default", .name = "other"}; },
  };
  for (const auto& spoil : spoilers) {
    Volume volume = Local("pv", "a1", 1);
    spoil(volume);
    Set(volume);
    EXPECT_EQ(Fits(Using({"data"})), Names{}) << &spoil - spoilers;
  }
}

TEST_F(VolumeConstraints, AVolumeSetAsideForTheClaimIsItsOnlyChoice) {
  Set(Claim("data", "local"));
  Set(Local("free", "a1", 1));
  Volume mine = Local("mine", "b1", 9);
  mine.claim = {.ns = "default", .name = "data"};
  Set(mine);
  EXPECT_EQ(Fits(Using({"data"})), Names{"b1"});
}

TEST_F(VolumeConstraints, MembersThatShareAClaimFollowTheFirst) {
  Set(Local("pv-a", "a1", 1));
  Set(Local("pv-b", "b1", 1));
  Set(Claim("disk", "local"));
  Set(Claim("new", "cloud"));
  VolumeClaim shared = Claim("shared", "cloud");
  shared.access = {.read_write_many = true};
  Set(shared);
  const auto first = Admit(Using({"disk", "new", "shared"}), "a1");
  EXPECT_EQ(Fits(Using({"disk"})), Names{"a1"});
  EXPECT_EQ(Fits(Using({"new"})), Names{"a1"});
  EXPECT_EQ(Fits(Using({"shared"})), (Names{"a1", "a2"}));
  EXPECT_TRUE(Admit(Using({"shared"}), "a2")->grants.volumes.empty());
  Remove(first);
  EXPECT_EQ(Fits(Using({"disk"})), (Names{"a1", "b1"}));
}

TEST_F(VolumeConstraints, ProvisioningHonoursTopologyCapacityAndSelectedNode) {
  VolumeClaim claim = Claim("data", "cloud", 10);
  Set(claim);
  const Pod pod = Using({"data"});
  EXPECT_EQ(Fits(pod), (Names{"a1", "a2", "b1"}));
  cloud_.allowed_topologies = SelectNodes(kZone, "a");
  Set(cloud_);
  EXPECT_EQ(Fits(pod), (Names{"a1", "a2"}));
  Set(CsiDriver{.ref = {.name = cloud_.provisioner}, .reports_capacity = true});
  Set(StorageCapacity{{.name = "low"}, "cloud", Select("kubernetes.io/hostname", "a1"), 9});
  Set(StorageCapacity{{.name = "high"}, "cloud", Select("kubernetes.io/hostname", "a2"), 10});
  EXPECT_EQ(Fits(pod), Names{"a2"});
  claim.selected_node = "a1";
  Set(claim);
  EXPECT_EQ(Fits(pod), Names{});
}

TEST_F(VolumeConstraints, AttachLimitsCountEachVolumeOnce) {
  Set(AttachLimits{.ref = {.name = "a1"}, .by_driver = {{cloud_.provisioner, 2}}});
  for (const char* name : {"x", "y"})
    SetBound({.ref = {.name = name}, .csi_driver = cloud_.provisioner, .handle = name});
  Set(Claim("new", "cloud"));
  Add(Using({"x"}), "a1");
  Add(Using({"x"}), "a1");
  EXPECT_EQ(Refusal(Using({"x", "y"}), "a1"), "");
  EXPECT_EQ(Refusal(Using({"y", "new"}), "a1"), "cannot attach more volumes");
  Add(Using({"y", "new"}), "a1");
  EXPECT_EQ(Refusal(Using({"x"}), "a1"), "") << "over the limit, but it attaches nothing new";
}

TEST_F(VolumeConstraints, ReadWriteOncePodHasOneUser) {
  SetBound({.ref = {.name = "solo"}}, {.read_write_once_pod = true});
  const auto user = Add(Using({"solo"}), "a1");
  EXPECT_EQ(Fits(Using({"solo"})), Names{});
  Remove(user);
  EXPECT_EQ(Fits(Using({"solo"})).size(), 3U);
}

}  // namespace
}  // namespace muster
