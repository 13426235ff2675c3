#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/e2e/fixture.h"

namespace muster {
namespace {

using LiveLimits = ClusterTest;

StringMap InventedResources(int count) {
  StringMap requests;
  for (int i = 0; i < count; ++i) requests[fmt::format("a.io/r{}", i)] = "1";
  return requests;
}

TEST_F(LiveLimits, PodsWithManyResourceNamesWaitOrCountAndHoldUpNobody) {
  Apply(NodeManifest({.name = "n1", .gpus = 0, .allocatable = {{"z.io/gpu", "2"}}}));
  TestPod foreign{.name = "foreign", .scheduler = "other", .requests = InventedResources(2000)};
  foreign.requests["z.io/gpu"] = "1";
  RunOn("n1", foreign);
  Apply(PodManifest({.name = "huge", .requests = InventedResources(2000)}) +
        PodManifest({.name = "two", .requests = {{"z.io/gpu", "2"}}}));
  StartMuster();
  WaitForReason("huge", "the pod names 2000 resources, and Muster's limit is 100");
  WaitForReason("two", "z.io/gpu");

  Apply(PodManifest({.name = "early", .requests = {{"b.io/new", "1"}}}));
  WaitForReason("early", "it asks for b.io/new, which no node offers");
  Apply(NodeManifest({.name = "n2", .gpus = 0, .allocatable = {{"b.io/new", "1"}}}));
  WaitBound({"early"});
  EXPECT_EQ(NodeOf("two"), "");
}

}  // namespace
}  // namespace muster
