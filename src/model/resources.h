#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace muster {

inline constexpr std::string_view kCpu = "cpu";
inline constexpr std::string_view kMemory = "memory";
inline constexpr std::string_view kPods = "pods";
inline constexpr std::string_view kGpu = "nvidia.com/gpu";

// Larger quantities are cut to this, so that sums over a node's pods cannot overflow.
inline constexpr int64_t kMaxAmount = int64_t{1} << 53;

// A Kubernetes quantity in any spelling (`500m`, `1.5Gi`, `12e3`), rounded up to whole units or to thousandths.
std::optional<int64_t> ParseQuantity(std::string_view text);
std::optional<int64_t> ParseMilliQuantity(std::string_view text);

// A quantity in billionths, the precision that Kubernetes keeps: for devices, whose amounts are not rounded.
__extension__ using Nanos = __int128;
inline constexpr Nanos kNanosPerUnit = 1'000'000'000;
std::optional<Nanos> ParseNanos(std::string_view text);
std::string FormatNanos(Nanos amount);

// An amount is what the kubelet counts: millicores of `cpu`, whole units of everything else.
std::optional<int64_t> ParseAmount(std::string_view resource, std::string_view text);
// The shortest exact quantity for an amount: `4`, `250m`, `16Gi`.
std::string FormatAmount(std::string_view resource, int64_t amount);

// Amounts by resource name, sorted by name. A listed 0 differs from an unlisted resource.
class Resources {
 public:
  using Item = std::pair<std::string, int64_t>;

  Resources() = default;
  Resources(std::initializer_list<std::pair<std::string_view, int64_t>> items);
  // Of two items with one name, the later wins.
  explicit Resources(std::vector<Item> items);

  std::optional<int64_t> Find(std::string_view name) const;
  int64_t Get(std::string_view name) const { return Find(name).value_or(0); }
  void Set(std::string_view name, int64_t amount);
  void Erase(std::string_view name);
  // Adds `times` of `other`, stopping at kMaxAmount.
  void Add(const Resources& other, int64_t times = 1);
  // Takes the larger amount of each resource.
  void Raise(const Resources& other);

  bool empty() const { return items_.empty(); }
  size_t size() const { return items_.size(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }
  bool operator==(const Resources&) const = default;

 private:
  // Sets each resource of `other` to `combine(ours, theirs)`, with one merge however many names are new.
  template <typename Combine>
  void Merge(const Resources& other, Combine combine);

  std::vector<Item> items_;
};

}  // namespace muster
