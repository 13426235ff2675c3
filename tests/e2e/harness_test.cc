// The other tests lean on the harness to notice what goes wrong, so it has tests of its own.

#include <gmock/gmock.h>

#include "tests/e2e/fixture.h"

namespace muster {
namespace {

using Harness = ClusterTest;

TEST_F(Harness, KubeletRejectsThePodThatOvercommitsItsNode) {
  rejections_expected_ = true;
  Apply(GpuNodes(1) + PodManifest({.name = "first", .gpus = 6, .spec = "nodeName: n1"}) +
        PodManifest({.name = "excess", .gpus = 4, .spec = "nodeName: n1"}) +
        PodManifest({.name = "last", .gpus = 2, .spec = "nodeName: n1"}));
  kubelets().Sync();
  EXPECT_THAT(kubelets().rejected(), testing::ElementsAre("default/excess"));
  EXPECT_EQ(api().Get("pods", "excess")["status"]["phase"].String(), "Failed");
  EXPECT_EQ(api().Get("pods", "last").Condition("Ready")["status"].String(), "True");

  api().MustCall("DELETE", "/api/v1/namespaces/default/pods/first");
  EXPECT_TRUE(api().Find("pods", "first"));
  kubelets().Sync();
  EXPECT_FALSE(api().Find("pods", "first"));
}

TEST_F(Harness, WipeLeavesNothingBehind) {
  Apply(GpuNodes(1) + PodManifest({.name = "stubborn", .metadata = "finalizers: [example.com/keep]"}) + R"(
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: team}, status: {state: Open}})");
  EXPECT_EQ(api().Get("queues.scheduling.volcano.sh", "team")["status"]["state"].String(), "Open");
  control_plane().Wipe();
  for (const char* kind : {"nodes", "pods", "queues.scheduling.volcano.sh"}) {
    EXPECT_TRUE(api().List(kind).empty()) << kind;
  }
}

}  // namespace
}  // namespace muster
