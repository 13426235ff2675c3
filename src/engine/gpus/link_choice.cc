#include "engine/gpus/link_choice.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

namespace muster {
namespace {

constexpr size_t kMostWeighed = 16;
constexpr size_t kMostEquals = 128;

// One NVLink outweighs the PCIe closeness of all pairs together.
int64_t Strength(const GpuLink& link) {
  constexpr int64_t kPerNvlink = 1 << 10;
  return link.nvlinks * kPerNvlink + static_cast<int>(GpuLink::Pcie::kSys) - static_cast<int>(link.pcie);
}

// Sets are bit masks over the candidates.
class LinkedSetSearch {
 public:
  LinkedSetSearch(const GpuNode& node, std::span<const int> candidates) : size_(candidates.size()) {
    const auto uuid_of = [&node](int index) -> const std::string& { return node.gpus[index].uuid; };
    for (size_t a = 0; a < size_; ++a) {
      for (const GpuLink& link : node.gpus[candidates[a]].links) {
        const size_t b = std::ranges::find(candidates, link.peer, uuid_of) - candidates.begin();
        if (b < size_ && b != a) strength_[a][b] = strength_[b][a] = std::max(strength_[a][b], Strength(link));
      }
    }
  }

  uint32_t Best(size_t count) {
    if (AllAlike()) return (1U << count) - 1;
    Extend(0, 0, 0, count);
    if (equals_.size() == 1) return equals_[0];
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

  void Extend(uint32_t set, int64_t total, size_t first, size_t missing) {
    if (missing > 0) {
      for (size_t i = first; i + missing <= size_; ++i)
        Extend(set | 1U << i, total + Between(i, set), i + 1, missing - 1);
      return;
    }
    if (total > best_total_) equals_.clear();
    best_total_ = std::max(best_total_, total);
    if (total == best_total_ && equals_.size() < kMostEquals) equals_.push_back(set);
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
  int64_t best_total_ = -1;
  std::vector<uint32_t> equals_;
  std::vector<int64_t> pairings_;  // By set; -1 until known.
};

}  // namespace

std::vector<int> BestLinkedGpus(const GpuNode& node, std::span<const int> candidates, size_t count) {
  const std::span<const int> weighed = candidates.first(std::min(candidates.size(), kMostWeighed));
  if (count >= weighed.size()) return {candidates.begin(), candidates.begin() + static_cast<ptrdiff_t>(count)};
  std::vector<int> chosen;
  chosen.reserve(count);
  for (uint32_t set = LinkedSetSearch(node, weighed).Best(count); set != 0; set &= set - 1) {
    chosen.push_back(weighed[std::countr_zero(set)]);
  }
  return chosen;
}

}  // namespace muster
