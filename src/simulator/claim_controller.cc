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
    const ObjectRef group_ref{"scheduling.k8s.io/PodGroup", pod.ref.ns, use.pod_group};
    const auto* group = use.pod_group.empty() ? nullptr : std::get_if<Group>(simulation_.Find(group_ref));
    if (group == nullptr && !use.pod_group.empty()) {
      awaiting_group_[group_ref.Key()].insert(pod.ref.Path());
      return;
    }
    const bool shared =
        group != nullptr && std::ranges::count(group->claim_templates, std::pair(use.entry, use.claim_template)) > 0;
    use = {.name = ClaimFor(shared ? group->ref : pod.ref, use), .generated = true, .pod_group = use.pod_group};
  }
  pod.relations = std::make_shared<const Relations>(std::move(relations));
}

// Creates it if need be.
std::string ClaimController::ClaimFor(const ObjectRef& owner, const ClaimUse& use) {
  ObjectRef ref{std::string(kResourceClaimKind), owner.ns, fmt::format("{}-{}", owner.name, use.entry)};
  while (Find(ref) != nullptr && Find(ref)->controller_uid != owner.uid) ref.name += 'x';
  if (Find(ref) == nullptr) {
    ref.uid = simulation_.NewUid();
    Instantiate({"resource.k8s.io/ResourceClaimTemplate", owner.ns, use.claim_template},
                {.ref = ref, .controller_uid = owner.uid, .pod_group = owner.kind == "Pod" ? "" : owner.name});
  }
  return ref.name;
}

void ClaimController::Instantiate(const ObjectRef& source, const ResourceClaim& claim) {
  ResourceClaim made{.problem = fmt::format("its template {} does not exist", source.name)};
  if (const auto* found = std::get_if<ClaimTemplate>(simulation_.Find(source))) {
    made = found->claim;
  } else {
    awaiting_[source.Path()].push_back(claim.ref);
  }
  made.ref = claim.ref;
  made.controller_uid = claim.controller_uid;
  made.pod_group = claim.pod_group;
  simulation_.Set(std::move(made));
}

void ClaimController::Track(const Object& object) {
  if (const auto* claim = std::get_if<ResourceClaim>(&object)) {
    if (!claim->controller_uid.empty()) claims_of_user_[claim->controller_uid].insert(claim->ref.name);
    for (const std::string& uid : claim->reserved_for) claims_of_user_[uid].insert(claim->ref.name);
  }
  if (std::holds_alternative<Group>(object) && !awaiting_group_.empty()) {
    const auto pods = awaiting_group_.extract(RefOf(object).Key());
    if (pods.empty()) return;
    for (const std::string& path : pods.mapped()) {
      if (const auto pod = simulation_.pods().find(path); pod != simulation_.pods().end()) simulation_.Set(pod->second);
    }
  }
  if (!std::holds_alternative<ClaimTemplate>(object)) return;
  const auto awaiting = awaiting_.extract(RefOf(object).Path());
  if (awaiting.empty()) return;
  for (const ObjectRef& ref : awaiting.mapped()) {
    if (const ResourceClaim* claim = Find(ref)) Instantiate(RefOf(object), *claim);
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

void ClaimController::Release(const ObjectRef& user) {
  const auto names = claims_of_user_.extract(user.uid);
  if (names.empty()) return;
  for (const std::string& name : names.mapped()) {
    const ResourceClaim* stored = Find({std::string(kResourceClaimKind), user.ns, name});
    if (stored == nullptr) continue;
    ResourceClaim claim = *stored;
    std::erase(claim.reserved_for, user.uid);
    if (claim.reserved_for.empty() && std::exchange(claim.finalized, false)) claim.allocation.reset();
    if (claim.controller_uid == user.uid && claim.reserved_for.empty()) {
      simulation_.Remove(claim.ref);
    } else {
      simulation_.Set(std::move(claim));
    }
  }
}

}  // namespace muster
