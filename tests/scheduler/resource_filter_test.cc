#include "scheduler/resource_filter.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <vector>

namespace muster {
namespace {

Pod PodRequesting(const std::string& name, Resources requests, const std::string& node = "") {
  return {.ref = {"Pod", "ns", name},
          .demands = std::make_shared<const Demands>(Demands{.requests = std::move(requests)}),
          .node_name = node};
}

// Starts with the allowance for invented names used up.
class ResourceFilters : public testing::Test {
 protected:
  void SetUp() override {
    for (size_t i = 0; i < ResourceFilter::kMostUnoffered; ++i) {
      const Resources requests{{fmt::format("a.io/r{}", i), 1}};
      filter_.Set(PodRequesting("early", requests));
      ASSERT_EQ(passed_.back().demands->requests, requests);
    }
    passed_.clear();
  }

  std::vector<Pod> passed_;
  ResourceFilter filter_{[this](Object object) {
    if (Pod* pod = std::get_if<Pod>(&object)) passed_.push_back(std::move(*pod));
  }};
};

TEST_F(ResourceFilters, AnUnboundPodWaitsUntilSomethingOffersItsResource) {
  const std::pair<std::string, Object> offers[] = {
      {"b.io/node", Node{.allocatable = {{"b.io/node", 1}}}},
      {"b.io/class", ResourceClass{.resource_name = "b.io/class"}},
      {"b.io/dra", DeviceClass{.extended_resource = "b.io/dra"}},
      {"deviceclass.resource.kubernetes.io/nic", DeviceClass{.ref = {.name = "nic"}}},
  };
  for (const auto& [name, offer] : offers) {
    passed_.clear();
    filter_.Set(PodRequesting("p", {{name, 1}}));
    filter_.Set(offer);
    ASSERT_EQ(passed_.size(), 2) << name;
    EXPECT_EQ(passed_[0].problem, "it asks for " + name + ", which no node offers");
    EXPECT_TRUE(passed_[0].demands->requests.empty());
    EXPECT_EQ(passed_[1].problem, "");
    EXPECT_EQ(passed_[1].demands->requests, (Resources{{name, 1}}));
  }
}

TEST_F(ResourceFilters, ABoundPodCountsInWhateverIsOfferedEvenIfItsNodeComesLater) {
  filter_.Set(PodRequesting("p", {{kCpu, 5}, {"b.io/invented", 1}, {"z.io/gpu", 2}}, "n1"));
  filter_.Set(Node{.allocatable = {{"b.io/unrelated", 1}}});
  filter_.Set(Node{.allocatable = {{"z.io/gpu", 8}}});
  ASSERT_EQ(passed_.size(), 2);
  EXPECT_EQ(passed_[0].demands->requests, (Resources{{kCpu, 5}}));
  EXPECT_EQ(passed_[1].demands->requests, (Resources{{kCpu, 5}, {"z.io/gpu", 2}}));
  EXPECT_EQ(passed_[1].problem, "");
}

TEST_F(ResourceFilters, APodThatIsGoneOrHasChangedDoesNotComeBackAsItWas) {
  filter_.Set(PodRequesting("gone", {{"b.io/x", 1}}));
  filter_.Remove(PodRequesting("gone", {}));
  filter_.Set(PodRequesting("changed", {{"b.io/x", 1}}));
  filter_.Set(PodRequesting("changed", {{kCpu, 1}}));
  passed_.clear();
  filter_.Set(Node{.allocatable = {{"b.io/x", 1}}});
  EXPECT_THAT(passed_, testing::IsEmpty());
}

}  // namespace
}  // namespace muster
