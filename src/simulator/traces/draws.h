#pragma once

#include <cstdint>
#include <random>
#include <utility>
#include <vector>

namespace muster {

// Random choices that a seed fixes on every platform, which std::shuffle and the std:: distributions do not.
class Draws {
 public:
  explicit Draws(uint64_t seed) : generator_(seed) {}

  size_t Below(size_t bound) { return generator_() % bound; }

  template <typename T>
  void Shuffle(std::vector<T>& items) {
    for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[Below(i)]);
  }

 private:
  std::mt19937_64 generator_;
};

}  // namespace muster
