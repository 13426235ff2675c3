#pragma once

#include <string>
#include <vector>

#include "model/labels.h"
#include "model/object_ref.h"

namespace muster {

// A part of the network, as Volcano describes it. Lower tiers are closer together.
struct HyperNode {
  struct Names {
    std::vector<std::string> exact;
    std::vector<std::string> patterns;  // RE2, unanchored.

    bool operator==(const Names&) const = default;
  };

  ObjectRef ref;
  int tier = 0;
  std::string tier_name;
  Names nodes;
  std::vector<LabelSelector> node_labels;
  Names hyper_nodes;

  bool operator==(const HyperNode&) const = default;
};

}  // namespace muster
