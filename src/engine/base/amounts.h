#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/base/ids.h"
#include "model/accelerators.h"
#include "model/resources.h"

namespace muster {

// Gives each name a dense id, for good.
template <typename Id>
class NameTable {
 public:
  Id Intern(std::string_view name) {
    const auto [at, is_new] = ids_.try_emplace(std::string(name), static_cast<Id>(names_.size()));
    if (is_new) names_.emplace_back(name);
    return at->second;
  }
  const std::string& name(Id id) const { return names_[Index(id)]; }

 private:
  std::vector<std::string> names_;
  boost::unordered_flat_map<std::string, Id> ids_;
};

inline constexpr ResourceId kCpuId{0};
inline constexpr ResourceId kMemoryId{1};
inline constexpr ResourceId kPodsId{2};
inline constexpr ResourceId kGpuId{3};
// Thousandths of the GPUs that DRA drivers publish. No pod can name it: a pod's claims are turned into it.
inline constexpr ResourceId kClaimedGpuId{4};

// Before the name of a ResourceClass, it names the GPUs of that class, however they were asked for.
inline constexpr std::string_view kClassResourcePrefix = "class.muster.dev/";

class ResourceNames {
 public:
  explicit ResourceNames(Accelerators accelerators = {}) : accelerators_(std::move(accelerators)) {
    for (std::string_view name : {kCpu, kMemory, kPods, kGpu}) Intern(name);
    Intern("claimed GPUs");
  }
  ResourceNames(const ResourceNames&) = delete;
  ResourceNames& operator=(const ResourceNames&) = delete;

  ResourceId Intern(std::string_view name) {
    const ResourceId id = names_.Intern(name);
    if (Index(id) == behind_.size()) behind_.push_back(accelerators_.Behind(name));
    return id;
  }
  const std::string& name(ResourceId id) const { return names_.name(id); }

  const Accelerators& accelerators() const { return accelerators_; }
  // The accelerator that goes by the name, whole or in parts; null if none does.
  const Accelerator* AcceleratorOf(ResourceId id) const { return behind_[Index(id)]; }
  // Whole GPUs, of any vendor.
  bool IsGpu(ResourceId id) const { return AcceleratorOf(id) && AcceleratorOf(id)->resource == name(id); }
  // Devices and the like, as opposed to what every node has.
  bool IsExtended(ResourceId id) const {
    return id == kGpuId || id == kClaimedGpuId || (id > kGpuId && name(id).find('/') != std::string::npos);
  }

 private:
  const Accelerators accelerators_;
  NameTable<ResourceId> names_;
  std::vector<const Accelerator*> behind_;  // By id.
};

struct Need {
  ResourceId resource{};
  int64_t amount = 0;

  bool operator==(const Need&) const = default;
};

// An amount of every resource, 0 until changed. Sums wrap around, so that adding nonsense can always be undone.
class Amounts {
 public:
  int64_t operator[](ResourceId id) const { return Index(id) < values_.size() ? values_[Index(id)] : 0; }
  void Add(ResourceId id, int64_t amount) {
    if (Index(id) >= values_.size()) [[unlikely]]
      values_.resize(Index(id) + 1);
    values_[Index(id)] =
        static_cast<int64_t>(static_cast<uint64_t>(values_[Index(id)]) + static_cast<uint64_t>(amount));
  }
  void Add(const Amounts& other, int sign) {
    for (size_t i = 0; i < other.size(); ++i) Add(static_cast<ResourceId>(i), sign * other.values_[i]);
  }
  // One more than the highest id that was ever changed.
  size_t size() const { return values_.size(); }

 private:
  boost::container::small_vector<int64_t, 5> values_;
};

}  // namespace muster
