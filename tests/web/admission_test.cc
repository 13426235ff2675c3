#include "web/admission.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>

#include "objects/config.h"
#include "tests/objects/reading.h"

namespace muster {
namespace {

using testing::HasSubstr;

ResourceClass ClassOnRoute(std::string_view route) {
  ResourceClass read = ReadAs<ResourceClass>(
      Yaml("muster.dev/v1", "ResourceClass",
           fmt::format("spec: {{resourceName: a.io/{0}, route: {0}, selector: {{models: [K80]}}}}", route)));
  read.ref.name = route;
  return read;
}

ResourceClass ClassWithSpec(std::string_view spec) {
  return ReadAs<ResourceClass>(Yaml("muster.dev/v1", "ResourceClass", fmt::format("spec: {{{}}}", spec)));
}

std::string PodAsking(std::string_view limits, std::string_view annotations = "", std::string_view spec = "") {
  const std::string yaml = fmt::format(
      "{{metadata: {{name: x, annotations: {{{}}}}}, spec: {{schedulerName: muster, "
      "containers: [{{name: main, resources: {{limits: {{{}}}}}}}, {{name: proxy}}], {}}}}}",
      annotations, limits, spec);
  return ParseDocuments(yaml, "pod").at(0).root().Dump();
}

class Admission : public testing::Test {
 protected:
  Admission() {
    for (const char* route : {"devicePlugin", "direct", "dra"}) reviewer_.Observe(ClassOnRoute(route), true);
    reviewer_.Observe(ClassWithSpec("resourceName: a.io/npu.big, accelerator: a.io/npu"), true);
  }
  std::string Review(const std::string& pod, bool dry_run = false) {
    return reviewer_
        .Review(fmt::format(R"({{"request": {{"uid": "u", "operation": "CREATE", "kind": {{"kind": "Pod"}},
        "namespace": "ml", "dryRun": {}, "object": {}}}}})",
                            dry_run, pod))
        .body;
  }

  std::string template_;
  std::string template_failure_;
  AdmissionReviewer reviewer_{{},
                              [this](const std::string&, const std::string& manifest) {
                                template_ = manifest;
                                return template_failure_;
                              },
                              [](const std::string&) { return false; }};
};

TEST(ShareSpellings, AllComeToOneRequest) {
  constexpr int64_t kGi = 1 << 30;
  const std::pair<std::string, GpuRequest> cases[] = {
      {PodAsking("", "gpu-fraction: '0.5', gpu-fraction-num-devices: '2'"), {2, 500}},
      {PodAsking("", "gpu-memory: '2048'"), {1, 0, 2 * kGi}},
      {PodAsking("nvidia.com/gpu: 2, nvidia.com/gpumem: 3072, nvidia.com/gpucores: 30"), {2, 300, 3 * kGi}},
      {PodAsking("nvidia.com/gpumem-percentage: 50"), {1, 500}},
      {PodAsking("volcano.sh/vgpu-number: 1, volcano.sh/vgpu-memory: 1024"), {1, 0, kGi}},
      {PodAsking("koordinator.sh/gpu-core: 50, koordinator.sh/gpu-memory: 4Gi"), {1, 500, 4 * kGi}},
      {PodAsking("koordinator.sh/gpu: 200"), {2, 1000}},
      {PodAsking("koordinator.sh/gpu.shared: 2, koordinator.sh/gpu-memory-ratio: 50"), {2, 250}},
  };
  const GpuAdmission admission({});
  for (const auto& [pod, request] : cases) {
    SCOPED_TRACE(pod);
    JsonParser parser;
    const AdmittedPod admitted = admission.Admit(parser.Parse(pod), "ml").value_or(AdmittedPod{});
    const Json json = parser.Parse(admitted.json);
    const Pod read = std::get<Pod>(FindKind("Pod")->read(json));
    EXPECT_EQ(read.demands->direct_gpus, request);
    EXPECT_EQ(read.demands->gpu_variable, GpuVariable::kPresent);
    EXPECT_EQ(read.demands->requests, (Resources{{kPods, 1}}));
    EXPECT_FALSE(admission.Admit(json, "ml")) << "a second pass changes nothing";
  }
}

TEST(ResourceClasses, AreForTheVendorThatTheyName) {
  const std::pair<const char*, const char*> cases[] = {
      {"resourceName: a.io/fast", "nvidia.com/gpu"},
      {"resourceName: a.io/a100-amd64", "nvidia.com/gpu"},
      {"resourceName: google.com/inference, selector: {models: [A100-MIG]}", "nvidia.com/gpu"},
      {"resourceName: amd.com/large", "amd.com/gpu"},
      {"resourceName: nvidia.com/gpu.large, selector: {models: [MI300X]}", "amd.com/gpu"},
      {"resourceName: a.io/gaudi3", "habana.ai/gaudi"},
      {"resourceName: a.io/v5, selector: {models: [tpu-v5p-slice]}", "google.com/tpu"},
      {"resourceName: a.io/large, selector: {models: [trn1]}", "aws.amazon.com/neuron"},
      {"resourceName: amd.com/large, accelerator: google.com/tpu", "google.com/tpu"},
  };
  for (const auto& [spec, accelerator] : cases) EXPECT_EQ(ClassWithSpec(spec).accelerator, accelerator) << spec;
}

