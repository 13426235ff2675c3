#include "simulator/claim_controller.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "objects/dra/parts.h"
#include "objects/fields.h"
#include "simulator/simulation.h"

namespace muster {

ResourceClaim ReadClaimTemplate(const Json& object) {
  ResourceClaim claim;
  ReadClaimSpec(Required(Required(object, "spec"), "spec"), claim);
  return claim;
}

const ResourceClaim* ClaimController::Find(const ObjectRef& claim) const {
  return std::get_if<ResourceClaim>(simulation_.Find(claim));
}

void ClaimController::SetTemplate(const Json& object) {
  const std::string path = ReadNamespacedRef(kClaimTemplateKind, object).Path();
  templates_[path] = ReadClaimTemplate(object);
  const auto awaiting = awaiting_.extract(path);
  if (awaiting.empty()) return;
  for (const ObjectRef& ref : awaiting.mapped()) {
    if (const ResourceClaim* claim = Find(ref)) Instantiate(path, ref, claim->controller_uid);
  }
}

void ClaimController::Generate(Pod& pod, const Json& manifest) {
  if (!pod.relations || pod.relations->device_claims.empty() || pod.finished()) return;
  Relations relations = *pod.relations;
  std::erase_if(relations.device_claims, [](const ClaimUse& use) { return use.name.empty(); });
  const std::vector<Json> made = manifest["status"]["resourceClaimStatuses"].Items();
  for (const Json& entry : manifest["spec"]["resourceClaims"].Items()) {
    const Json template_name = entry["resourceClaimTemplateName"];
    const auto name_of = [](const Json& item) { return item["name"].String(); };
    if (!template_name || std::ranges::count(made, name_of(entry), name_of) > 0) continue;
    ObjectRef ref{std::string(kResourceClaimKind), pod.ref.ns, fmt::format("{}-{}", pod.ref.name, name_of(entry))};
    while (Find(ref) != nullptr && Find(ref)->controller_uid != pod.ref.uid) ref.name += 'x';
    relations.device_claims.push_back({.name = ref.name, .generated = true});
    if (Find(ref) != nullptr) continue;
    ref.uid = simulation_.NewUid();
    Instantiate(fmt::format("{}/{}", pod.ref.ns, template_name.String()), ref, pod.ref.uid);
  }
  pod.relations = std::make_shared<const Relations>(std::move(relations));
}

void ClaimController::Instantiate(const std::string& template_path, const ObjectRef& claim,
                                  const std::string& pod_uid) {
  ResourceClaim made{.problem = fmt::format("its template {} does not exist", template_path)};
  if (const auto found = templates_.find(template_path); found != templates_.end()) {
    made = found->second;
  } else {
    awaiting_[template_path].push_back(claim);
  }
  made.ref = claim;
  made.controller_uid = pod_uid;
  simulation_.Set(std::move(made));
}

void ClaimController::Track(const ResourceClaim& claim) {
  if (!claim.controller_uid.empty()) claims_of_pod_[claim.controller_uid].insert(claim.ref.name);
  for (const std::string& uid : claim.reserved_for) claims_of_pod_[uid].insert(claim.ref.name);
}

void ClaimController::Reserve(const ClaimGrant& grant, const ObjectRef& pod) {
  const ResourceClaim* stored = Find(grant.claim);
  ResourceClaim claim = stored != nullptr ? *stored : ResourceClaim{.ref = grant.claim, .controller_uid = pod.uid};
  if (claim.ref.uid.empty()) claim.ref.uid = simulation_.NewUid();
  if (!claim.allocation) {
    claim.allocation = grant.allocation;
    claim.finalized = true;
  }
  if (std::ranges::count(claim.reserved_for, pod.uid) == 0) claim.reserved_for.push_back(pod.uid);
  simulation_.Set(std::move(claim));
}

void ClaimController::Release(const ObjectRef& pod) {
  const auto names = claims_of_pod_.extract(pod.uid);
  if (names.empty()) return;
  for (const std::string& name : names.mapped()) {
    const ResourceClaim* stored = Find({std::string(kResourceClaimKind), pod.ns, name});
    if (stored == nullptr) continue;
    ResourceClaim claim = *stored;
    std::erase(claim.reserved_for, pod.uid);
    if (claim.reserved_for.empty() && std::exchange(claim.finalized, false)) claim.allocation.reset();
    if (claim.controller_uid == pod.uid) {
      simulation_.Remove(claim.ref);
    } else {
      simulation_.Set(std::move(claim));
    }
  }
}

}  // namespace muster
