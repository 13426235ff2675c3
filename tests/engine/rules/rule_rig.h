#pragma once

#include <list>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "engine/ledger/node_table.h"
#include "engine/rules/rule.h"

namespace muster {

// All the rules, driven as the ledger drives them.
class RuleRig {
 public:
  using Names = std::vector<std::string>;
  using Place = std::list<Occupant>::iterator;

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
    nodes_.Set(nodes_.Intern(name),
               Node{.ref = {"Node", "", name}, .labels = Labels(std::move(labels)), .taints = std::move(taints)});
  }
  void Cordon(const std::string& name) {
    Node node = *nodes_.Get(nodes_.Intern(name));
    node.cordoned = true;
    nodes_.Set(nodes_.Intern(name), std::move(node));
  }
  std::vector<Resources> TakeSupplies() {
    for (const auto& rule : rules_) {
      if (auto supplies = rule->TakeSupplies()) return std::move(*supplies);
    }
    return {};
  }
  void Set(const Object& object) {
    for (const auto& rule : rules_) rule->Set(object);
  }
  void Forget(const Object& object) {
    for (const auto& rule : rules_) rule->Forget(object);
  }

  // Places the pod with what the rules grant it there.
  Place Admit(const Pod& pod, const std::string& node, bool held = false) {
    Grants grants;
    const NodeId id = nodes_.Intern(node);
    for (const auto& check : Checks(pod)) check->Grant(id, grants);
    return Add(pod, node, std::move(grants), held);
  }
  // Places the pod unasked, as when another scheduler bound it.
  Place Add(const Pod& pod, const std::string& node, Grants grants = {}, bool held = false) {
    const auto place =
        occupants_.insert(occupants_.end(), {&pods_.emplace_back(pod), nodes_.Intern(node), std::move(grants), held});
    for (const auto& rule : rules_) rule->Add(*place);
    return place;
  }
  void Remove(Place place) {
    for (const auto& rule : rules_) rule->Remove(*place);
    occupants_.erase(place);
  }

  std::string Problem(const Pod& pod) {
    for (const auto& check : Checks(pod)) {
      if (!check->Problem().empty()) return check->Problem();
    }
    return {};
  }
  std::string Refusal(const Pod& pod, const std::string& node) {
    const NodeId id = nodes_.Intern(node);
    return std::string(FirstRefusal(Checks(pod), id));
  }
  // The nodes that no rule refuses, in order of creation.
  Names Fits(const Pod& pod) {
    Names names;
    const auto checks = Checks(pod);
    for (size_t i = 0; i < nodes_.size(); ++i) {
      const auto id = static_cast<NodeId>(i);
      if (nodes_.Get(id) != nullptr && FirstRefusal(checks, id).empty()) names.push_back(nodes_.name(id));
    }
    return names;
  }
  int Preference(const Pod& pod, const std::string& node) {
    const NodeId id = nodes_.Intern(node);
    int total = 0;
    for (const auto& check : Checks(pod)) total += check->Preference(id);
    return total;
  }

  std::vector<std::unique_ptr<NodeCheck>> Checks(const Pod& pod) {
    std::vector<std::unique_ptr<NodeCheck>> checks;
    for (const auto& rule : rules_) {
      if (auto check = rule->Check(pod)) checks.push_back(std::move(check));
    }
    return checks;
  }

 private:
  static std::string_view FirstRefusal(const std::vector<std::unique_ptr<NodeCheck>>& checks, NodeId node) {
    for (const auto& check : checks) {
      if (const std::string_view refusal = check->Refusal(node); !refusal.empty()) return refusal;
    }
    return {};
  }

  NodeTable nodes_;
  std::list<Pod> pods_;
  std::list<Occupant> occupants_;
  std::vector<std::unique_ptr<Rule>> rules_ = MakeRules(nodes_);
};

}  // namespace muster
