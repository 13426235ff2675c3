#include "engine/constraints/constraints.h"

#include <algorithm>
#include <span>
#include <utility>

#include "engine/constraints/gang_links.h"
#include "engine/constraints/pods/host_ports.h"
#include "engine/constraints/pods/pod_affinity.h"
#include "engine/constraints/pods/topology_spread.h"
#include "engine/constraints/volumes/attach_limits.h"
#include "engine/constraints/volumes/volume_binding.h"

namespace muster {

void Checks::Add(std::unique_ptr<NodeCheck> check) {
  if (!check) return;
  if (problem_.empty()) problem_ = check->Problem();
  checks_.push_back(std::move(check));
}

Obstacle Checks::Refusal(NodeId node) const {
  for (const std::unique_ptr<NodeCheck>& check : checks_) {
    if (const Obstacle refusal = check->Refusal(node); refusal != Obstacle::kNone) return refusal;
  }
  return Obstacle::kNone;
}

bool Checks::HasPreferences() const { return std::ranges::any_of(checks_, &NodeCheck::HasPreferences); }

int Checks::Preference(NodeId node) const {
  int preference = 0;
  for (const std::unique_ptr<NodeCheck>& check : checks_) preference += check->Preference(node);
  return preference;
}

void Checks::Grant(NodeId node, Grants& grants) const {
  for (const std::unique_ptr<NodeCheck>& check : checks_) check->Grant(node, grants);
}

Constraints::Constraints(Ledger& ledger) : ledger_(ledger) {
  builtin_.push_back(MakeHostPortsConstraint());
  builtin_.push_back(MakeVolumeBindingConstraint(ledger.nodes(), storage_));
  builtin_.push_back(MakeAttachLimitsConstraint(ledger.nodes(), storage_));
  builtin_.push_back(MakeTopologySpreadConstraint(ledger.nodes(), counter_));
  builtin_.push_back(MakePodAffinityConstraint(ledger.nodes(), counter_));
  ledger.SetObserver(*this);
}

void Constraints::Add(const Allocation& allocation) {
  counter_.Count(allocation, +1);
  if (!allocation.pod->relations) return;
  storage_.Add(allocation);
  for (const std::unique_ptr<Constraint>& constraint : builtin_) constraint->Add(allocation);
}

void Constraints::Remove(const Allocation& allocation) {
  counter_.Count(allocation, -1);
  if (!allocation.pod->relations) return;
  storage_.Remove(allocation);
  for (const std::unique_ptr<Constraint>& constraint : builtin_) constraint->Remove(allocation);
}

Checks Constraints::For(const Allocation& allocation, std::optional<int> followers) const {
  const Pod& pod = *allocation.pod;
  Checks checks;
  for (const std::unique_ptr<Constraint>& constraint : std::span(builtin_).last(pod.relations ? builtin_.size() : 1))
    checks.Add(constraint->Check(pod));
  GangGpusOn gang_gpus;
  if (LinksWithGang(allocation)) {
    checks.Add(CheckGangLinks(ledger_, allocation));
    if (allocation.shape->claims.any)
      gang_gpus = [this, &allocation, followers](NodeId node) {
        return GangGpusOf(ledger_, allocation, node, followers);
      };
  }
  checks.Add(ledger_.devices().Check(pod, *allocation.shape, gang_gpus));
  for (Constraint* constraint : consulted_) checks.Add(constraint->Check(pod));
  if (checks.empty()) return checks;
  ledger_.work().Spend(15);
  if (pod.relations) ledger_.work().SpendScan(4 * pod.relations->spread.size() * ledger_.nodes().size());
  return checks;
}

}  // namespace muster
