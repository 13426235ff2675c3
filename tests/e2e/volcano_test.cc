#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/e2e/fixture.h"

namespace muster {
namespace {

class Volcano : public ClusterTest {
 protected:
  void StartAsVolcano() { StartMuster({.flags = {"--scheduler-name=volcano"}}); }

  void CreateGroup(const std::string& name, int members, const std::string& more_spec = {}) {
    Apply(
        fmt::format("{{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {{name: {}}}, "
                    "spec: {{minMember: {}, queue: default, {}}}}}",
                    name, members, more_spec));
  }

  void CreateMembers(const std::string& group, int count, const std::string& scheduler = "volcano") {
    Apply(PodManifests(
        count,
        {.name = group, .gpus = 8, .scheduler = scheduler, .annotations = {{"scheduling.k8s.io/group-name", group}}}));
  }

  ApiObject GroupNamed(const std::string& name) { return api().Get("podgroups.scheduling.volcano.sh", name); }

  void WaitForPhase(const std::string& group, const std::string& phase) {
    Eventually(group + " is " + phase, [&] { return GroupNamed(group)["status"]["phase"].String() == phase; });
  }

  // As the training operator runs a job: it creates no pod until the group is admitted.
  void RunJobThroughItsPhases() {
    Apply(GpuNodes(2));
    RunOn("n1", {.name = "in-the-way", .gpus = 1, .scheduler = "default-scheduler"});
    StartAsVolcano();
    CreateGroup("job", 2, "minResources: {nvidia.com/gpu: '8'}");
    WaitForPhase("job", "Inqueue");

    CreateMembers("job", 2);
    Eventually("the group says why it waits", [&] {
      const ApiObject group = GroupNamed("job");
      const Json condition = group.Condition("Unschedulable");
      return condition["status"].String() == "True" && condition["reason"].String() == "NotEnoughResources";
    });
    EXPECT_THAT(std::string(GroupNamed("job").Condition("Unschedulable")["message"].String()),
                testing::HasSubstr("nvidia.com/gpu"));
    EXPECT_EQ(GroupNamed("job")["status"]["phase"].String(), "Inqueue");
    EXPECT_EQ(CountBound(PodNames(2, "job")), 0);

    Finish({"in-the-way"});
    WaitBound(PodNames(2, "job"));
    WaitForPhase("job", "Running");
    Eventually("two are counted as running", [&] { return GroupNamed("job")["status"]["running"].Int() == 2; });
    EXPECT_EQ(GroupNamed("job").Condition("Scheduled")["status"].String(), "True");

    Finish(PodNames(2, "job"));
    WaitForPhase("job", "Completed");
    EXPECT_EQ(GroupNamed("job")["status"]["succeeded"].Int(), 2);
    EXPECT_EQ(GroupNamed("job")["spec"]["minMember"].Int(), 2);
  }
};

TEST_F(Volcano, AGroupGoesThroughItsPhases) { RunJobThroughItsPhases(); }

TEST_F(Volcano, AGroupGoesThroughItsPhasesUnderTheRealCrds) {
  const std::filesystem::path crds = "../shared/peers/crds";
  if (!std::filesystem::exists(crds)) GTEST_SKIP() << crds << " is absent";
  UseOwnControlPlane();
  for (const auto& entry : std::filesystem::recursive_directory_iterator(crds)) {
    if (entry.is_regular_file()) api().ApplyFile(entry.path());
  }
  RunJobThroughItsPhases();

  Apply("{apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {name: other}, spec: {minMember: 2}}" +
        PodManifests(2, {.name = "other",
                         .gpus = 8,
                         .scheduler = "volcano",
                         .labels = {{"scheduling.x-k8s.io/pod-group", "other"}}}));
  WaitBound(PodNames(2, "other"));
  Eventually("the scheduler-plugins group is Running", [&] {
    return api().Get("podgroups.scheduling.x-k8s.io", "other")["status"]["phase"].String() == "Running";
  });
}

TEST_F(Volcano, AGroupWithNoPodsIsAdmittedOnlyUnderThatName) {
  Apply(GpuNodes(1));
  CreateGroup("empty", 1);
  CreateGroup("ours", 1);
  CreateMembers("ours", 1, "muster");
  StartMuster();
  WaitForPhase("ours", "Running");
  Settle();
  EXPECT_FALSE(GroupNamed("empty")["status"]);
}

TEST_F(Volcano, AGroupWithNoPodsSaysWhyItIsMalformed) {
  Apply(
      "{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, "
      "metadata: {name: bad, annotations: {muster.dev/max-runtime: soon}}, spec: {minMember: 1}}");
  StartAsVolcano();
  WaitForPhase("bad", "Pending");
  EXPECT_THAT(std::string(GroupNamed("bad").Condition("Unschedulable")["message"].String()),
              testing::HasSubstr("max-runtime"));
}

TEST_F(Volcano, GroupsOfOtherSchedulersPodsAreLeftAlone) {
  Apply(GpuNodes(1));
  CreateGroup("theirs", 1);
  CreateMembers("theirs", 1, "another-scheduler");
  CreateGroup("empty", 1);
  StartAsVolcano();
  WaitForPhase("empty", "Inqueue");
  Settle("volcano");
  EXPECT_FALSE(GroupNamed("theirs")["status"]);
  EXPECT_FALSE(api().Get("pods", "theirs-0").Condition("PodScheduled"));
}

}  // namespace
}  // namespace muster
