// Claims that wait for their first consumer, with the real volume controller completing each binding.

#include <fmt/format.h>

#include "tests/e2e/fixture.h"

namespace muster {
namespace {

class Volumes : public ClusterTest {
 protected:
  void SetUp() override {
    ClusterTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    if (!FindProgram("kube-controller-manager")) GTEST_SKIP() << "needs kube-controller-manager";
    Apply(GpuNodes(3));
    Adopt(control_plane().StartControllerManager("persistentvolume-binder-controller"));
  }

  void CreateClass(std::string_view provisioner, std::string_view more = {}) {
    Apply(
        fmt::format("{{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: late}}, "
                    "provisioner: {}, volumeBindingMode: WaitForFirstConsumer, {}}}",
                    provisioner, more));
  }

  void CreateVolume(const std::string& name, std::string_view node, std::string_view size, std::string_view more = {}) {
    Apply(fmt::format(R"(
apiVersion: v1
kind: PersistentVolume
metadata: {{name: {}}}
spec: {{
  storageClassName: late, accessModes: [ReadWriteOnce], local: {{path: /mnt/disk}},
  nodeAffinity: {{required: {{nodeSelectorTerms: [
    {{matchExpressions: [{{key: kubernetes.io/hostname, operator: In, values: [{}]}}]}}]}}}},
  capacity: {{storage: {}}}, {}}})",
                      name, node, size, more));
  }

  // A gang of two, each member with a claim of its own name.
  void CreateGangWithClaims() {
    for (const std::string& name : members_) {
      Apply(fmt::format(
                "{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: {}}}, spec: {{storageClassName: "
                "late, accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 10Gi}}}}}}}}",
                name) +
            PodManifest({.name = name,
                         .gpus = 1,
                         .gang = "job",
                         .min_members = 2,
                         .spec = "volumes: [{name: data, persistentVolumeClaim: {claimName: " + name + "}}]"}));
    }
  }

  ApiObject Claim(const std::string& name) { return api().Get("persistentvolumeclaims", name); }
  std::string SelectedNode(const std::string& claim) {
    return std::string(Claim(claim)["metadata"]["annotations"]["volume.kubernetes.io/selected-node"].String());
  }

  // Makes a volume for each claim on the node that the scheduler chose.
  void Provision() {
    for (const std::string& name : members_) {
      const std::string node = SelectedNode(name);
      if (node.empty() || api().Find("persistentvolumes", "for-" + name)) continue;
      CreateVolume("for-" + name, node, "10Gi",
                   fmt::format("claimRef: {{namespace: default, name: {}, uid: '{}'}}", name, Claim(name).uid()));
    }
  }

  const std::vector<std::string> members_ = PodNames(2, "job");
};

TEST_F(Volumes, EachMemberGetsALocalVolumeOfItsOwnOrNoneDoes) {
  CreateClass("kubernetes.io/no-provisioner");
  CreateVolume("on-n1", "n1", "1Gi");
  CreateVolume("on-n2", "n2", "10Gi");
  Eventually("the volume is available",
             [&] { return api().Get("persistentvolumes", "on-n2")["status"]["phase"].String() == "Available"; });
  CreateGangWithClaims();
  StartMuster();
  for (const std::string& pod : members_) WaitForReason(pod, "volume");
  EXPECT_FALSE(api().Get("persistentvolumes", "on-n2")["spec"]["claimRef"]);

  CreateVolume("on-n3", "n3", "10Gi");
  WaitBound(members_);
  EXPECT_NE(NodeOf("job-0"), NodeOf("job-1"));
  for (const std::string& pod : members_) EXPECT_EQ(Claim(pod)["spec"]["volumeName"].String(), "on-" + NodeOf(pod));
}

TEST_F(Volumes, APodIsBoundWhereItsVolumeWasProvisioned) {
  CreateClass("disks.example.com",
              "allowedTopologies: [{matchLabelExpressions: [{key: kubernetes.io/hostname, values: [n3]}]}]");
  CreateGangWithClaims();
  StartMuster();
  Eventually("both claims have a node", [&] { return SelectedNode("job-0") == "n3" && SelectedNode("job-1") == "n3"; });
  Settle();
  EXPECT_EQ(CountBound(members_), 0);

  AddStandIn([&] { Provision(); });
  WaitBound(members_);
  for (const std::string& pod : members_) {
    EXPECT_EQ(NodeOf(pod), "n3");
    EXPECT_EQ(Claim(pod)["spec"]["volumeName"].String(), "for-" + pod);
  }
}

}  // namespace
}  // namespace muster
