#include "objects/gangs/linker.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "tests/objects/reading.h"

namespace muster {
namespace {

using testing::HasSubstr;

// What the engine would know after these manifests.
class LinkedCluster {
 public:
  void Apply(const std::string& yaml) { linker_.Set(WithManifest(yaml, ReadLeniently)); }
  void Delete(const std::string& yaml) { linker_.Remove(RefOf(WithManifest(yaml, ReadLeniently))); }
  const Pod& pod() const { return std::get<Pod>(latest_.at("Pod/default/x")); }
  const Group& group(const ObjectRef& ref) const { return std::get<Group>(latest_.at(ref.Key())); }
  int passed_on() const { return passed_on_; }

 private:
  std::map<std::string, Object> latest_;
  int passed_on_ = 0;
  GangLinker linker_{[this](const Object& object) {
    latest_.insert_or_assign(RefOf(object).Key(), object);
    ++passed_on_;
  }};
};

// Watches deliver different kinds in no particular order.
template <typename Check>
void InEveryOrder(const std::vector<std::string>& manifests, Check check) {
  std::vector<size_t> order(manifests.size());
  std::iota(order.begin(), order.end(), 0);
  do {
    SCOPED_TRACE(fmt::to_string(fmt::join(order, " ")));
    LinkedCluster cluster;
    for (const size_t i : order) cluster.Apply(manifests[i]);
    check(cluster);
  } while (std::ranges::next_permutation(order).found);
}

std::string Named(std::string yaml, std::string_view name) { return yaml.replace(yaml.find("name: x") + 6, 1, name); }

std::string JobYaml(std::string_view name, int size, std::string_view metadata, std::string_view status = "") {
  return Named(Yaml("batch/v1", "Job",
                    fmt::format("spec: {{parallelism: {}, template: $T}}\nstatus: {{{}}}", size, status), metadata),
               name);
}

std::string PodOfJob(std::string_view metadata = "") {
  return PodYaml(
      fmt::format("ownerReferences: [{{apiVersion: batch/v1, kind: Job, name: a, controller: true}}], {}", metadata));
}

std::string NativeYaml(std::string_view kind, std::string_view name, std::string_view spec) {
  return Named(Yaml("scheduling.k8s.io/v1alpha3", kind, fmt::format("spec: {{{}}}", spec)), name);
}

TEST(Linker, AJobLendsItsLabelsAndMakesNoGang) {
  const std::string job = JobYaml(
      "a", 4, "labels: {muster.dev/queue: q}, annotations: {muster.dev/needs: ssd, muster.dev/preemptible: 'false'}");
  InEveryOrder({job, PodOfJob("annotations: {muster.dev/preemptible: 'true'}")}, [](const LinkedCluster& cluster) {
    EXPECT_FALSE(cluster.pod().membership);
    EXPECT_FALSE(cluster.pod().links);
    EXPECT_EQ(*cluster.pod().wishes, (Wishes{.queue = "q", .preemptible = true}));
    EXPECT_THAT(cluster.pod().demands->needs, testing::ElementsAre("ssd"));
  });
}

TEST(Linker, ALabelledGangIsAsLargeAsItsUnfinishedOwners) {
  const std::string label = "labels: {muster.dev/gang: g}";
  InEveryOrder({JobYaml("a", 4, label), JobYaml("b", 1, label),
                JobYaml("old", 9, label, "conditions: [{type: Complete, status: 'True'}]"), PodOfJob()},
               [&](LinkedCluster& cluster) {
                 EXPECT_EQ(cluster.pod().membership->group.Key(), "muster.dev/gang/default/g");
                 EXPECT_EQ(cluster.pod().membership->min_members, 5);
                 cluster.Delete(JobYaml("b", 1, label));
                 EXPECT_EQ(cluster.pod().membership->min_members, 4);
               });
}

TEST(Linker, AStatedMinimumWinsOverTheOwnersSize) {
  const std::string least = "annotations: {muster.dev/min-members: '2'}";
  const auto has_two = [](const LinkedCluster& cluster) {
    EXPECT_EQ(cluster.pod().membership->min_members, 2);
    EXPECT_EQ(cluster.pod().problem, "");
  };
  InEveryOrder({JobYaml("a", 4, "labels: {muster.dev/gang: g}"), PodOfJob(least)}, has_two);
  InEveryOrder({JobYaml("a", 4, "labels: {muster.dev/gang: g}, " + least), PodOfJob()}, has_two);
}

TEST(Linker, ABadLabelOnTheOwnerIsItsPodsProblem) {
  InEveryOrder(
      {JobYaml("a", 1, "annotations: {muster.dev/max-runtime: soon}"), PodOfJob()}, [](const LinkedCluster& cluster) {
        EXPECT_THAT(cluster.pod().problem, testing::AllOf(HasSubstr("Job a"), HasSubstr("muster.dev/max-runtime")));
      });
}

TEST(Linker, OnlyAChangeThatMattersPassesALivePodOnAgain) {
  LinkedCluster cluster;
  cluster.Apply(JobYaml("a", 2, "labels: {muster.dev/gang: g}"));
  cluster.Apply(PodOfJob());
  cluster.Apply(JobYaml("a", 2, "labels: {muster.dev/gang: g}", "active: 1"));
  EXPECT_EQ(cluster.passed_on(), 3);
  cluster.Delete(PodOfJob());
  cluster.Apply(JobYaml("a", 3, "labels: {muster.dev/gang: g}"));
  EXPECT_EQ(cluster.passed_on(), 4);
}

TEST(Linker, OnlyABasicPodGroupYieldsToTheLabel) {
  const std::string pod = PodYaml("labels: {muster.dev/gang: g}", "schedulingGroup: {podGroupName: pg}");
  const std::string rack = ", schedulingConstraints: {topology: [{key: rack}]}";
  InEveryOrder({NativeYaml("PodGroup", "pg", "schedulingPolicy: {basic: {}}" + rack), pod},
               [](const LinkedCluster& cluster) {
                 EXPECT_EQ(cluster.pod().membership->group.name, "g");
                 EXPECT_EQ(cluster.pod().wishes->topology.required_level, "rack");
               });
  InEveryOrder({NativeYaml("PodGroup", "pg", "schedulingPolicy: {gang: {minCount: 2}}"), pod},
               [](const LinkedCluster& cluster) { EXPECT_EQ(cluster.pod().membership->group.name, "pg"); });
}

std::string LeafYaml(std::string_view name, std::string_view parent, int size) {
  return NativeYaml(
      "PodGroup", name,
      fmt::format("parentCompositePodGroupName: {}, schedulingPolicy: {{gang: {{minCount: {}}}}}", parent, size));
}

std::string PodOfLeaf() { return PodYaml("", "schedulingGroup: {podGroupName: a}"); }

TEST(Linker, ACompositeIsOneTree) {
  InEveryOrder({NativeYaml("CompositePodGroup", "top", "schedulingPolicy: {gang: {minGroupCount: 1}}"),
                NativeYaml("CompositePodGroup", "mid",
                           "parentCompositePodGroupName: top, schedulingPolicy: {gang: {minGroupCount: 1}}, "
                           "schedulingConstraints: {topology: [{key: rack}]}"),
                LeafYaml("a", "mid", 4), LeafYaml("b", "mid", 2), PodOfLeaf()},
               [](const LinkedCluster& cluster) {
                 const Group& top = cluster.group(cluster.pod().membership->group);
                 EXPECT_EQ(top.problem, "");
                 EXPECT_EQ(top.min_members, 2);
                 ASSERT_EQ(TreeSummary(top.subgroups), "mid=1x2@rack(1 of a=0x4 b=0x2)");
                 EXPECT_TRUE(top.subgroups[0].children[0].selector.Matches(cluster.pod().labels));
                 EXPECT_FALSE(top.subgroups[0].children[1].selector.Matches(cluster.pod().labels));
               });
}

TEST(Linker, ACompositeThatCannotStartSaysWhy) {
  const std::pair<const char*, const char*> cases[] = {
      {"schedulingPolicy: {gang: {minGroupCount: 2}}", "only 1 of its groups"},
      {"parentCompositePodGroupName: top", "cycle"}};
  for (const auto& c : cases) {
    InEveryOrder({NativeYaml("CompositePodGroup", "top", c.first), LeafYaml("a", "top", 1), PodOfLeaf()},
                 [&](const LinkedCluster& cluster) {
                   EXPECT_THAT(cluster.group(cluster.pod().membership->group).problem, HasSubstr(c.second));
                 });
  }
}

TEST(Linker, ABasicCompositeLeavesItsGroupsApart) {
  InEveryOrder(
      {NativeYaml("CompositePodGroup", "top", "schedulingPolicy: {basic: {}}"), LeafYaml("a", "top", 1), PodOfLeaf()},
      [](const LinkedCluster& cluster) { EXPECT_EQ(cluster.pod().membership->group.name, "a"); });
}

TEST(Linker, KoordinatorsPodGroupsMayFormAGroupOfGangs) {
  InEveryOrder({Yaml("scheduling.sigs.k8s.io/v1alpha1", "PodGroup", "spec: {minMember: 3}",
                     R"(annotations: {gang.scheduling.koordinator.sh/groups: '["default/x", "default/y"]'})"),
                PodYaml("labels: {pod-group.scheduling.sigs.k8s.io: x}")},
               [](const LinkedCluster& cluster) {
                 EXPECT_EQ(cluster.pod().membership->group.name, "x+y");
                 EXPECT_THAT(cluster.pod().membership->role_minimums,
                             testing::ElementsAre(testing::Pair("x", 3), testing::Pair("y", 1)));
               });
}

TEST(Linker, ATrainJobLendsItsLabelsToItsJobSet) {
  InEveryOrder({Yaml("trainer.kubeflow.org/v1alpha1", "TrainJob", "", "labels: {muster.dev/queue: q}"),
                Yaml("jobset.x-k8s.io/v1alpha2", "JobSet", "spec: {replicatedJobs: []}",
                     "ownerReferences: [{apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, name: x, "
                     "controller: true}]")},
               [](const LinkedCluster& cluster) {
                 EXPECT_EQ(cluster.group({"jobset.x-k8s.io/JobSet", "default", "x"}).wishes.queue, "q");
               });
}

}  // namespace
}  // namespace muster
