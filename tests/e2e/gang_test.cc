#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "tests/e2e/fixture.h"

namespace muster {
namespace {

using Gangs = ClusterTest;
using testing::AllOf;
using testing::HasSubstr;

TEST_F(Gangs, InterleavedJobsDoNotDeadlock) {
  Apply(GpuNodes(3));
  StartMuster();
  Settle();
  const auto member = [](const std::string& job, int index) {
    return PodManifest({.name = fmt::format("{}-{}", job, index), .gpus = 8, .gang = job, .min_members = 3});
  };
  const auto a = PodNames(3, "a");
  const auto b = PodNames(3, "b");
  Apply(member("a", 0) + member("b", 0) + member("a", 1) + member("b", 1));
  Settle();
  EXPECT_EQ(CountBound(a) + CountBound(b), 0);

  Apply(member("a", 2) + member("b", 2));
  WaitBound(a);
  Settle();
  EXPECT_EQ((std::set{NodeOf("a-0"), NodeOf("a-1"), NodeOf("a-2")}).size(), 3);
  EXPECT_EQ(CountBound(b), 0);

  Finish(a);
  WaitBound(b);
}

TEST_F(Gangs, WaitingPodsGetTheCauseInNumbersAndBoundOnesAnEvent) {
  Apply(GpuNodes(3) + NodeManifest({.name = "no-gpus", .gpus = 0}) +
        NodeManifest({.name = "tainted", .spec = "taints: [{key: repair, effect: NoSchedule}]"}) +
        PodManifests(4, {.name = "train", .gpus = 8, .gang = "train", .min_members = 4}));
  StartMuster();
  const auto cause =
      AllOf(HasSubstr("train"), HasSubstr("4 x 8 nvidia.com/gpu"), HasSubstr("3 fit"), HasSubstr("taint"));
  for (const std::string& pod : PodNames(4, "train")) {
    EXPECT_THAT(WaitForReason(pod), cause);
    EXPECT_EQ(api().Get("pods", pod).Condition("PodScheduled")["reason"].String(), "Unschedulable");
    EXPECT_THAT(WaitForEvent(pod, "FailedScheduling"), cause);
  }

  api().Patch("nodes", "tainted", "spec: {taints: null}");
  WaitBound(PodNames(4, "train"));
  for (const std::string& pod : PodNames(4, "train")) {
    EXPECT_THAT(WaitForEvent(pod, "Scheduled"), HasSubstr(NodeOf(pod)));
    EXPECT_EQ(api().Get("pods", pod).Condition("PodScheduled")["status"].String(), "True");
  }
}

TEST_F(Gangs, AnUnchangedReasonIsNotWrittenAgainEvenAfterARestart) {
  Apply(GpuNodes(1) + PodManifest({.name = "large", .gpus = 16}));
  Process& first = StartMuster();
  WaitForReason("large");
  const auto version = [&] { return std::string(api().Get("pods", "large")["metadata"]["resourceVersion"].String()); };
  const std::string written = version();
  Settle();
  EXPECT_EQ(first.Stop(), 0);
  StartMuster();
  Settle();
  EXPECT_EQ(version(), written);
}

TEST_F(Gangs, GatedMembersAreLeftAloneAndReadAgainWhenLifted) {
  Apply(GpuNodes(3) + PodManifests(2, {.name = "job",
                                       .gpus = 4,
                                       .gang = "job",
                                       .min_members = 2,
                                       .spec = "schedulingGates: [{name: kueue.x-k8s.io/admission}]"}));
  StartMuster();
  const auto lift = [&](const std::string& pod, const std::string& node) {
    api().Patch("pods", pod, "spec: {schedulingGates: null, nodeSelector: {kubernetes.io/hostname: " + node + "}}");
  };
  lift("job-0", "n3");
  Settle();
  EXPECT_EQ(CountBound({"job-0", "job-1"}), 0);
  EXPECT_EQ(api().Get("pods", "job-1").Condition("PodScheduled")["reason"].String(), "SchedulingGated");

  lift("job-1", "n2");
  WaitBound({"job-0", "job-1"});
  EXPECT_EQ(NodeOf("job-0"), "n3");
  EXPECT_EQ(NodeOf("job-1"), "n2");
}

TEST_F(Gangs, AMalformedObjectAffectsOnlyItself) {
  Apply(GpuNodes(1) +
        PodManifest({.name = "bad-size",
                     .gpus = 1,
                     .labels = {{"muster.dev/gang", "bad"}},
                     .annotations = {{"muster.dev/min-members", "several"}}}) +
        PodManifest({.name = "bad-group", .gpus = 1, .labels = {{"scheduling.x-k8s.io/pod-group", "broken"}}}) +
        PodManifest({.name = "good", .gpus = 4}) + R"(
---
{apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {name: broken}, spec: {minMember: [1]}})");
  // A bound pod counts against its node, whatever else is wrong with it.
  RunOn("n1", {.name = "bad-but-running", .gpus = 4, .annotations = {{"muster.dev/max-runtime", "a while"}}});
  StartMuster();
  WaitBound({"good"});
  EXPECT_THAT(WaitForReason("bad-size"), AllOf(HasSubstr("min-members"), HasSubstr("several")));
  EXPECT_THAT(WaitForReason("bad-group"), HasSubstr("minMember"));
  Apply(PodManifest({.name = "no-room", .gpus = 1}));
  WaitForReason("no-room", "nvidia.com/gpu");

  api().Delete("pods", "good");
  api().Patch("pods", "bad-size", "metadata: {annotations: {muster.dev/min-members: '1'}}");
  api().Patch("podgroups.scheduling.x-k8s.io", "broken", "spec: {minMember: 1}");
  WaitBound({"bad-size", "bad-group", "no-room"});
}

TEST_F(Gangs, NeedsNoCrdsAndOutlivesTheApiServer) {
  UseOwnControlPlane();
  Apply(GpuNodes(2) + PodManifests(2, {.name = "before", .gpus = 8, .gang = "before", .min_members = 2}));
  StartMuster();
  WaitBound(PodNames(2, "before"));

  control_plane().StopApiServer();
  control_plane().StartApiServer();
  Apply(PodManifests(2, {.name = "after", .gpus = 8, .gang = "after", .min_members = 2}));
  WaitForReason("after-0", "nvidia.com/gpu");
  Finish(PodNames(2, "before"));
  WaitBound(PodNames(2, "after"));
}

}  // namespace
}  // namespace muster
