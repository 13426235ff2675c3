#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/ids.h"
#include "model/grants.h"
#include "model/object.h"

namespace muster {

class NodeTable;

// A pod's place on a node, as the ledger tells the rules of it. A pod can have two: a hold, and a trial placement.
struct Occupant {
  const Pod* pod = nullptr;  // Does not change or move between Add and Remove.
  NodeId node{};             // Its Node may not exist, or may come and go.
  Grants grants;
  // Kept for a pod that is not there yet: it keeps others away as the pod would, but satisfies nobody's affinity.
  bool held = false;
};

// Among a rule's supplies, the node's GPUs that only claims can ask for. No pod can request a resource of this name.
inline constexpr std::string_view kDraGpus = "DRA GPUs";

// A device that a driver publishes, and who has it.
struct PublishedDevice {
  std::string driver;
  const Device* device = nullptr;  // Valid until any object changes.
  std::vector<const Occupant*> users;
};

// One rule's view of the nodes for one pod. Valid until the ledger or any object changes.
class NodeCheck {
 public:
  virtual ~NodeCheck() = default;

  // Replaces the traits that the pod needs, as its group's can.
  virtual void SetNeeds(const std::vector<std::string>& /*traits*/) {}

  // Not empty if the pod can go nowhere: `volume claim data does not exist`.
  virtual std::string Problem() const { return {}; }
  // Empty if the node will do. Otherwise a plural phrase that completes `Of 12 nodes, 7 ...` and outlives the check,
  // such as `have a host port in use`. Asked only about nodes that exist.
  virtual std::string_view Refusal(NodeId node) const = 0;
  // Higher is better, in the units of a preferred term's weight. Outranks packing.
  virtual int Preference(NodeId /*node*/) const { return 0; }
  // About how many such pods the node has room for, where the ledger cannot tell. At least 1, even if it is refused.
  virtual int Room(NodeId /*node*/) const { return std::numeric_limits<int>::max(); }
  // Lower is better: room, in thousandths of a device, that the ledger does not see. Outranks its packing.
  virtual int Slack(NodeId /*node*/) const { return 0; }
  // Adds what the pod would be given on a node that was not refused.
  virtual void Grant(NodeId /*node*/, Grants& /*grants*/) const {}
};

// A check with this Problem, which refuses every node.
std::unique_ptr<NodeCheck> Nowhere(std::string problem);

// A kind of constraint whose answer depends on other pods or objects. Trials call Add and Remove thousands of times
// for one decision, in any order, so both must be cheap, and nearly free for a pod that the rule does not concern.
class Rule {
 public:
  virtual ~Rule() = default;

  // Offered every object but pods, nodes and groups. True if this could change an answer of the rule.
  virtual bool Set(const Object& /*object*/) { return false; }
  virtual bool Forget(const Object& /*object*/) { return false; }

  // `occupant` keeps its address until it is removed.
  virtual void Add(const Occupant& occupant) = 0;
  virtual void Remove(const Occupant& occupant) = 0;

  // By node, extended resources that the rule can serve although the node does not advertise them. Unset if they are
  // as last time.
  virtual std::optional<std::vector<Resources>> TakeSupplies() { return std::nullopt; }

  // For a rule that hands out devices: the UUIDs of the GPUs that a bound pod has, and the devices that are one GPU.
  virtual void AddGpusOf(const Pod& /*pod*/, std::vector<std::string>& /*uuids*/) {}
  virtual void AddDevicesOf(NodeId /*node*/, std::string_view /*uuid*/, std::vector<DeviceId>& /*devices*/) {}
  // What the API server last showed as allocated to a ResourceClaim, or null.
  virtual const Allocation* StoredAllocation(const ObjectRef& /*claim*/) const { return nullptr; }

  // For display: the devices that the rule hands out on a node, with their users among `occupants`.
  virtual std::vector<PublishedDevice> DevicesOn(NodeId /*node*/, const std::vector<const Occupant*>& /*occupants*/) {
    return {};
  }

  // For a reason: what the pod asks of the rule beside its resources, such as `2 gpu.nvidia.com devices`.
  virtual void AddAsks(const Pod& /*pod*/, std::vector<std::string>& /*asks*/) const {}

  // Null, and quickly, when the rule has nothing to say about the pod on any node.
  virtual std::unique_ptr<NodeCheck> Check(const Pod& pod) = 0;
};

// Every rule, in the order in which refusals are reported. They must not outlive `nodes`.
std::vector<std::unique_ptr<Rule>> MakeRules(const NodeTable& nodes);

}  // namespace muster
