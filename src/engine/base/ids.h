#pragma once

#include <cstdint>

namespace muster {

// Dense indexes into the engine's tables; mixing kinds does not compile.
enum class NodeId : uint32_t {};
enum class ResourceId : uint32_t {};
enum class GpuModelId : uint32_t {};
enum class UserId : uint32_t { kNobody };

template <typename Id>
constexpr size_t Index(Id id) {
  return static_cast<size_t>(id);
}

}  // namespace muster
