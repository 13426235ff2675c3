#include "objects/writes/node_requests.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/json.hpp>
#include <utility>

#include "objects/autoscaling/keys.h"
#include "objects/writes/patch.h"

namespace muster {
namespace {

// Labels of the pods of a request, for their affinity to each other.
constexpr std::string_view kPodSetLabel = "muster.dev/pod-set";
constexpr std::string_view kWholeNodeLabel = "muster.dev/whole-node";
constexpr std::string_view kExclusiveDomainLabel = "muster.dev/exclusive-domain";
std::string DomainLabel(const PodSet::Domain& domain) { return fmt::format("domain.muster.dev/{}", domain.id); }

// No scheduler answers to it, so a placeholder is never bound and its image is never pulled.
constexpr std::string_view kPlaceholderScheduler = "muster-placeholder";

boost::json::object PlaceholderTerm(std::string_view level, const LabelSelector& pods) {
  boost::json::object term{{"topologyKey", level}};
  term["labelSelector"].emplace_object()["matchExpressions"] = RequirementsJson(pods.requirements);
  return term;
}

boost::json::object PlaceholderAffinity(const NodeRequest& request, size_t index) {
  using enum Requirement::Op;
  constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
  const PodSet& set = request.sets[index];
  NodeSelector nodes = set.nodes.value_or(NodeSelector{{NodeSelectorTerm{}}});
  for (NodeSelectorTerm& term : nodes.terms) {
    for (const std::string& node : set.avoided) term.fields.push_back({"metadata.name", kNotIn, {node}});
    if (request.autoscaler == Autoscaler::kKarpenter) term.labels.push_back({std::string(kNoRoomLabel), kDoesNotExist});
  }
  boost::json::object affinity;
  if (nodes != NodeSelector{{NodeSelectorTerm{}}})
    affinity["nodeAffinity"].emplace_object()[kRequired] = NodeSelectorJson(nodes);

  const Requirement own{std::string(kNodeRequestLabel), kIn, {request.name}};
  const std::string exclusive(kExclusiveDomainLabel);
  boost::json::array together;
  boost::json::array apart;
  for (const PodSet::Domain& domain : set.domains) {
    together.push_back(PlaceholderTerm(domain.level, {{own, {DomainLabel(domain), kExists}}}));
    if (domain.exclusive)
      apart.push_back(
          PlaceholderTerm(domain.level, {{own, {exclusive, kExists}, {DomainLabel(domain), kDoesNotExist}}}));
  }
  for (const std::string& level : set.apart_by) {
    Requirement sets{std::string(kPodSetLabel), kIn};
    for (size_t other = 0; other < request.sets.size(); ++other) {
      if (std::ranges::count(request.sets[other].apart_by, level) > 0) sets.values.push_back(std::to_string(other));
    }
    apart.push_back(PlaceholderTerm(level, {{own, sets}}));
  }
  if (set.whole_node)
    apart.push_back(PlaceholderTerm("kubernetes.io/hostname", {{{std::string(kWholeNodeLabel), kExists}}}));
  if (!together.empty()) affinity["podAffinity"].emplace_object()[kRequired] = std::move(together);
  if (!apart.empty()) affinity["podAntiAffinity"].emplace_object()[kRequired] = std::move(apart);
  return affinity;
}

boost::json::object PlaceholderLabels(const NodeRequest& request, size_t index) {
  const PodSet& set = request.sets[index];
  boost::json::object labels{{kNodeRequestLabel, request.name}, {kPodSetLabel, std::to_string(index)}};
  if (set.whole_node) labels[kWholeNodeLabel] = "true";
  for (const PodSet::Domain& domain : set.domains) {
    labels[DomainLabel(domain)] = "true";
    if (domain.exclusive) labels[kExclusiveDomainLabel] = "true";
  }
  return labels;
}

boost::json::array TolerationsJson(const std::vector<Toleration>& tolerations) {
  constexpr std::array<std::string_view, 3> kEffects = {"NoSchedule", "PreferNoSchedule", "NoExecute"};
  boost::json::array json;
  for (const Toleration& toleration : tolerations) {
    boost::json::object entry{{"key", toleration.key}, {"operator", toleration.any_value ? "Exists" : "Equal"}};
    if (!toleration.any_value) entry["value"] = toleration.value;
    if (toleration.effect) entry["effect"] = kEffects[static_cast<size_t>(*toleration.effect)];
    json.push_back(std::move(entry));
  }
  return json;
}

// It passes the `restricted` Pod Security Standard.
boost::json::object PlaceholderSpec(const NodeRequest& request, size_t index) {
  const PodSet& set = request.sets[index];
  const boost::json::object amounts = QuantitiesJson(set.requests);
  boost::json::object container{{"name", "placeholder"}, {"image", "placeholder"}, {"imagePullPolicy", "Never"}};
  container["resources"] = boost::json::object{{"requests", amounts}, {"limits", amounts}};
  container["securityContext"] = boost::json::parse(R"({"allowPrivilegeEscalation": false, "runAsNonRoot": true,
      "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"}})");
  boost::json::object spec{{"automountServiceAccountToken", false}};
  if (request.autoscaler == Autoscaler::kKarpenter) spec["schedulerName"] = kPlaceholderScheduler;
  spec["containers"].emplace_array().push_back(std::move(container));
  spec["tolerations"] = TolerationsJson(set.tolerations);
  spec["affinity"] = PlaceholderAffinity(request, index);
  return spec;
}

