#pragma once

#include <cstdint>
#include <string_view>

#include "engine/ledger/ledger.h"
#include "model/settings.h"

namespace muster {

// Why a node is no place for a shape, whatever runs on it.
enum class Unsuited : uint8_t { kNo, kGone, kOtherPool, kUnreadable, kCordoned, kTainted, kUnselected, kCount };

// Completes `Of 12 nodes, 7 ...`. Empty for nodes that are not counted.
std::string_view Describe(Unsuited why);

struct Suitability {
  Unsuited unsuited = Unsuited::kNo;
  int preference = 0;  // Higher is better, in the units of a preferred term's weight.
};

Suitability Judge(const Ledger& ledger, const Settings& settings, NodeId id, const Shape& shape);

}  // namespace muster
