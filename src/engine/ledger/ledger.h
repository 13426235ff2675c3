#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/gpus/claimed_gpus.h"
#include "engine/ledger/capacity.h"
#include "engine/ledger/node_table.h"

namespace muster {

// Capacity that came back for good, as opposed to during a trial.
struct Opening {
  NodeId node{};
  ShapeRef shape;  // Of the entry that left; null when the node itself changed.
};

// Who takes what on every node. A node may be charged beyond what it has, and before its object is seen.
class Ledger {
 public:
  Ledger() : rules_(MakeRules(nodes_)) {}
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;

  NodeId NodeNamed(std::string_view name);
  void SetNode(std::string_view name, std::optional<Node> node);
  void SetInventory(std::string_view name, std::optional<GpuNode> inventory);
  void SetBadGpuExposed(std::string_view name, bool exposed);
  // It is not told of the entries that are already charged.
  void AddRule(std::unique_ptr<Rule> rule) { rules_.push_back(std::move(rule)); }
  // Has every node judged afresh, after a change to something that filters or scores read.
  void Reconsider();
  // Counts what the rules can supply as allocatable. Nearly free unless that may have changed.
  void TakeSupplies();
  // Frees the ids of nodes that are gone and empty. No id of such a node may be kept across this.
  void ForgetGoneNodes();

  // The entry must stay where it is, unchanged, until released. Grants of GPUs need only their UUIDs.
  void Charge(Entry& entry);
  void Release(Entry& entry);
  // Releases the entry for good, which may let waiting gangs in.
  void Vacate(Entry& entry);
  // Has the holds on a node looked at again, as after a change to the node.
  void Disturb(NodeId node) { openings_.push_back({.node = node}); }
  [[nodiscard]] std::vector<Opening> TakeOpenings() { return std::exchange(openings_, {}); }
  bool has_openings() const { return !openings_.empty(); }

  // Counts every change, those of trials too.
  uint64_t version() const { return log_start_ + log_.size(); }
  // The node of each change after `version`, or nothing if that is too long ago.
  std::optional<std::span<const NodeId>> ChangesSince(uint64_t version) const;

  const NodeTable& nodes() const { return nodes_; }
  const NodeState& state(NodeId node) const { return states_[Index(node)]; }
  // Over all nodes that exist. `gpu_milli` covers the direct route too.
  const Amounts& allocatable() const { return allocatable_; }
  int64_t gpu_milli() const { return gpu_milli_; }
  // The most that one device of the cluster could be asked for by this request, in thousandths.
  int LargestShare(const GpuRequest& request) const;

  ClaimedGpus& claimed_gpus() { return claimed_gpus_; }
  const ClaimedGpus& claimed_gpus() const { return claimed_gpus_; }
  ShapeTable& shapes() { return shapes_; }
  const ResourceNames& resources() const { return shapes_.resources(); }
  std::span<const std::unique_ptr<Rule>> rules() const { return rules_; }

 private:
  void Apply(Entry& entry, int sign);
  void Rebuild(NodeId id);
  void Log(NodeId node);

  NodeTable nodes_;
  ShapeTable shapes_;
  ClaimedGpus claimed_gpus_;
  std::vector<std::unique_ptr<Rule>> rules_;
  std::vector<NodeState> states_;
  std::vector<NodeId> maybe_gone_;
  Amounts allocatable_;
  int64_t gpu_milli_ = 0;
  std::vector<int64_t> device_sizes_;  // Every size seen, ascending.
  std::vector<Opening> openings_;
  std::vector<NodeId> log_;
  uint64_t log_start_ = 0;
};

// Tentative changes to a ledger, undone in reverse order unless committed. Costs O(changes), never O(cluster).
class Trial {
 public:
  explicit Trial(Ledger& ledger) : ledger_(ledger) {}
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial() { RollBack(0); }

  void Charge(Entry& entry) { ledger_.Charge(*changed_.emplace_back(&entry)); }
  // Sets the entry aside, unless it already is.
  void Lift(Entry& entry) {
    if (entry.charged) ledger_.Release(*changed_.emplace_back(&entry));
  }

  size_t mark() const { return changed_.size(); }
  void RollBack(size_t mark) {
    for (; changed_.size() > mark; changed_.pop_back()) {
      Entry& entry = *changed_.back();
      entry.charged ? ledger_.Release(entry) : ledger_.Charge(entry);
    }
  }
  void Commit() { changed_.clear(); }

 private:
  Ledger& ledger_;
  std::vector<Entry*> changed_;
};

}  // namespace muster