boost::json::object RequestObject(const NodeRequest& request, std::string_view api_version, std::string_view kind,
                                  const std::string& name) {
  boost::json::object metadata{{"name", name}};
  metadata["labels"].emplace_object()[kNodeRequestLabel] = request.name;
  metadata["annotations"].emplace_object()["muster.dev/requested-for"] =
      request.owner.kind + ' ' + request.owner.Path();
  return {{"apiVersion", api_version}, {"kind", kind}, {"metadata", std::move(metadata)}};
}

std::string TemplateNameOf(const NodeRequest& request, size_t index) {
  return fmt::format("{}-{}", request.name, index);
}

Write ProvisioningRequestWrite(const NodeRequest& request, const NodeRequestHome& home) {
  const std::string version = home.api_version.empty() ? "autoscaling.x-k8s.io/v1" : home.api_version;
  boost::json::object object = RequestObject(request, version, "ProvisioningRequest", request.name);
  boost::json::object& spec = object["spec"].emplace_object();
  spec["provisioningClassName"] = "best-effort-atomic-scale-up.autoscaling.x-k8s.io";
  boost::json::array& sets = spec["podSets"].emplace_array();
  for (size_t index = 0; index < request.sets.size(); ++index) {
    boost::json::object set{{"count", request.sets[index].count}};
    set["podTemplateRef"].emplace_object()["name"] = TemplateNameOf(request, index);
    sets.push_back(std::move(set));
  }
  return {.path = fmt::format("/apis/{}/namespaces/{}/provisioningrequests", version, home.ns),
          .body = boost::json::serialize(object)};
}

// Karpenter acts on pods that are marked unschedulable. They are marked only once all exist, so that it sees them
// together.
void AddPlaceholderWrites(const NodeRequest& request, const NodeRequestHome& home, std::vector<Write>& writes) {
  const std::string pods = fmt::format("/api/v1/namespaces/{}/pods", home.ns);
  std::vector<Write> marks;
  for (size_t index = 0; index < request.sets.size(); ++index) {
    const boost::json::object spec = PlaceholderSpec(request, index);
    for (int i = 0; i < request.sets[index].count; ++i) {
      const std::string name = fmt::format("{}-{}", TemplateNameOf(request, index), i);
      boost::json::object pod = RequestObject(request, "v1", "Pod", name);
      pod["metadata"].get_object()["labels"] = PlaceholderLabels(request, index);
      pod["spec"] = spec;
      writes.push_back({.path = pods, .body = boost::json::serialize(pod)});
      marks.push_back({"PATCH", fmt::format("{}/{}/status", pods, name), "application/merge-patch+json",
                       R"({"status":{"conditions":[{"type":"PodScheduled","status":"False","reason":"Unschedulable",)"
                       R"("message":"It stands for a pod that waits for a node, and is never run"}]}})"});
    }
  }
  writes.insert(writes.end(), marks.begin(), marks.end());
}

