#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/base/shape.h"
#include "engine/ledger/ledger.h"
#include "engine/placement/packing.h"

namespace muster {

// A few bytes about each node, in dense arrays that follow the ledger's log. They rule most nodes out, and tell equal
// nodes from different ones, with no look at the nodes themselves.
class NodeIndex {
 public:
  // Upper bounds on free GPUs: what a node has, or what a pod needs.
  struct Gpus {
    int32_t milli = 0;        // On every route.
    int16_t largest_gap = 0;  // On one device of the direct route.
    int16_t whole = 0;        // On the direct route.

    static Gpus NeededBy(const Shape& shape);
    bool Cover(const Gpus& needed) const {
      return milli >= needed.milli && largest_gap >= needed.largest_gap && whole >= needed.whole;
    }
  };
  struct Brief {
    Gpus free;
    uint32_t spec_version = 0;
  };

  NodeIndex(const Ledger& ledger, const Packing& packing) : ledger_(ledger), packing_(packing) {}

  // By node; up to date until the ledger next changes.
  std::span<const Brief> Briefs();
  // Likewise. Nodes with one digest are alike in all that FitOn reads, apart from DRA devices and links between GPUs.
  std::span<const size_t> Digests();

 private:
  template <typename Update>
  void CatchUp(uint64_t& version, bool afresh, Update update);

  const Ledger& ledger_;
  const Packing& packing_;
  std::vector<Brief> briefs_;
  std::vector<size_t> digests_;
  uint64_t briefs_version_ = 0;
  uint64_t digests_version_ = 0;
  uint64_t digests_epoch_ = 0;
};

}  // namespace muster
