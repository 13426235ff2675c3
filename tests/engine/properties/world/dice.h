#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>

namespace muster::properties {

// Every choice of a run, drawn from its seed. It uses no `std::` distribution, since those differ between libraries.
class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}

  int Below(int64_t bound) { return static_cast<int>(random_() % bound); }
  int Between(int least, int most) { return least + Below(most - least + 1); }
  bool Chance(int percent) { return Below(100) < percent; }

  // Requires: there is one.
  template <typename Range>
  const auto& Pick(const Range& items) {
    return *std::next(std::begin(items), Below(std::ssize(items)));
  }
  int OneOf(std::initializer_list<int> numbers) { return Pick(numbers); }

 private:
  std::mt19937_64 random_;
};

}  // namespace muster::properties
