#include "tests/support/manifests.h"

#include <fmt/format.h>

#include <string_view>

namespace muster {
namespace {

std::string FlowMapping(const StringMap& map) {
  std::string text = "{";
  for (const auto& [key, value] : map) text += fmt::format("'{}': '{}', ", key, value);
  return text + "}";
}

}  // namespace

std::string NodeManifest(const TestNode& node) {
  StringMap labels = node.labels;
  labels.emplace("kubernetes.io/hostname", node.name);
  StringMap allocatable = node.allocatable;
  allocatable.insert({{"cpu", "96"}, {"memory", "768Gi"}, {"pods", "110"}});
  if (node.gpus > 0) allocatable.emplace("nvidia.com/gpu", std::to_string(node.gpus));
  return fmt::format(R"(
---
apiVersion: v1
kind: Node
metadata: {{name: '{0}', labels: {1}}}
spec: {{{2}}}
status: {{capacity: {3}, allocatable: {3}, conditions: [{{type: Ready, status: 'True'}}]}}
)",
                     node.name, FlowMapping(labels), node.spec, FlowMapping(allocatable));
}

std::string GpuNodes(int count, int gpus_each) {
  std::string text;
  for (int i = 1; i <= count; ++i) text += NodeManifest({.name = fmt::format("n{}", i), .gpus = gpus_each});
  return text;
}

std::string PodManifest(const TestPod& pod) {
  StringMap labels = pod.labels;
  StringMap annotations = pod.annotations;
  StringMap requests = pod.requests;
  if (!pod.gang.empty()) {
    labels.emplace("muster.dev/gang", pod.gang);
    annotations.emplace("muster.dev/min-members", std::to_string(pod.min_members));
  }
  if (pod.gpus > 0) requests.emplace("nvidia.com/gpu", std::to_string(pod.gpus));
  const size_t slash = pod.name.find('/');
  return fmt::format(R"(
---
apiVersion: v1
kind: Pod
metadata: {{namespace: '{0}', name: '{1}', labels: {2}, annotations: {3}, {4}}}
spec: {{schedulerName: {5}, containers: [{{name: main, image: job, resources: {{requests: {6}, limits: {6}}}, {7}}}], {8}}}
)",
                     slash == std::string::npos ? "default" : pod.name.substr(0, slash), pod.name.substr(slash + 1),
                     FlowMapping(labels), FlowMapping(annotations), pod.metadata, pod.scheduler, FlowMapping(requests),
                     pod.container, pod.spec);
}

std::vector<std::string> PodNames(int count, const std::string& name) {
  std::vector<std::string> names(count);
  for (int i = 0; i < count; ++i) names[i] = fmt::format("{}-{}", name, i);
  return names;
}

std::string PodManifests(int count, TestPod pod) {
  std::string text;
  for (const std::string& name : PodNames(count, pod.name)) {
    pod.name = name;
    text += PodManifest(pod);
  }
  return text;
}

std::string PeerCrds() {
  constexpr struct {
    std::string_view group, version, kind, plural;
    bool has_status = true;
    std::string_view scope = "Namespaced";
  } kKinds[] = {
      {"scheduling.volcano.sh", "v1beta1", "PodGroup", "podgroups", false},
      {"scheduling.volcano.sh", "v1beta1", "Queue", "queues", true, "Cluster"},
      {"topology.volcano.sh", "v1alpha1", "HyperNode", "hypernodes", true, "Cluster"},
      {"scheduling.x-k8s.io", "v1alpha1", "PodGroup", "podgroups"},
      {"scheduling.x-k8s.io", "v1alpha1", "ElasticQuota", "elasticquotas"},
      {"scheduling.sigs.k8s.io", "v1alpha1", "PodGroup", "podgroups", false},
      {"scheduling.sigs.k8s.io", "v1alpha1", "ElasticQuota", "elasticquotas", false},
      {"scheduling.run.ai", "v2alpha2", "PodGroup", "podgroups"},
      {"autoscaling.x-k8s.io", "v1", "ProvisioningRequest", "provisioningrequests"},
      {"kubeflow.org", "v1", "TFJob", "tfjobs"},
      {"kubeflow.org", "v1", "PyTorchJob", "pytorchjobs"},
      {"scheduling.run.ai", "v2", "Queue", "queues", true, "Cluster"},
      {"kubeflow.org", "v1", "XGBoostJob", "xgboostjobs"},
      {"kubeflow.org", "v1", "PaddleJob", "paddlejobs"},
      {"kubeflow.org", "v1", "JAXJob", "jaxjobs"},
      {"trainer.kubeflow.org", "v1alpha1", "TrainJob", "trainjobs"},
      {"trainer.kubeflow.org", "v1alpha1", "ClusterTrainingRuntime", "clustertrainingruntimes", false, "Cluster"},
      {"disaggregatedset.x-k8s.io", "v1", "DisaggregatedSet", "disaggregatedsets"},
      {"batch.volcano.sh", "v1alpha1", "Job", "jobs"},
      {"ray.io", "v1", "RayJob", "rayjobs"},
      {"kubeflow.org", "v2beta1", "MPIJob", "mpijobs"},
      {"jobset.x-k8s.io", "v1alpha2", "JobSet", "jobsets"},
      {"leaderworkerset.x-k8s.io", "v1", "LeaderWorkerSet", "leaderworkersets"},
      {"ray.io", "v1", "RayCluster", "rayclusters"},
      {"sparkoperator.k8s.io", "v1beta2", "SparkApplication", "sparkapplications"},
      {"example.com", "v1", "SimJob", "simjobs"},  // For a config file to describe.
  };
  std::string text;
  for (const auto& kind : kKinds) {
    // The API server asks groups under k8s.io for the annotation.
    text +=
        fmt::format(R"(
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {3}.{0}, annotations: {{api-approved.kubernetes.io: 'unapproved, for tests'}}}}
spec:
  group: {0}
  scope: {4}
  names: {{kind: {2}, plural: {3}}}
  versions:
  - name: {1}
    served: true
    storage: true
    subresources: {{{5}}}
    schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}
)",
                    kind.group, kind.version, kind.kind, kind.plural, kind.scope, kind.has_status ? "status: {}" : "");
  }
  return text;
}

}  // namespace muster