Change SetAutoscalerMarks(const Json& node, const MarkForAutoscaler& mark) {
  const Json current = node["metadata"]["annotations"];
  const std::string_view added = current[kKeptKey].String();
  const std::string_view wanted = mark.kept_from == Autoscaler::kNone        ? ""
                                  : mark.kept_from == Autoscaler::kKarpenter ? kDoNotDisruptKey
                                                                             : kScaleDownDisabledKey;
  boost::json::object annotations;
  if (!added.empty() && added != wanted) {
    annotations[kKeptKey] = nullptr;
    if (added == kDoNotDisruptKey || added == kScaleDownDisabledKey) annotations[added] = nullptr;
  }
  // One that someone else has set stays theirs.
  if (!wanted.empty() && !current[wanted]) {
    annotations[kKeptKey] = wanted;
    annotations[wanted] = "true";
  }
  boost::json::object metadata;
  if (!annotations.empty()) metadata["annotations"] = std::move(annotations);
  if (static_cast<bool>(node["metadata"]["labels"][kNoRoomLabel]) != mark.no_room) {
    boost::json::value& label = metadata["labels"].emplace_object()[kNoRoomLabel];
    if (mark.no_room) label = "true";
  }
  return metadata.empty() ? Change{} : GuardedPatch(node, {{"metadata", std::move(metadata)}});
}

}  // namespace

std::vector<Write> NodeRequestWrites(const NodeRequest& request, const NodeRequestHome& home) {
  std::vector<Write> writes;
  for (size_t index = 0; index < request.sets.size(); ++index) {
    boost::json::object object = RequestObject(request, "v1", "PodTemplate", TemplateNameOf(request, index));
    boost::json::object& pod = object["template"].emplace_object();
    pod["metadata"].emplace_object()["labels"] = PlaceholderLabels(request, index);
    pod["spec"] = PlaceholderSpec(request, index);
    writes.push_back(
        {.path = fmt::format("/api/v1/namespaces/{}/podtemplates", home.ns), .body = boost::json::serialize(object)});
  }
  if (request.autoscaler == Autoscaler::kKarpenter) {
    AddPlaceholderWrites(request, home, writes);
  } else {
    writes.push_back(ProvisioningRequestWrite(request, home));
  }
  return writes;
}

// The request may have been made for either autoscaler.
std::vector<Write> NodeRequestDeletions(const std::string& name, const NodeRequestHome& home) {
  std::vector<Write> writes;
  if (!home.api_version.empty())
    writes.push_back(
        {"DELETE", fmt::format("/apis/{}/namespaces/{}/provisioningrequests/{}", home.api_version, home.ns, name)});
  for (const char* plural : {"pods", "podtemplates"})
    writes.push_back({"DELETE", fmt::format("/api/v1/namespaces/{}/{}?labelSelector={}%3D{}", home.ns, plural,
                                            kNodeRequestLabel, name)});
  return writes;
}

Amendment AmendmentFor(const MarkScaleUpFailure& mark, Time /*now*/) {
  return {mark.pod, [failure = mark.failure](const Json& pod) {
            ConditionList conditions(pod["status"]["conditions"], failure.at);
            conditions.Remove(kScaleUpCondition);
            conditions.Set({std::string(kScaleUpCondition), false, "ScaleUpFailed", failure.why});
            return PatchStatus(pod, {{"conditions", conditions.json()}});
          }};
}

Amendment AmendmentFor(const MarkForAutoscaler& mark, Time /*now*/) {
  return {mark.node, [mark](const Json& node) { return SetAutoscalerMarks(node, mark); }};
}

}  // namespace muster
