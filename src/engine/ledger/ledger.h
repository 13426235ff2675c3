#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/amounts.h"
#include "engine/base/ids.h"
#include "engine/base/interval.h"
#include "engine/base/shape.h"
#include "engine/base/work_meter.h"
#include "engine/devices/devices.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/capacity.h"
#include "engine/ledger/holds.h"
#include "engine/ledger/limited_classes.h"
#include "engine/nodes/node_filter.h"
#include "engine/nodes/node_table.h"
#include "engine/quota/queue_tree.h"
#include "engine/quota/quota.h"
#include "model/gpu.h"
#include "model/node.h"
#include "model/settings.h"

namespace muster {

// Capacity that came back for good, as opposed to during a transaction.
struct Opening {
  NodeId node{};
  ShapeRef shape;  // Of the allocation that left; null when the node itself changed.
};

// Told of every allocation that comes or goes, in transactions too.
class LedgerObserver {
 public:
  virtual ~LedgerObserver() = default;
  virtual void Add(const Allocation& allocation) = 0;
  virtual void Remove(const Allocation& allocation) = 0;
};

// Who takes what, where and when: the nodes, their devices on every route, the queues' books and the holds.
// A node may be charged beyond what it has, and before its object is seen.
class Ledger final : private ClusterSupply {
 public:
  Ledger(const Settings& settings, WorkMeter& work) : settings_(settings), work_(work) {}
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;

  // Requires: nothing is charged yet.
  void SetObserver(LedgerObserver& observer) { observer_ = &observer; }

  NodeId NodeNamed(std::string_view name);
  void SetNode(std::string_view name, std::optional<Node> node);
  void SetInventory(std::string_view name, std::optional<GpuNode> inventory);
  // As GpuRoutes::exposed.
  void SetExposed(std::string_view name, const std::vector<ResourceId>& exposed);
  // Has every node judged afresh, after a change to the settings.
  void Reconsider();
  // Catches up with the DRA objects that `devices()` was given. True if published devices or their classes changed.
  bool RefreshDevices();
  // Frees the ids of nodes that are gone and empty. No id of such a node may be kept across this.
  void ForgetGoneNodes();

  // Grants of GPUs need only their UUIDs. Requires: it is not charged.
  void Charge(Allocation& allocation);
  // Requires: it is charged.
  void Release(Allocation& allocation);
  // Releases it for good, which may let waiting gangs in.
  void Vacate(Allocation& allocation);
  void SetInterval(Allocation& allocation, const Interval& interval);
  // Adds what its queue is charged for it. Until it has devices, a share stated as memory counts as the most it could
  // be.
  void AddQuota(const Allocation& allocation, Quota& quota);

  // Has the holds on a node looked at again, as after a change to the node.
  void Disturb(NodeId node) { openings_.push_back({.node = node}); }
  [[nodiscard]] std::vector<Opening> TakeOpenings() { return std::exchange(openings_, {}); }
  const std::vector<Opening>& openings() const { return openings_; }
  bool has_openings() const { return !openings_.empty(); }

  // Counts every change, those of transactions too.
  uint64_t version() const { return log_start_ + log_.size(); }
  // The node of each change after `version`, or nothing if that is too long ago.
  std::optional<std::span<const NodeId>> ChangesSince(uint64_t version) const {
    return version < log_start_ ? std::nullopt : std::optional(std::span(log_).subspan(version - log_start_));
  }
  // The version just after the node's last change.
  uint64_t last_change(NodeId node) const { return last_changes_[Index(node)]; }
  // Changes with `last_change`, and with Revalue: what it would cost to evict the node's pods may have changed.
  uint64_t revision(NodeId node) const { return revisions_[Index(node)]; }
  void Revalue(NodeId node) { ++revisions_[Index(node)]; }
  // Counts the changes to any node's `spec_version`.
  uint64_t spec_changes() const { return spec_changes_; }

  const NodeTable& nodes() const { return nodes_; }
  const NodeState& state(NodeId node) const { return states_[Index(node)]; }
  Suitability Filter(NodeId node, const Shape& shape) const {
    return FilterNode(nodes_, node, state(node).routes, settings_, shape);
  }
  // Over all nodes that exist. `gpu_milli` covers every route and vendor.
  const Amounts& allocatable() const { return allocatable_; }
  int64_t gpu_milli() const { return gpu_milli_; }
  int64_t largest_node_gpu_milli() const {
    return nodes_by_gpu_milli_.empty() ? 0 : nodes_by_gpu_milli_.rbegin()->first;
  }
  // The most that one device of the cluster could be asked for by this request, in thousandths.
  int LargestShare(const GpuRequest& request) const;

  Devices& devices() { return devices_; }
  const Devices& devices() const { return devices_; }
  QueueTree& queues() { return queues_; }
  const QueueTree& queues() const { return queues_; }
  LimitedClasses& limited_classes() { return limited_classes_; }
  Holds& holds() { return holds_; }
  const Holds& holds() const { return holds_; }
  ShapeTable& shapes() { return shapes_; }
  const ResourceNames& resources() const { return shapes_.resources(); }
  WorkMeter& work() const { return work_; }

 private:
  int64_t Total(ResourceId resource) const override;
  int64_t IdleOutOfService(ResourceId resource, bool after_drain) const override;
  void Apply(Allocation& allocation, int sign);
  void Rebuild(NodeId id);
  void CountSupply(const NodeState& state, int sign);
  int64_t MigMilliOf(const Amounts& amounts) const;
  void ListOffers(const Node& node, const DeviceSupply& supply, NodeState& state) const;
  void ListDirectGpus(NodeState& state);
  void Log(NodeId node);

  const Settings& settings_;
  WorkMeter& work_;
  LedgerObserver* observer_ = nullptr;
  NodeTable nodes_;
  ShapeTable shapes_{settings_.accelerators};
  Devices devices_{nodes_, work_};
  QueueTree queues_{*this, shapes_.resources(), settings_};
  LimitedClasses limited_classes_{*this};
  Holds holds_{*this};

  // By node.
  std::vector<NodeState> states_;
  std::vector<DeviceSupply> supplies_;
  std::vector<uint64_t> last_changes_;
  std::vector<uint64_t> revisions_;

  std::vector<NodeId> maybe_gone_;
  std::set<NodeId> out_of_service_;
  Amounts allocatable_;
  int64_t gpu_milli_ = 0;
  int64_t nvidia_milli_ = 0;
  std::map<int64_t, int> nodes_by_gpu_milli_;  // How many have each amount above 0.
  int64_t mig_milli_ = 0;                      // The slices that nodes advertise as resources, as parts of GPUs.
  std::vector<int64_t> device_sizes_;          // Every size seen, ascending.
  std::vector<Opening> openings_;
  std::vector<NodeId> log_;
  uint64_t log_start_ = 0;
  uint64_t spec_changes_ = 0;
};

}  // namespace muster
