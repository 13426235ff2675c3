// The ElasticQuota of scheduler-plugins, and Koordinator's copy of it under the older group.

#include <string_view>

#include "objects/api.h"
#include "objects/fields.h"

namespace muster {
namespace {

Queue ReadElasticQuota(std::string_view kind, const Json& object) {
  Queue queue{.ref = ReadNamespacedRef(kind, object), .created = ReadCreated(object)};
  queue.namespaces = {queue.ref.ns};
  // A parent takes no pods, and its amounts repeat its children's.
  if (ReadText(object["metadata"]["labels"]["quota.scheduling.koordinator.sh/is-parent"]) == "true") return queue;
  queue.covers_namespace = true;
  queue.guarantee = ReadResources(object["spec"]["min"]);
  queue.limit = ReadResources(object["spec"]["max"]);
  return queue;
}

Queue ReadPluginsQuota(const Json& object) { return ReadElasticQuota("scheduling.x-k8s.io/ElasticQuota", object); }

Queue ReadKoordinatorQuota(const Json& object) {
  return ReadElasticQuota("scheduling.sigs.k8s.io/ElasticQuota", object);
}

Kind QuotaKind(std::string_view group) {
  return {.group = group, .versions = {"v1alpha1"}, .name = "ElasticQuota", .plural = "elasticquotas"};
}

}  // namespace

Api ElasticQuotasApi() {
  return {.kinds = {Readable<ReadPluginsQuota>(QuotaKind("scheduling.x-k8s.io")),
                    Readable<ReadKoordinatorQuota>(QuotaKind("scheduling.sigs.k8s.io"))}};
}

}  // namespace muster
