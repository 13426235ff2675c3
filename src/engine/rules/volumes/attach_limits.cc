#include "engine/rules/volumes/attach_limits.h"

#include <algorithm>
#include <set>
#include <utility>

#include "engine/ledger/node_table.h"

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

  std::string_view Refusal(NodeId node) const override {
    const AttachLimits* limits = storage_.attach_limits.Find(nodes_.name(node));
    if (limits == nullptr) return {};
    for (const auto& [driver, limit] : limits->by_driver) {
      if (Exceeds(node, driver, limit)) return "cannot attach more volumes";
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
    for (const Occupant* user : storage_.UsersOn(node)) at_most += std::ssize(user->pod->relations->volume_claims);
    if (at_most <= limit) return false;

    Attachments attached;
    for (const Occupant* user : storage_.UsersOn(node)) CollectAttachments(storage_, *user->pod, attached);
    const auto before = count(attached);
    attached.insert(wanted_.begin(), wanted_.end());
    const auto after = count(attached);
    return after > before && after > limit;
  }

  const NodeTable& nodes_;
  const Storage& storage_;
  Attachments wanted_;
};

class AttachLimitsRule final : public Rule {
 public:
  AttachLimitsRule(const NodeTable& nodes, const Storage& storage) : nodes_(nodes), storage_(storage) {}

  void Add(const Occupant& /*occupant*/) override {}
  void Remove(const Occupant& /*occupant*/) override {}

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

std::unique_ptr<Rule> MakeAttachLimitsRule(const NodeTable& nodes, const Storage& storage) {
  return std::make_unique<AttachLimitsRule>(nodes, storage);
}

}  // namespace muster
