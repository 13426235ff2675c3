#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <boost/json.hpp>
#include <functional>

#include "objects/fields.h"
#include "tests/objects/reading.h"

namespace muster {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

void ReadAndExpand(const Kind& kind, const Json& object) {
  if (kind.read != nullptr) kind.read(object);
  if (kind.expand != nullptr) kind.expand(object);
  if (kind.derive != nullptr) kind.derive(object, {});
}

TEST(BadInput, IsReportedAtItsLineWithItsCause) {
  const struct {
    std::string yaml;
    int line;
    const char* cause;
  } cases[] = {
      {PodYaml("annotations: {muster.dev/gpu-fraction: '1.5'}"), 3,
       "muster.dev/gpu-fraction: expected a share of one GPU"},
      {PodYaml("annotations: {muster.dev/gpu-memory: '8000'}"), 3, "such as 8Gi"},
      {PodYaml("annotations: {muster.dev/preemptible: 'no'}"), 3, "expected true or false"},
      {PodYaml("labels: {muster.dev/gang: g}, annotations: {muster.dev/min-members: 4}"), 3, "put it in quotes"},
      {PodYaml("labels: {muster.dev/gang: g}, annotations: {muster.dev/min-members: '0'}"), 3, "must be at least 1"},
      {Yaml("v1", "Pod", "spec:\n  containers:\n  - resources: {requests: {memory: 1GB}}"), 6, "expected a quantity"},
      {Yaml("v1", "Pod", "spec: {containers: [{resources: {limits: {cpu: -1}}}]}"), 4, "must not be negative"},
      {Yaml("v1", "Pod", "spec: {}"), 4, "\"containers\" is required"},
      {Yaml("apps/v1", "Deployment",
            "spec:\n  template:\n    spec:\n      containers: [{resources: {limits: {cpu: x}}}]"),
       7, "expected a quantity"},
      {Yaml("apps/v1", "Deployment", "spec:\n  template: $T\n  replicas: 2000000000"), 6, "at most 100000"},
      {Yaml("kubeflow.org/v1", "PyTorchJob", "spec:\n  pytorchReplicaSpecs:\n    Wroker: {template: $T}"), 6,
       "expected master or worker"},
      {Yaml("kubeflow.org/v2beta1", "MPIJob", "spec: {mpiReplicaSpecs: {}}"), 4, "exactly one Launcher"},
      {Yaml("sparkoperator.k8s.io/v1beta2", "SparkApplication", "spec: {executor: {memory: 4Gi}}"), 4,
       "such as 512m or 4g"},
      {Yaml("scheduling.run.ai/v2alpha2", "PodGroup",
            "spec: {subGroups: [{name: a, parent: b}, {name: b, parent: a}]}"),
       4, "cycle"},
      {Yaml("scheduling.run.ai/v2", "Queue", "spec: {resources: {gpu: {quota: -2}}}"), 4, "-1 for unlimited"},
      {PodYaml("annotations: {gang.scheduling.koordinator.sh/name: a, gang.scheduling.koordinator.sh/groups: 'a,b'}"),
       3, "expected a JSON list"},
      {Yaml("batch/v1", "Job", "spec: {template: $T}", "annotations: {muster.dev/role-topology-required: rack}"), 3,
       "belongs on the pod template"},
      {Yaml("trainer.kubeflow.org/v1alpha1", "TrainJob", "spec: {runtimeRef: {name: torch}}"), 4,
       "there is no ClusterTrainingRuntime torch"},
      {Yaml("ray.io/v1", "RayJob", "spec: {}"), 4, "\"rayClusterSpec\" is required"},
      {Yaml("muster.dev/v1", "Queue", "spec:\n  guarentee: {cpu: 1}"), 5, "did you mean \"guarantee\"?"},
      {Yaml("muster.dev/v1", "Reservation", "spec: {owners: {}, shapes: [{requests: {cpu: 1}}]}"), 4, "must end"},
      {Yaml("muster.dev/v1", "Reservation", "spec: {owners: {team: a}}"), 4,
       "expected matchLabels or matchExpressions"},
      {Yaml("muster.dev/v1", "GpuNode", "status: {gpus: [{uuid: a}, {uuid: a}]}"), 4, "listed twice"},
  };
  for (const auto& c : cases) {
    EXPECT_THAT([&] { WithManifest(c.yaml, ReadAndExpand); },
                ThrowsMessage<InputError>(AllOf(StartsWith(fmt::format("in.yaml:{}:", c.line)), HasSubstr(c.cause))));
  }
}

// Calls `check` with each value at or below `at` spoiled in turn, in each of several ways.
void SpoilEach(boost::json::value& at, const std::function<void()>& check) {
  const boost::json::value original = at;
  for (const char* wrong : {"null", "-1", "0", "2147483647", "\"\"", "[]", "{}", "[null]"}) {
    at = boost::json::parse(wrong);
    check();
  }
  at = original;
  if (auto* fields = at.if_object()) {
    for (auto& field : *fields) SpoilEach(field.value(), check);
  } else if (auto* items = at.if_array()) {
    for (auto& item : *items) SpoilEach(item, check);
  }
}

// Strict reading may throw only FieldError, and must do so whenever a pod of the expansion would not read.
void CheckSpoiled(const Kind& kind, const std::string& text, const Blueprints& blueprints) {
  JsonParser parser;
  const Json object = parser.Parse(text);
  if (kind.read != nullptr) {
    EXPECT_NO_THROW(ReadLeniently(kind, object)) << text;
  }
  std::vector<ExpandedPod> pods;
  try {
    if (kind.expand != nullptr) pods = kind.expand(object);
    if (kind.derive != nullptr) kind.derive(object, blueprints);
  } catch (const FieldError& error) {
    EXPECT_NE(error.Describe(object), "");
  }
  for (const ExpandedPod& pod : pods) EXPECT_NO_THROW(FindKind("Pod")->read(parser.Parse(pod.json))) << text;
}

TEST(BadInput, NoSpoiledFieldEscapesAsAnythingButAFieldError) {
  for (const char* file : {"tests/objects/workloads.yaml", "examples/cluster.yaml", "examples/jobs.yaml"}) {
    Blueprints blueprints;
    for (const Document& document : ParseDocuments(ReadTextFile(file), file)) {
      const Kind* kind = FindKind(document.root()["apiVersion"].String(), document.root()["kind"].String());
      if (kind == nullptr) continue;
      if (kind->blueprint)
        blueprints[ReadClusterRef(kind->QualifiedName(), document.root()).Key()] = document.root().Dump();
      boost::json::value object = boost::json::parse(document.root().Dump());
      SpoilEach(object, [&] { CheckSpoiled(*kind, boost::json::serialize(object), blueprints); });
    }
  }
}

}  // namespace
}  // namespace muster
