#include "simulator/claim_controller.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "simulator/simulation.h"

namespace muster {

const ResourceClaim* ClaimController::Find(const ObjectRef& claim) const {
  return std::get_if<ResourceClaim>(simulation_.Find(claim));
}

void ClaimController::Generate(Pod& pod) {
  if (!pod.relations || pod.relations->device_claims.empty() || pod.finished()) return;
  Relations relations = *pod.relations;
  for (ClaimUse& use : relations.device_claims) {
    if (!use.name.empty()) continue;
    ObjectRef ref{std::string(kResourceClaimKind), pod.ref.ns, fmt::format("{}-{}", pod.ref.name, use.entry)};
    while (Find(ref) != nullptr && Find(ref)->controller_uid != pod.ref.uid) ref.name += 'x';
    if (Find(ref) == nullptr) {
      ref.uid = simulation_.NewUid();
      Instantiate({"resource.k8s.io/ResourceClaimTemplate", pod.ref.ns, use.claim_template}, ref, pod.ref.uid);
    }
    use = {.name = ref.name, .generated = true};
  }
  pod.relations = std::make_shared<const Relations>(std::move(relations));
}

void ClaimController::Instantiate(const ObjectRef& source, const ObjectRef& claim, const std::string& pod_uid) {
  ResourceClaim made{.problem = fmt::format("its template {} does not exist", source.name)};
  if (const auto* found = std::get_if<ClaimTemplate>(simulation_.Find(source))) {
    made = found->claim;
  } else {
    awaiting_[source.Path()].push_back(claim);
  }
  made.ref = claim;
  made.controller_uid = pod_uid;
  simulation_.Set(std::move(made));
}

void ClaimController::Track(const Object& object) {
  if (const auto* claim = std::get_if<ResourceClaim>(&object)) {
    if (!claim->controller_uid.empty()) claims_of_pod_[claim->controller_uid].insert(claim->ref.name);
    for (const std::string& uid : claim->reserved_for) claims_of_pod_[uid].insert(claim->ref.name);
  }
  if (!std::holds_alternative<ClaimTemplate>(object)) return;
  const auto awaiting = awaiting_.extract(RefOf(object).Path());
  if (awaiting.empty()) return;
  for (const ObjectRef& ref : awaiting.mapped()) {
    if (const ResourceClaim* claim = Find(ref)) Instantiate(RefOf(object), ref, claim->controller_uid);
  }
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
