#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/labels.h"
#include "model/node.h"
#include "model/object_ref.h"
#include "model/resources.h"
#include "model/time.h"

namespace muster {

// On every object of a request. Its value is the request's name.
inline constexpr std::string_view kNodeRequestLabel = "muster.dev/node-request";

// Like pods that an autoscaler is to make room for.
struct PodSet {
  // All the request's pods with one `id` share a value of the node label `level`.
  struct Domain {
    std::string level;
    int id = 0;
    bool exclusive = false;  // Those of another exclusive domain have another value.

    bool operator==(const Domain&) const = default;
  };

  int count = 1;
  Resources requests;
  std::optional<NodeSelector> nodes;
  std::vector<Toleration> tolerations;
  std::vector<Domain> domains;
  std::vector<std::string> apart_by;  // Node labels of which no two of these pods share a value.
  bool whole_node = false;            // Each stands for a node's GPUs on the direct route, which no resource shows.
  std::vector<std::string> avoided;   // Nodes that have less room than the autoscaler would think.
};

// All that one gang or reservation needs, asked for at once.
struct NodeRequest {
  std::string name;
  Autoscaler autoscaler = Autoscaler::kNone;
  ObjectRef owner;
  std::vector<PodSet> sets;
};

// A PodTemplate. Those of a request are written first and deleted last, so they show which requests exist.
struct NodeRequestRecord {
  ObjectRef ref;
  std::string request;  // Empty for one that is not Muster's.
  Time created;
};

// What has become of the request with this name.
struct NodeRequestAnswer {
  enum class State : uint8_t { kNone, kGranted, kRefused };

  ObjectRef ref;
  State state = State::kNone;
  std::string message;  // Why it was refused.
};

}  // namespace muster
