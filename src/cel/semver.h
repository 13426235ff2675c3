#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace muster::cel {

// A version as semver.org 2.0.0 defines it. Build metadata is checked and dropped.
struct Semver {
  std::array<uint64_t, 3> numbers{};
  std::vector<std::string> prerelease;

  static std::optional<Semver> Parse(std::string_view text);
  // Also takes a leading `v`, leading zeros, and a missing minor or patch number.
  static std::optional<Semver> ParseLoosely(std::string_view text);

  std::strong_ordering operator<=>(const Semver& other) const;
  bool operator==(const Semver&) const = default;
};

}  // namespace muster::cel
