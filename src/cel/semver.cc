#include "cel/semver.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <tuple>

namespace muster::cel {
namespace {

bool IsNumeric(std::string_view identifier) { return identifier.find_first_not_of("0123456789") == std::string::npos; }

// Numbers come first, by value; then words, by spelling.
std::strong_ordering CompareIdentifiers(std::string_view a, std::string_view b) {
  const auto rank = [](std::string_view id) { return std::tuple(IsNumeric(id) ? id.size() : std::string::npos, id); };
  return rank(a) <=> rank(b);
}

}  // namespace

std::optional<Semver> Semver::Parse(std::string_view text) {
  static const RE2 kVersion(fmt::format(R"({0}\.{0}\.{0}(?:-({1}(?:\.{1})*))?(?:\+{2}(?:\.{2})*)?)", R"((0|[1-9]\d*))",
                                        R"((?:0|[1-9]\d*|\d*[A-Za-z-][0-9A-Za-z-]*))", "[0-9A-Za-z-]+"));
  Semver version;
  auto& [major, minor, patch] = version.numbers;
  std::string identifiers;
  if (!RE2::FullMatch(text, kVersion, &major, &minor, &patch, &identifiers)) return std::nullopt;
  for (size_t start = 0; start < identifiers.size(); start += version.prerelease.back().size() + 1) {
    version.prerelease.push_back(identifiers.substr(start, identifiers.find('.', start) - start));
  }
  return version;
}

std::optional<Semver> Semver::ParseLoosely(std::string_view text) {
  static const RE2 kLoose(R"(v?0*(\d+)(?:\.0*(\d+)(?:\.0*(\d.*))?)?)");
  std::string major;
  std::string minor;
  std::string rest;
  if (!RE2::FullMatch(text, kLoose, &major, &minor, &rest)) return std::nullopt;
  return Parse(fmt::format("{}.{}.{}", major, minor.empty() ? "0" : minor, rest.empty() ? "0" : rest));
}

std::strong_ordering Semver::operator<=>(const Semver& other) const {
  if (numbers != other.numbers) return numbers <=> other.numbers;
  // A release follows its prereleases.
  if (prerelease.empty() || other.prerelease.empty()) return other.prerelease.size() <=> prerelease.size();
  return std::lexicographical_compare_three_way(prerelease.begin(), prerelease.end(), other.prerelease.begin(),
                                                other.prerelease.end(), CompareIdentifiers);
}

}  // namespace muster::cel
