#include "tests/engine/properties/checks/held_capacity.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/explain/inspector.h"
#include "tests/engine/properties/reference/pods.h"

namespace muster::properties {
namespace {

bool SameButForAmount(const HeldCapacity::Part& a, const HeldCapacity::Part& b) {
  return a.gpu == b.gpu && a.node == b.node && a.owner == b.owner && a.kind == b.kind;
}

void AddPart(std::vector<HeldCapacity::Part>& parts, const HeldCapacity::Part& part) {
  const auto same = std::ranges::find_if(parts, [&](const auto& other) { return SameButForAmount(part, other); });
  if (same == parts.end()) {
    parts.push_back(part);
  } else {
    same->milli += part.milli;
  }
}

}  // namespace

HeldCapacity HeldCapacity::Of(Engine& engine) {
  constexpr size_t kAllGangs = 1000;
  const Inspector inspector = engine.Inspect();
  HeldCapacity held;
  for (const auto& [kind, count] : inspector.Totals().holds) held.count += count;
  if (held.count == 0) return held;
  for (const NodeView& node : inspector.Nodes()) {
    for (const GpuView& gpu : node.gpus) {
      for (const HolderView& holder : gpu.holders) {
        if (holder.hold.empty()) continue;
        AddPart(held.parts, {NameIn(holder.job), holder.hold, node.name, holder.assumed ? "" : gpu.uuid, holder.milli});
      }
    }
  }
  for (const Part& part : held.parts) held.kinds[part.owner] = part.kind;
  for (const GangView& gang : inspector.Waiting(kAllGangs)) {
    if (!gang.hold.empty()) held.kinds[NameIn(gang.title)] = gang.hold;
  }
  return held;
}

std::vector<HeldCapacity::Part> HeldCapacity::PartsOf(const std::string& owner) const {
  std::vector<Part> own = parts;
  std::erase_if(own, [&](const Part& part) { return part.owner != owner; });
  return own;
}

int HeldCapacity::MilliOn(const std::string& node, const std::string& owner) const {
  int milli = 0;
  for (const Part& part : parts) milli += part.node == node && part.owner == owner ? part.milli : 0;
  return milli;
}

int HeldCapacity::MilliLike(const Part& part) const {
  const auto same = std::ranges::find_if(parts, [&](const Part& other) { return SameButForAmount(part, other); });
  return same == parts.end() ? 0 : same->milli;
}

int HeldCapacity::MilliFor(const std::string& owner) const {
  int milli = 0;
  for (const Part& part : parts) milli += part.owner == owner ? part.milli : 0;
  return milli;
}

std::string HeldCapacity::KindFor(const std::string& owner) const {
  const auto found = kinds.find(owner);
  return found == kinds.end() ? "" : found->second;
}

std::string HeldCapacity::Text() const {
  std::string text;
  for (const auto& [owner, kind] : kinds) {
    text += fmt::format("{}{} for '{}'", text.empty() ? "" : "; ", kind, owner);
    for (const Part& part : parts) {
      if (part.owner != owner) continue;
      text +=
          fmt::format(" {}:{}", part.gpu.empty() ? part.node : part.gpu, static_cast<double>(part.milli) / kWholeGpu);
    }
  }
  return text.empty() ? "none" : text;
}

}  // namespace muster::properties
