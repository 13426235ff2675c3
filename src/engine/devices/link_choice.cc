#include "engine/devices/link_choice.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <utility>

namespace muster {
namespace {

constexpr size_t kMostWeighed = 16;
constexpr size_t kMostEquals = 128;
// Single GPUs are asked for too often to try every way of pairing more than this.
constexpr size_t kMostPairedForOne = 8;

// One NVLink outweighs the PCIe closeness of all pairs together.
int64_t Strength(const GpuLink& link) {
  constexpr int64_t kPerNvlink = 1 << 10;
  return link.nvlinks * kPerNvlink + static_cast<int>(GpuLink::Pcie::kSys) - static_cast<int>(link.pcie);
}

// Calls `visit(a, b, link)` with positions in `candidates`.
template <typename Visit>
void ForEachLink(const GpuNode& node, std::span<const int> candidates, Visit visit) {
  const auto uuid_of = [&node](int index) -> const std::string& { return node.gpus[index].uuid; };
  for (size_t a = 0; a < candidates.size(); ++a) {
    for (const GpuLink& link : node.gpus[candidates[a]].links) {
      const size_t b = std::ranges::find(candidates, link.peer, uuid_of) - candidates.begin();
      if (b < candidates.size() && b != a) visit(a, b, link);
    }
  }
}

// Which candidates have an NVLink between them. Here and below, sets are bit masks over the candidates.
class NvlinkGraph {
 public:
  static constexpr size_t kMostGpus = 64;

  void Add(size_t a, size_t b, const GpuLink& link) {
    if (link.nvlinks <= 0) return;
    peers_[a] |= uint64_t{1} << b;
    peers_[b] |= uint64_t{1} << a;
  }

  bool Connects(uint64_t set) const { return FirstIsland(set) == set; }

  int DisjointSets(uint64_t set, int count) const {
    int sets = 0;
    while (std::popcount(set) >= count) {
      const uint64_t island = FirstIsland(set);
      sets += SetsInIsland(island, count);
      set &= ~island;
    }
    return sets;
  }

 private:
  static uint64_t First(uint64_t set) { return set & ~(set - 1); }

  uint64_t FirstIsland(uint64_t set) const {
    uint64_t island = First(set);
    for (uint64_t fresh = island; fresh != 0;) {
      const uint64_t reached = peers_[std::countr_zero(fresh)] & set & ~island;
      island |= reached;
      fresh = (fresh & ~First(fresh)) | reached;
    }
    return island;
  }

  // Its first GPU is in one of the sets, or in none. On real boards the first try nearly always reaches the bound.
  int SetsInIsland(uint64_t island, int count) const {
    const int size = std::popcount(island);
    if (size < 2 * count) return size / count;
    const int with_first = Grow(island, First(island), peers_[std::countr_zero(island)] & island, 0, count);
    if (with_first >= (size - 1) / count) return with_first;
    return std::max(with_first, DisjointSets(island & ~First(island), count));
  }

  // The most sets in the island, if one has all of `set` and none of `barred`. `border` is where that one can grow.
  int Grow(uint64_t island, uint64_t set, uint64_t border, uint64_t barred, int count) const {
    if (std::popcount(set) == count) return 1 + DisjointSets(island & ~set, count);
    int most = 0;
    while (border != 0 && most < std::popcount(island) / count) {
      const uint64_t next = First(border);
      const uint64_t wider = (border | peers_[std::countr_zero(next)]) & island & ~(set | next | barred);
      most = std::max(most, Grow(island, set | next, wider, barred, count));
      barred |= next;
      border &= ~next;
    }
    return most;
  }

  std::array<uint64_t, kMostGpus> peers_{};
};

class LinkedSetSearch {
 public:
  LinkedSetSearch(const GpuNode& node, std::span<const int> candidates) : size_(candidates.size()) {
    ForEachLink(node, candidates, [this](size_t a, size_t b, const GpuLink& link) {
      strength_[a][b] = strength_[b][a] = std::max(strength_[a][b], Strength(link));
      nvlinks_.Add(a, b, link);
    });
  }

  // `count` includes the first `fixed`, which are always taken.
  uint32_t Best(size_t count, size_t fixed) {
    if (AllAlike()) return (1U << count) - 1;
    Extend((1U << fixed) - 1, 0, fixed, count - fixed);
    if (equals_.size() == 1) return equals_[0];
    if (count == 1 && size_ > kMostPairedForOne) return LeastAttached();
    pairings_.assign(size_t{1} << size_, -1);
    return std::ranges::max(equals_, {}, [this](uint32_t set) {
      const uint32_t rest = ((1U << size_) - 1) & ~set;
      return std::pair(BestPairing(rest), Total(rest));
    });
  }

 private:
  bool AllAlike() const {
    for (size_t a = 0; a < size_; ++a) {
      for (size_t b = 0; b < a; ++b) {
        if (strength_[a][b] != strength_[0][1]) return false;
      }
    }
    return true;
  }

