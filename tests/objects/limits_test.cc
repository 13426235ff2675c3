#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "objects/core/pod_size.h"
#include "objects/gpus/admission.h"
#include "tests/objects/reading.h"

namespace muster {
namespace {

// `pattern` for 0, 1 and so on, with commas between.
std::string Numbered(size_t count, std::string_view pattern) {
  std::string text;
  for (size_t i = 0; i < count; ++i) text += (i > 0 ? "," : "") + fmt::format(fmt::runtime(pattern), i);
  return text;
}

std::string PodWithSpec(const std::string& spec) {
  return fmt::format(
      R"({{"apiVersion": "v1", "kind": "Pod", "metadata": {{"name": "x"}}, "spec": {{"schedulerName": "muster", {}}}}})",
      spec);
}

std::string ManyContainers(size_t count) {
  return R"("initContainers": [{}], "containers": [)" +
         Numbered(count - 1, R"({{"name": "c{}", "resources": {{"limits": {{"cpu": "1m"}}}}}})") + "]";
}

std::string ManyNames(size_t count) {
  return R"("containers": [{"resources": {"requests": {"cpu": 1}}}, {"resources": {"limits": {"cpu": 1, )" +
         Numbered(count - 1, R"("a.io/r{}": 1)") + "}}}]";
}

TEST(Limits, APodPastThemWaitsAndSaysWhy) {
  const std::pair<std::string, const char*> cases[] = {
      {ManyContainers(kMostContainers), ""},
      {ManyContainers(kMostContainers + 1), "spec: the pod has 1001 containers, and Muster's limit is 1000"},
      {ManyNames(kMostResourcesOfPod), ""},
      {ManyNames(kMostResourcesOfPod + 1), "spec: the pod names 101 resources, and Muster's limit is 100"},
  };
  for (const auto& [spec, problem] : cases) {
    const Pod pod = ReadAs<Pod>(PodWithSpec(spec));
    EXPECT_EQ(pod.problem, problem);
    EXPECT_EQ(pod.demands->requests.Find(kCpu).has_value(), pod.problem.empty());
  }
}

TEST(Limits, ABoundPodPastThemCountsInFull) {
  const Pod pod = ReadAs<Pod>(PodWithSpec(fmt::format(
      R"("nodeName": "n1", "initContainers": [{}], "containers": [{}])",
      Numbered(1500,
               R"({{"restartPolicy": "Always", "resources": {{"limits": {{"a.io/s{}": 1, "cpu": "1m"}}}}}}, {{}})"),
      Numbered(1500, R"({{"resources": {{"limits": {{"a.io/c{}": 2, "cpu": "1m", "z.io/gpu": 1}}}}}})"))));
  const Resources& requests = pod.demands->requests;
  EXPECT_EQ(requests.size(), 3003);
  EXPECT_EQ(requests.Get(kCpu), 3000);
  EXPECT_EQ(requests.Get("z.io/gpu"), 1500);
  EXPECT_EQ(requests.Get("a.io/c1499"), 2);
}

TEST(Limits, AdmissionLeavesAPodPastThemAsItIs) {
  const auto rewrites = [](size_t containers) {
    JsonParser parser;
    const std::string pod =
        R"({"metadata": {"annotations": {"gpu-fraction": "0.5"}}, "spec": {"schedulerName": "muster", )" +
        ManyContainers(containers) + "}}";
    return GpuAdmission({}).Admit(parser.Parse(pod), "ml").has_value();
  };
  EXPECT_TRUE(rewrites(kMostContainers));
  EXPECT_FALSE(rewrites(kMostContainers + 1));
}

TEST(Limits, ANodePastThemIsUnreadable) {
  const auto problem = [](size_t names) {
    const std::string status = "status: {allocatable: {" + Numbered(names, "a.io/r{}: 1") + "}}";
    return ReadLenientlyAs<Node>(Yaml("v1", "Node", status)).problem;
  };
  EXPECT_EQ(problem(kMostListedResources), "");
  EXPECT_EQ(problem(kMostListedResources + 1),
            "status.allocatable: this lists 1001 resources, and Muster's limit is 1000");
}

}  // namespace
}  // namespace muster