TEST(ResourceClasses, FaultsNameTheirCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"resourceName: amd.com/gpu", "expected a new name"},
      {"resourceName: a.io/npu, accelerator: a.io/npu", "a name of its own"},
      {"resourceName: amd.com/large, route: direct", "only take the route devicePlugin"},
      {"resourceName: amd.com/large, routes: [devicePlugin, dra]", "only take the route devicePlugin"},
      {"resourceName: a.io/x, routes: []", "at least one route"},
      {"resourceName: a.io/x, routes: [plugin]", "expected devicePlugin, dra or direct"},
      {"resourceName: a.io/x, route: dra, routes: [direct]", "is not one of routes"},
  };
  for (const auto& c : cases)
    EXPECT_THAT([&] { ClassWithSpec(c.first); }, testing::ThrowsMessage<std::exception>(HasSubstr(c.second)));
}

TEST(DirectRoute, FollowsItsSettingsAndThePodsOwnRuntimeClass) {
  const auto admit = [](const char* config, std::string_view spec = "") {
    JsonParser parser;
    const std::string pod = PodAsking("", "gpu-fraction: '0.5', muster.dev/cdi-devices: forged", spec);
    return GpuAdmission(ParseSettings(config, "c.yaml")).Admit(parser.Parse(pod), "ml").value_or(AdmittedPod{});
  };
  EXPECT_THAT(admit("{}").json,
              testing::AllOf(HasSubstr("['muster.dev/cdi-devices']"), testing::Not(HasSubstr("forged"))));
  EXPECT_THAT(admit("directRoute: {deviceNames: uuid}").json, HasSubstr("['muster.dev/gpus']"));
  EXPECT_EQ(admit("{}").runtime_class, "nvidia");
  EXPECT_EQ(admit("{}", "runtimeClassName: own").runtime_class, "");
  EXPECT_EQ(admit("directRoute: {runtimeClass: nvidia-cdi}").runtime_class, "nvidia-cdi");
  EXPECT_EQ(admit("directRoute: {runtimeClass: ''}").runtime_class, "");
}

TEST_F(Admission, RefusesWhatCannotBeHonoured) {
  const std::pair<std::string, const char*> cases[] = {
      {PodAsking("a.io/direct: 1, a.io/dra: 1"), "one class only"},
      {PodAsking("a.io/direct: 1, nvidia.com/gpu: 1"), "remove one"},
      {PodAsking("a.io/direct: 1, amd.com/gpu: 1"), "remove one"},
      {PodAsking("amd.com/gpu: 1", "gpu-fraction: '0.5'"), "remove one"},
      {PodAsking("a.io/npu.big: 1"), "not among the `accelerators`"},
      {PodAsking("a.io/devicePlugin: 1", "gpu-fraction: '0.5'"), "cannot share"},
      {PodAsking("a.io/direct: 1", "", "nodeName: n1"), "bypasses Muster"},
      {PodAsking("", "gpu-fraction: '1.5'"), "at most 1"},
      {PodAsking("", "gpu-fraction: '0.5', gpu-fraction-container-name: absent"), "no container"},
      {PodAsking("koordinator.sh/gpu: 150"), "one device"},
      {PodAsking("nvidia.com/gpumem: 1", "nvidia.com/use-gpuuuid: GPU-1"), "not supported"},
  };
  for (const auto& [pod, cause] : cases) {
    EXPECT_THAT(Review(pod), testing::AllOf(HasSubstr(R"("allowed":false)"), HasSubstr(cause)));
  }
  for (const char* body : {"", "{}", "[]", R"({"request": 1})"}) EXPECT_EQ(reviewer_.Review(body).status, 400) << body;
}

TEST_F(Admission, MakesAClaimTemplateExceptInADryRun) {
  const std::string pod = PodAsking("a.io/dra: 2");
  EXPECT_THAT(Review(pod, /*dry_run=*/true), HasSubstr("JSONPatch"));
  EXPECT_EQ(template_, "");
  EXPECT_THAT(Review(pod), HasSubstr("JSONPatch"));
  EXPECT_THAT(template_, testing::AllOf(HasSubstr(R"("count":2)"), HasSubstr("k80"), HasSubstr(R"("namespace":"ml")")));
  template_failure_ = "forbidden";
  EXPECT_THAT(Review(pod), testing::AllOf(HasSubstr(R"("allowed":false)"), HasSubstr("forbidden")));
}

TEST_F(Admission, KeepsItsClassesWhileTheClusterIsReadAgain) {
  reviewer_.StartOver({});
  EXPECT_THAT(Review(PodAsking("a.io/direct: 1")), HasSubstr("JSONPatch"));
  reviewer_.CaughtUp();
  EXPECT_THAT(Review(PodAsking("a.io/direct: 1")), testing::Not(HasSubstr("JSONPatch")));
}

}  // namespace
}  // namespace muster