  int64_t Between(size_t gpu, uint32_t set) const {
    int64_t sum = 0;
    for (; set != 0; set &= set - 1) sum += strength_[gpu][std::countr_zero(set)];
    return sum;
  }

  int64_t Total(uint32_t set) const {
    int64_t sum = 0;
    for (; set != 0; set &= set - 1) sum += Between(std::countr_zero(set), set);
    return sum;
  }

  uint32_t LeastAttached() const {
    return std::ranges::min(equals_, {}, [this](uint32_t single) {
      const int gpu = std::countr_zero(single);
      return std::pair(std::ranges::max(strength_[gpu]), Between(gpu, (1U << size_) - 1));
    });
  }

  void Extend(uint32_t set, int64_t total, size_t first, size_t missing) {
    if (missing > 0) {
      for (size_t i = first; i + missing <= size_; ++i)
        Extend(set | 1U << i, total + Between(i, set), i + 1, missing - 1);
      return;
    }
    if (std::pair(true, total) < best_) return;
    const std::pair worth(nvlinks_.Connects(set), total);
    if (worth > best_) equals_.clear();
    best_ = std::max(best_, worth);
    if (worth == best_ && equals_.size() < kMostEquals) equals_.push_back(set);
  }

  // The strongest way to split the set into pairs. Unlike the total, it sees a GPU that has lost all its good peers.
  int64_t BestPairing(uint32_t set) {
    if (std::popcount(set) < 2) return 0;
    if (pairings_[set] >= 0) return pairings_[set];
    const uint32_t others = set & (set - 1);
    int64_t best = std::popcount(set) % 2 == 1 ? BestPairing(others) : 0;
    for (uint32_t left = others; left != 0; left &= left - 1) {
      const int peer = std::countr_zero(left);
      best = std::max(best, strength_[std::countr_zero(set)][peer] + BestPairing(others & ~(1U << peer)));
    }
    return pairings_[set] = best;
  }

  size_t size_;
  std::array<std::array<int64_t, kMostWeighed>, kMostWeighed> strength_{};
  NvlinkGraph nvlinks_;
  std::pair<bool, int64_t> best_{false, -1};  // Whether connected, and the total.
  std::vector<uint32_t> equals_;
  std::vector<int64_t> pairings_;  // By set; -1 until known.
};

std::vector<int> BestBeside(const GpuNode& node, std::span<const int> fixed, std::span<const int> candidates,
                            size_t count) {
  std::vector<int> weighed(fixed.begin(), fixed.end());
  weighed.insert(weighed.end(), candidates.begin(), candidates.end());
  weighed.resize(std::min(weighed.size(), kMostWeighed));
  if (fixed.size() + count >= weighed.size())
    return {candidates.begin(), candidates.begin() + static_cast<ptrdiff_t>(count)};
  std::vector<int> chosen;
  chosen.reserve(count);
  uint32_t set = LinkedSetSearch(node, weighed).Best(fixed.size() + count, fixed.size()) >> fixed.size();
  for (; set != 0; set &= set - 1) chosen.push_back(candidates[std::countr_zero(set)]);
  return chosen;
}

}  // namespace

std::vector<int> BestLinkedGpus(const GpuNode& node, std::span<const int> candidates, size_t count) {
  return BestBeside(node, {}, candidates, count);
}

std::vector<int> BestLinkedGpus(const GpuNode& node, std::span<const int> candidates, size_t count,
                                const GangGpus& gang) {
  for (size_t pods = std::min(count + gang.to_come, candidates.size()) / count; pods > 1; --pods) {
    const std::vector<int> all = BestBeside(node, gang.placed, candidates, pods * count);
    if (JoinsByNvlink(node, all, gang)) return BestBeside(node, gang.placed, all, count);
  }
  return BestBeside(node, gang.placed, candidates, count);
}

bool JoinsByNvlink(const GpuNode& node, std::span<const int> gpus, const GangGpus& gang) {
  std::vector<int> all = gang.placed;
  all.insert(all.end(), gpus.begin(), gpus.end());
  return CountNvlinkedSets(node, all, all.size()) == 1;
}

int CountNvlinkedSets(const GpuNode& node, std::span<const int> candidates, size_t count) {
  if (count == 1) return static_cast<int>(candidates.size());
  if (count > std::min(candidates.size(), NvlinkGraph::kMostGpus)) return 0;
  const size_t weighed = std::min(candidates.size(), std::max(kMostWeighed, count));
  NvlinkGraph graph;
  ForEachLink(node, candidates.first(weighed), [&](size_t a, size_t b, const GpuLink& link) { graph.Add(a, b, link); });
  return graph.DisjointSets(~uint64_t{0} >> (NvlinkGraph::kMostGpus - weighed), static_cast<int>(count));
}

}  // namespace muster
