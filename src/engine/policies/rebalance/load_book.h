#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/ids.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/member.h"
#include "model/load.h"
#include "model/object_ref.h"
#include "model/resources.h"
#include "model/time.h"

namespace muster {

inline constexpr std::array<std::string_view, 3> kLoadResources = {kCpu, kMemory, kGpu};
// By those, in the units of a reading.
using RealUse = std::array<int64_t, kLoadResources.size()>;

// Readings of real use. They are averages and lag, so it answers with bounds that allow for the pods that came and
// went since a reading's window began. A reading that is too old counts as none.
// Requires: the load strategy is on. A `resource` is an index into kLoadResources.
class LoadBook {
 public:
  explicit LoadBook(const Cluster& cluster) : cluster_(cluster) {}

  void Set(const LoadReading& reading);
  void Forget(const ObjectRef& ref);
  bool empty() const { return nodes_.empty(); }
  // Once a look: drops old readings, and notes the pods that have left overloaded nodes.
  void Refresh();
  // A pod that uses this much is on its way to the node.
  void Expect(NodeId node, const ObjectRef& pod, const RealUse& use);

  int64_t CapacityOf(NodeId node, size_t resource) const;
  // Nothing unless it has watched the node's pods for the whole of the reading's window.
  std::optional<int64_t> AtLeast(NodeId node, size_t resource) const;
  std::optional<int64_t> AtMost(NodeId node, size_t resource) const;
  // Nothing if a resource with a target has no reading for the pod.
  std::optional<RealUse> Measured(const Member& member) const;
  // For a pod that has not been measured.
  static int64_t Guess(const Resources& requests, int64_t gpu_milli, size_t resource);

 private:
  struct Sample {
    int64_t amount = 0;
    Time from;
    Time to;
  };
  using Samples = std::array<Sample, kLoadResources.size()>;
  using Table = boost::unordered_flat_map<std::string, Samples>;  // By path.
  // A pod's use, for as long as it is on a node or bound for one.
  struct Stay {
    ObjectRef pod;
    RealUse use{};
    Time until = kNever;
    bool leaving = false;
  };
  using Stays = std::map<std::string, std::map<std::string, Stay>>;  // By node and UID.

  const Sample* Find(const Table& table, const std::string& path, size_t resource) const;
  bool Overloaded(NodeId node) const;
  void Follow(Stays& stays);
  // The use of the stays that are ending, or ended after the sample began.
  int64_t InFlux(const Stays& stays, NodeId node, const Sample& sample, size_t resource) const;

  int64_t Newcomers(NodeId node, const Sample& sample, size_t resource) const;

  // The answers of Newcomers for a node, as placement asks about every node for every pod.
  struct Memo {
    std::pair<uint64_t, uint64_t> versions;  // The node's last change, and `version_`.
    std::array<std::optional<int64_t>, kLoadResources.size()> amounts;
  };

  const Cluster& cluster_;
  uint64_t version_ = 0;  // Of the readings.
  mutable std::vector<Memo> memos_;
  Table nodes_;
  Table pods_;
  Stays residents_;
  Stays expected_;  // These end when the pod has left its old node.
  Time watching_since_ = kNever;
  Duration longest_window_{0};
};

}  // namespace muster
