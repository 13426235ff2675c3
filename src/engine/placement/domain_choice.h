#pragma once

#include <climits>
#include <cstdint>
#include <optional>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/shape.h"
#include "engine/nodes/domains.h"
#include "engine/nodes/node_table.h"
#include "engine/placement/group_request.h"
#include "engine/placement/placer.h"

namespace muster {

// Tells which parts of the network could take a group. It goes by the group's core: the pods that use devices, or all
// if none does. Each answer costs O(scope).
class DomainChoice {
 public:
  DomainChoice(Placer& placer, const GroupRequest& group, const std::vector<PodRequest>& pods);

  size_t core_size() const { return core_size_; }
  // Closeness never costs a node preference: only the nodes that the core likes best count towards it.
  int LeastDislike(Scope scope);
  // A few nodes that each have room for the whole core and lie in a domain of `bound`, best first.
  std::vector<NodeId> Machines(const Domains* bound, Scope scope);

  enum class Need : uint8_t {
    kLiked,  // Closeness is a nicety, to be had only on the best-liked nodes.
    kPreferred,
    kRequired,
  };
  struct Candidate {
    int domain = 0;
    int64_t room = 0;
  };
  // The domains that have room for the core, tightest first; only the gang's own if it is already somewhere.
  std::vector<Candidate> Candidates(const Domains& level, Scope scope, Need need);
  // The fewest domains of each level, from the widest down, that have room for the core. Nothing if that is all.
  std::optional<std::vector<NodeId>> Narrowed(Scope scope);
  // Narrowest first, with the group's preferred level last.
  std::vector<const Domains*> Levels();

 private:
  std::vector<int64_t> RoomByDomain(const Domains& level, const ShapeRef& shape, Scope scope, int most_dislike);
  // Every pod of the core takes the same amount of GPU.
  bool PacksAsOne() const {
    return shapes_[0].shape->gpu_milli > 0 && shapes_[0].shape->gpu_milli == shapes_.back().shape->gpu_milli;
  }
  int64_t CoreInLargestPods() const;

  Placer& placer_;
  const GroupRequest& group_;
  size_t core_size_ = 0;
  int most_per_node_ = INT_MAX;     // 1 where the core's pods keep each other off a node.
  std::vector<ShapeCount> shapes_;  // Of the core.
};

// Domains or machines tried where closeness is only a matter of preference.
inline constexpr size_t kMostOptionalTries = 8;

}  // namespace muster
