// The ElasticQuota of scheduler-plugins, and Koordinator's copy of it under the older group.

#include <string_view>

#include "objects/api.h"
#include "objects/fields.h"

namespace muster {
namespace {

Queue ReadElasticQuota(std::string_view kind, const Json& object) {
  return {.ref = ReadNamespacedRef(kind, object),
          .created = ReadCreated(object),
          .guarantee = ReadResources(object["spec"]["min"]),
          .limit = ReadResources(object["spec"]["max"]),
          .covers_namespace = true};
}

Queue ReadPluginsQuota(const Json& object) {
  Queue queue = ReadElasticQuota("scheduling.x-k8s.io/ElasticQuota", object);
  queue.namespaces = {queue.ref.ns};
  return queue;
}

std::vector<std::string> ReadCoveredNamespaces(const Json& annotation) {
  const std::string_view text = ReadText(annotation);
  if (text.empty()) return {};
  const std::string expected = R"(expected a JSON list such as ["team-a", "team-b"])";
  try {
    return JsonParser().Parse(text).Strings();
  } catch (const JsonSyntaxError&) {
    annotation.Fail(expected);
  } catch (const FieldError&) {
    annotation.Fail(expected);
  }
}

// Pods of any namespace may name it.
Queue ReadKoordinatorQuota(const Json& object) {
  Queue queue = ReadElasticQuota("scheduling.sigs.k8s.io/ElasticQuota", object);
  const Json metadata = object["metadata"];
  queue.elastic_parent = ReadText(metadata["labels"]["quota.scheduling.koordinator.sh/parent"]);
  queue.covers_namespace = ReadText(metadata["labels"]["quota.scheduling.koordinator.sh/is-parent"]) != "true";
  if (queue.covers_namespace)
    queue.covered_namespaces =
        ReadCoveredNamespaces(metadata["annotations"]["quota.scheduling.koordinator.sh/namespaces"]);
  return queue;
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
