#pragma once

#include <list>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "engine/constraints/constraints.h"
#include "engine/explain/wording.h"
#include "engine/ledger/ledger.h"

namespace muster {

// A ledger and the constraints that follow it, with nothing above them.
class ConstraintRig {
 public:
  using Names = std::vector<std::string>;
  using Place = Allocation*;

  static Pod MakePod(const std::string& name, Labels labels = {}, Relations relations = {}) {
    return {.ref = {"Pod", "default", name, name + "-uid"},
            .labels = std::move(labels),
            .demands = std::make_shared<Demands>(),
            .relations = std::make_shared<Relations>(std::move(relations))};
  }
  static LabelSelector Select(const std::string& key, const std::string& value) {
    return {{{key, Requirement::Op::kIn, {value}}}};
  }
  static NodeSelector SelectNodes(const std::string& key, const std::string& value) {
    return {{{.labels = Select(key, value).requirements}}};
  }

  // The node also gets its name as `kubernetes.io/hostname`.
  void SetNode(const std::string& name, std::vector<Labels::Item> labels = {}, std::vector<Taint> taints = {}) {
    labels.emplace_back("kubernetes.io/hostname", name);
    ledger_.SetNode(name,
                    Node{.ref = {"Node", "", name}, .labels = Labels(std::move(labels)), .taints = std::move(taints)});
  }
  void Cordon(const std::string& name) {
    Node node = *ledger_.nodes().Get(ledger_.NodeNamed(name));
    node.cordoned = true;
    ledger_.SetNode(name, std::move(node));
  }
  void Set(const Object& object) {
    if (const auto* inventory = std::get_if<GpuNode>(&object)) ledger_.SetInventory(inventory->ref.name, *inventory);
    constraints_.Set(object);
    ledger_.devices().Set(object);
  }
  void Forget(const Object& object) {
    if (const auto* inventory = std::get_if<GpuNode>(&object)) ledger_.SetInventory(inventory->ref.name, std::nullopt);
    constraints_.Forget(object);
    ledger_.devices().Forget(object);
  }

  // Places the pod with what the constraints grant it there.
  Place Admit(const Pod& pod, const std::string& node, bool held = false) {
    Grants grants;
    const NodeId id = ledger_.NodeNamed(node);
    ChecksFor(pod).Grant(id, grants);
    return Add(pod, node, std::move(grants), held);
  }
  // Places the pod unasked, as when another scheduler bound it.
  Place Add(const Pod& pod, const std::string& node, Grants grants = {}, bool held = false) {
    Allocation& allocation = AllocationOf(pod);
    allocation.node = ledger_.NodeNamed(node);
    allocation.grants = std::move(grants);
    allocation.held = held;
    ledger_.Charge(allocation);
    return &allocation;
  }
  void Remove(Place place) { ledger_.Release(*place); }

  std::string Problem(const Pod& pod) { return ChecksFor(pod).problem(); }
  std::string Refusal(const Pod& pod, const std::string& node) {
    const NodeId id = ledger_.NodeNamed(node);
    return Describe(ChecksFor(pod).Refusal(id));
  }
  // The nodes that no constraint refuses, in order of creation.
  Names Fits(const Pod& pod) {
    Names names;
    const Checks checks = ChecksFor(pod);
    for (size_t i = 0; i < ledger_.nodes().size(); ++i) {
      const auto id = static_cast<NodeId>(i);
      if (ledger_.nodes().Get(id) != nullptr && checks.Allow(id)) names.push_back(ledger_.nodes().name(id));
    }
    return names;
  }
  int Preference(const Pod& pod, const std::string& node) {
    const NodeId id = ledger_.NodeNamed(node);
    return ChecksFor(pod).Preference(id);
  }

  Checks ChecksFor(const Pod& pod) { return constraints_.For(AllocationOf(pod)); }
  Ledger& ledger() {
    ledger_.RefreshDevices();
    return ledger_;
  }

 private:
  Allocation& AllocationOf(const Pod& pod) {
    return pods_.emplace_back(pod, ledger().shapes().Intern(pod.demands)).allocation;
  }

  Settings settings_;
  WorkMeter work_;
  std::list<Placeholder> pods_;
  Ledger ledger_{settings_, work_};
  Constraints constraints_{ledger_};
};

}  // namespace muster
