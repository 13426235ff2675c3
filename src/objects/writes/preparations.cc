#include <fmt/format.h>

#include <boost/json.hpp>
#include <functional>
#include <utility>

#include "objects/writes/amendment.h"
#include "objects/writes/patch.h"

namespace muster {
namespace {

constexpr std::string_view kSelectedNodeAnnotation = "volume.kubernetes.io/selected-node";

Change Impossible(std::string why) { return {.need = Change::Need::kImpossible, .why = std::move(why)}; }

boost::json::object AnnotationPatch(std::string_view key, std::string_view value) {
  boost::json::object patch;
  patch["metadata"].emplace_object()["annotations"].emplace_object()[key] = value;
  return patch;
}

// The volume controller finishes a binding that the volume's side already names.
Change PrebindVolume(const VolumeGrant& grant, const Json& volume) {
  if (const Json holder = volume["spec"]["claimRef"]) {
    const bool ours = holder["namespace"].String() == grant.claim.ns && holder["name"].String() == grant.claim.name &&
                      holder["uid"].String(grant.claim.uid) == grant.claim.uid;
    return ours ? Change{} : Impossible(fmt::format("volume {} went to another claim", grant.volume.name));
  }
  boost::json::object patch = AnnotationPatch("pv.kubernetes.io/bound-by-controller", "yes");
  patch["spec"].emplace_object()["claimRef"] = {{"apiVersion", "v1"},
                                                {"kind", "PersistentVolumeClaim"},
                                                {"namespace", grant.claim.ns},
                                                {"name", grant.claim.name},
                                                {"uid", grant.claim.uid}};
  return GuardedPatch(volume, std::move(patch));
}

Change RequestProvisioning(const VolumeGrant& grant, const std::string& node, const Json& claim) {
  const std::string_view selected = claim["metadata"]["annotations"][kSelectedNodeAnnotation].String();
  if (selected == node) return {};
  if (!selected.empty() || !claim["spec"]["volumeName"].String().empty()) {
    return Impossible(fmt::format("claim {} is getting a volume elsewhere", grant.claim.name));
  }
  return GuardedPatch(claim, AnnotationPatch(kSelectedNodeAnnotation, node));
}

Change AwaitBoundClaim(const VolumeGrant& grant, const std::string& node, const Json& claim) {
  const Json annotations = claim["metadata"]["annotations"];
  const std::string_view volume = claim["spec"]["volumeName"].String();
  if (grant.volume.empty() && annotations[kSelectedNodeAnnotation].String() != node) {
    // This is how a provisioner asks for another node.
    return Impossible(fmt::format("no volume could be provisioned for claim {} on {}", grant.claim.name, node));
  }
  if (volume.empty() || !annotations["pv.kubernetes.io/bind-completed"]) {
    return {.need = Change::Need::kWait, .why = fmt::format("waiting for claim {} to be bound", grant.claim.name)};
  }
  if (grant.volume.empty() || volume == grant.volume.name) return {};
  return Impossible(fmt::format("claim {} was bound to another volume, {}", grant.claim.name, volume));
}

}  // namespace

std::vector<Amendment> PreparationsFor(const Bind& bind) {
  std::vector<Amendment> steps;
  steps.reserve(2 * bind.grants.volumes.size());
  for (const VolumeGrant& grant : bind.grants.volumes) {
    steps.push_back(grant.volume.empty()
                        ? Amendment{grant.claim, std::bind_front(RequestProvisioning, grant, bind.node)}
                        : Amendment{grant.volume, std::bind_front(PrebindVolume, grant)});
  }
  // Waits come last, so that the volumes are provisioned side by side.
  for (const VolumeGrant& grant : bind.grants.volumes) {
    steps.push_back({grant.claim, std::bind_front(AwaitBoundClaim, grant, bind.node)});
  }
  return steps;
}

}  // namespace muster
