#include "objects/core/constraints.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "objects/core/requests.h"
#include "objects/fields.h"
#include "objects/selectors.h"

namespace muster {
namespace {

constexpr std::string_view kRequiredTerms = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view kPreferredTerms = "preferredDuringSchedulingIgnoredDuringExecution";

int ReadTermWeight(const Json& preference) {
  const int weight = *ReadCount(Required(preference, "weight"), 1);
  if (weight > 100) preference["weight"].Fail(fmt::format("must be at most 100, found {}", weight));
  return weight;
}

// A key that the selector already has was merged in by the API server, from the labels that the pod had then.
void MergeLabelKeys(const Json& keys, Requirement::Op op, const Pod& owner, std::optional<LabelSelector>& selector) {
  if (!selector) return;
  for (const std::string& key : keys.Strings()) {
    const std::optional<std::string_view> value = owner.labels.Find(key);
    const auto merged = [&](const Requirement& r) { return r.key == key && r.op == op && r.values.size() == 1; };
    if (!value || std::ranges::any_of(selector->requirements, merged)) continue;
    selector->requirements.push_back({.key = key, .op = op, .values = {std::string(*value)}});
  }
}

PodAffinityTerm ReadAffinityTerm(const Json& term, int weight, const Pod& owner) {
  PodAffinityTerm result{.selector = ReadLabelSelector(term["labelSelector"]),
                         .namespaces = term["namespaces"].Strings(),
                         .namespace_selector = ReadLabelSelector(term["namespaceSelector"]),
                         .topology_key = std::string(Required(term, "topologyKey").String()),
                         .weight = weight};
  if (result.namespaces.empty() && !result.namespace_selector) result.namespaces = {owner.ref.ns};
  MergeLabelKeys(term["matchLabelKeys"], Requirement::Op::kIn, owner, result.selector);
  MergeLabelKeys(term["mismatchLabelKeys"], Requirement::Op::kNotIn, owner, result.selector);
  return result;
}

bool ReadInclusionPolicy(const Json& policy, bool otherwise) {
  return ReadChoice<bool, UnsupportedField>(policy, otherwise, {{"Honor", true}, {"Ignore", false}});
}

void AppendHostPorts(const Json& container, bool host_network, std::vector<HostPort>& ports) {
  for (const Json& port : container["ports"].Items()) {
    int number = ReadCount(port["hostPort"]).value_or(0);
    if (number == 0 && host_network) number = ReadCount(port["containerPort"]).value_or(0);
    if (number == 0) continue;
    HostPort& used = ports.emplace_back(HostPort{.port = number});
    if (!port["hostIP"].String().empty()) used.ip = port["hostIP"].String();
    if (!port["protocol"].String().empty()) used.protocol = port["protocol"].String();
  }
}

}  // namespace

std::optional<Taint::Effect> ReadTaintEffect(const Json& effect) {
  using enum Taint::Effect;
  return ReadChoice<std::optional<Taint::Effect>>(
      effect, std::nullopt,
      {{"NoSchedule", kNoSchedule}, {"PreferNoSchedule", kPreferNoSchedule}, {"NoExecute", kNoExecute}});
}

Toleration ReadToleration(const Json& toleration) {
  return {.key = std::string(toleration["key"].String()),
          .any_value =
              ReadChoice<bool, UnsupportedField>(toleration["operator"], false, {{"Equal", false}, {"Exists", true}}),
          .value = std::string(ReadText(toleration["value"])),
          .effect = ReadTaintEffect(toleration["effect"])};
}

void ReadNodeConstraints(const Json& spec, Demands& demands) {
  demands.node_selector = ReadMatchLabels(spec["nodeSelector"]);
  const Json affinity = spec["affinity"]["nodeAffinity"];
  demands.node_affinity = ReadNodeSelector(affinity[kRequiredTerms]);
  for (const Json& preferred : affinity[kPreferredTerms].Items()) {
    demands.preferred_nodes.push_back({ReadTermWeight(preferred), ReadNodeSelectorTerm(preferred["preference"])});
  }
  const std::vector<Json> tolerations = spec["tolerations"].Items();
  demands.tolerations.reserve(tolerations.size());
  for (const Json& toleration : tolerations) demands.tolerations.push_back(ReadToleration(toleration));
}

std::vector<PodAffinityTerm> ReadPodAffinity(const Json& affinity, const Pod& owner) {
  std::vector<PodAffinityTerm> terms;
  for (const Json& term : affinity[kRequiredTerms].Items()) terms.push_back(ReadAffinityTerm(term, 0, owner));
  for (const Json& preferred : affinity[kPreferredTerms].Items()) {
    terms.push_back(ReadAffinityTerm(Required(preferred, "podAffinityTerm"), ReadTermWeight(preferred), owner));
  }
  return terms;
}

std::vector<SpreadConstraint> ReadSpread(const Json& constraints, const Pod& owner) {
  std::vector<SpreadConstraint> result;
  for (const Json& constraint : constraints.Items()) {
    SpreadConstraint spread{
        .max_skew = *ReadCount(Required(constraint, "maxSkew"), 1),
        .topology_key = std::string(Required(constraint, "topologyKey").String()),
        .required = ReadChoice<bool, UnsupportedField>(constraint["whenUnsatisfiable"], true,
                                                       {{"DoNotSchedule", true}, {"ScheduleAnyway", false}}),
        .selector = ReadLabelSelector(constraint["labelSelector"]),
        .min_domains = ReadCount(constraint["minDomains"], 1).value_or(1),
        .honor_node_affinity = ReadInclusionPolicy(constraint["nodeAffinityPolicy"], true),
        .honor_taints = ReadInclusionPolicy(constraint["nodeTaintsPolicy"], false)};
    MergeLabelKeys(constraint["matchLabelKeys"], Requirement::Op::kIn, owner, spread.selector);
    result.push_back(std::move(spread));
  }
  return result;
}

std::vector<HostPort> ReadHostPorts(const Json& spec) {
  std::vector<HostPort> ports;
  const bool host_network = spec["hostNetwork"].Bool();
  for (const Json& container : spec["initContainers"].Items()) {
    if (IsSidecar(container)) AppendHostPorts(container, host_network, ports);
  }
  for (const Json& container : spec["containers"].Items()) AppendHostPorts(container, host_network, ports);
  return ports;
}

std::vector<ClaimUse> ReadVolumeClaims(const Json& volumes, const Pod& owner) {
  std::vector<ClaimUse> claims;
  std::set<std::pair<std::string, bool>> seen;
  for (const Json& volume : volumes.Items()) {
    ClaimUse use;
    if (const Json claim = volume["persistentVolumeClaim"]) {
      use.name = Required(claim, "claimName").String();
    } else if (volume["ephemeral"]) {
      use = {.name = fmt::format("{}-{}", owner.ref.name, Required(volume, "name").String()), .generated = true};
    }
    if (!use.name.empty() && seen.emplace(use.name, use.generated).second) claims.push_back(std::move(use));
  }
  return claims;
}

std::vector<ClaimUse> ReadDeviceClaims(const Json& spec, const Json& status) {
  std::vector<ClaimUse> claims;
  std::map<std::string_view, Json> statuses;
  for (const Json& entry : status["resourceClaimStatuses"].Items()) statuses.emplace(entry["name"].String(), entry);
  for (const Json& claim : spec["resourceClaims"].Items()) {
    if (const Json name = claim["resourceClaimName"]) {
      claims.push_back({.name = std::string(name.String())});
      continue;
    }
    if (!claim["resourceClaimTemplateName"]) {
      throw UnsupportedField(claim, "expected resourceClaimName or resourceClaimTemplateName");
    }
    const auto made = statuses.find(claim["name"].String());
    if (made == statuses.end()) {
      claims.push_back({.generated = true,
                        .claim_template = std::string(claim["resourceClaimTemplateName"].String()),
                        .entry = std::string(claim["name"].String())});
    } else if (const Json name =
                   made->second["resourceClaimName"]) {  // An entry with no name says that none is needed.
      claims.push_back({.name = std::string(name.String()), .generated = true});
    }
  }
  for (ClaimUse& use : claims) use.pod_group = spec["schedulingGroup"]["podGroupName"].String();
  return claims;
}

void RefuseInlineDisks(const Json& volumes) {
  for (const Json& volume : volumes.Items()) {
    for (const std::string_view type :
         {"awsElasticBlockStore", "azureDisk", "cinder", "gcePersistentDisk", "iscsi", "rbd", "vsphereVolume"}) {
      if (const Json disk = volume[type]) {
        throw UnsupportedField(disk, "Muster cannot check an inline disk for conflicts; use a PersistentVolumeClaim");
      }
    }
  }
}

}  // namespace muster
