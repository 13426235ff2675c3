#include "agent/cluster/job_paces.h"

#include <gtest/gtest.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

namespace muster {
namespace {

TEST(JobPaces, IdsAreTheSameInEveryBuild) { EXPECT_EQ(JobId("a"), "af63dc4c8601ec8c"); }

TEST(JobPaces, AreReadBackFromABoundedSampleOfOtherNodes) {
  using boost::json::object;
  const Pace slow = {.throughput = 22, .work = 40, .clock = 100, .since = Time(std::chrono::hours(1000))};
  boost::json::array items;
  for (int node = 0; node < 20; ++node) {
    const JobPaces jobs = {{"job", node == 1 ? std::nullopt : std::optional(slow)}, {"other", Pace{}}};
    items.push_back(object{{"metadata", object{{"name", std::to_string(node)}, {"labels", JobLabelChanges({}, jobs)}}},
                           {"status", object{{"jobs", WriteJobPaces(jobs)}}}});
  }
  std::vector<std::optional<Pace>> expected(kNodesCompared, slow);
  expected.front().reset();
  JsonParser parser;
  EXPECT_EQ(ReadOtherNodes(parser.Parse(boost::json::serialize(object{{"items", items}})), "job", "0"), expected);
}

}  // namespace
}  // namespace muster
