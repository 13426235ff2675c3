#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "engine/ledger/ledger.h"
#include "model/settings.h"

namespace muster {

// Why a node is no place for a shape, whatever runs on it.
enum class Unsuited : uint8_t {
  kNo,
  kGone,
  kOtherPool,
  kUnreadable,
  kCordoned,
  kTainted,
  kUnselected,
  kLacksTrait,
  kOtherGpus,
  kNoDirectRoute,
  kImpossible,
  kBadGpu,
  kCount
};

// Completes `Of 12 nodes, 7 ...`. Empty for nodes that are not counted.
std::string_view Describe(Unsuited why);

struct Suitability {
  Unsuited unsuited = Unsuited::kNo;
  int preference = 0;  // Higher is better, in the units of a preferred term's weight.
};

// Why no node can ever suit these demands; empty if one might.
std::string DemandsProblem(const Settings& settings, const Demands& demands);

// Depends on what runs on the node only if it has a Suspect GPU.
Suitability Judge(const Ledger& ledger, const Settings& settings, NodeId id, const Shape& shape);

}  // namespace muster
