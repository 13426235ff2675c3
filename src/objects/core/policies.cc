// The cluster's rules about pods: Namespace, PriorityClass and PodDisruptionBudget.

#include <limits>
#include <utility>
#include <vector>

#include "objects/api.h"
#include "objects/fields.h"
#include "objects/selectors.h"

namespace muster {
namespace {

Namespace ReadNamespaceObject(const Json& object) {
  Namespace ns{.ref = ReadClusterRef("Namespace", object)};
  const Metadata metadata(object["metadata"]);
  const Labels given = ReadLabels(metadata.labels);
  std::vector<Labels::Item> labels = given.Items();
  labels.emplace_back("kubernetes.io/metadata.name", ns.ref.name);
  ns.labels = Labels(std::move(labels));
  ns.default_queue =
      ReadText(FirstOf(metadata.Either("muster.dev/queue"), metadata.annotations["scheduling.volcano.sh/queue-name"]));
  return ns;
}

PriorityClass ReadPriorityClass(const Json& object) {
  return {
      .ref = ReadClusterRef("scheduling.k8s.io/PriorityClass", object),
      .value = ReadCount(object["value"], std::numeric_limits<int32_t>::min()).value_or(0),
      .may_preempt = ReadChoice(object["preemptionPolicy"], true, {{"PreemptLowerPriority", true}, {"Never", false}}),
      .global_default = object["globalDefault"].Bool()};
}

DisruptionBudget ReadDisruptionBudget(const Json& object) {
  DisruptionBudget budget{.ref = ReadNamespacedRef("policy/PodDisruptionBudget", object),
                          .selector = ReadLabelSelector(object["spec"]["selector"])};
  const Json status = object["status"];
  if (status["observedGeneration"].Int().value_or(0) >= object["metadata"]["generation"].Int().value_or(0)) {
    budget.disruptions_allowed = ReadCount(status["disruptionsAllowed"]).value_or(0);
    // The default policy, IfHealthyBudget.
    const int64_t desired = status["desiredHealthy"].Int().value_or(0);
    budget.unready_may_go = desired > 0 && status["currentHealthy"].Int().value_or(0) >= desired;
  }
  budget.unready_may_go |= object["spec"]["unhealthyPodEvictionPolicy"].String() == "AlwaysAllow";
  for (const auto& pod : status["disruptedPods"].Fields()) budget.disrupted_pods.emplace_back(pod.first);
  return budget;
}

}  // namespace

Api PoliciesApi() {
  return {.kinds = {
              Readable<ReadNamespaceObject>({.versions = {"v1"},
                                             .name = "Namespace",
                                             .plural = "namespaces",
                                             .namespaced = false,
                                             .optional = false}),
              Readable<ReadPriorityClass>({.group = "scheduling.k8s.io",
                                           .versions = {"v1"},
                                           .name = "PriorityClass",
                                           .plural = "priorityclasses",
                                           .namespaced = false,
                                           .optional = false}),
              Readable<ReadDisruptionBudget>({.group = "policy",
                                              .versions = {"v1"},
                                              .name = "PodDisruptionBudget",
                                              .plural = "poddisruptionbudgets",
                                              .optional = false}),
          }};
}

}  // namespace muster
