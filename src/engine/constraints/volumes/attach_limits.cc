#include "engine/constraints/volumes/attach_limits.h"

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "engine/base/catalog.h"
#include "engine/base/node_check.h"
#include "engine/base/obstacle.h"
#include "engine/ledger/allocation.h"

namespace muster {
namespace {

// Pairs of driver and volume handle.
using Attachments = std::set<std::pair<std::string_view, std::string>>;

// A claim with no volume yet counts as one volume of its class's provisioner.
void CollectAttachments(const Storage& storage, const Pod& pod, Attachments& attachments) {
  for (const ClaimUse& use : pod.relations->volume_claims) {
    const VolumeClaim* claim = storage.claims.Find(PathOf(pod, use));
    if (claim == nullptr) continue;
    if (const Volume* volume = storage.volumes.Find(claim->volume_name)) {
      if (!volume->csi_driver.empty()) attachments.emplace(volume->csi_driver, volume->handle);
    } else if (const StorageClass* storage_class = storage.classes.Find(claim->storage_class)) {
      attachments.emplace(storage_class->provisioner, claim->ref.Key());
    }
  }
}

class AttachLimitsCheck final : public NodeCheck {
 public:
  AttachLimitsCheck(const NodeTable& nodes, const Storage& storage, Attachments wanted)
      : nodes_(nodes), storage_(storage), wanted_(std::move(wanted)) {}

  Obstacle Refusal(NodeId node) const override {
    const AttachLimits* limits = storage_.attach_limits.Find(nodes_.name(node));
    if (limits == nullptr) return {};
    for (const auto& [driver, limit] : limits->by_driver) {
      if (Exceeds(node, driver, limit)) return Obstacle::kAttachLimit;
    }
    return {};
  }

 private:
  bool Exceeds(NodeId node, std::string_view driver, int limit) const {
    const auto count = [&](const Attachments& all) {
      return std::ranges::count(all, driver, &Attachments::value_type::first);
    };
    auto at_most = count(wanted_);
    if (at_most == 0) return false;
    // Most nodes are far from their limit, which shows without looking up any claim.
    for (const Allocation* user : storage_.UsersOn(node)) at_most += std::ssize(user->pod->relations->volume_claims);
    if (at_most <= limit) return false;

    Attachments attached;
    for (const Allocation* user : storage_.UsersOn(node)) CollectAttachments(storage_, *user->pod, attached);
    const auto before = count(attached);
    attached.insert(wanted_.begin(), wanted_.end());
    const auto after = count(attached);
    return after > before && after > limit;
  }

  const NodeTable& nodes_;
  const Storage& storage_;
  Attachments wanted_;
};

class AttachLimitsConstraint final : public Constraint {
 public:
  AttachLimitsConstraint(const NodeTable& nodes, const Storage& storage) : nodes_(nodes), storage_(storage) {}

  std::unique_ptr<NodeCheck> Check(const Pod& pod) override {
    if (!Storage::HasClaims(pod) || storage_.attach_limits.empty()) return nullptr;
    Attachments wanted;
    CollectAttachments(storage_, pod, wanted);
    return wanted.empty() ? nullptr : std::make_unique<AttachLimitsCheck>(nodes_, storage_, std::move(wanted));
  }

 private:
  const NodeTable& nodes_;
  const Storage& storage_;
};

}  // namespace

std::unique_ptr<Constraint> MakeAttachLimitsConstraint(const NodeTable& nodes, const Storage& storage) {
  return std::make_unique<AttachLimitsConstraint>(nodes, storage);
}

}  // namespace muster
