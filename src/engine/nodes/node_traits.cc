#include "engine/nodes/node_traits.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace muster {
namespace {

bool ShowsLabel(const Node& node, std::string_view sign) {
  const size_t equals = sign.find('=');
  const std::optional<std::string_view> value = node.labels.Find(sign.substr(0, equals));
  return value && (equals == std::string_view::npos ? *value != "false" : *value == sign.substr(equals + 1));
}

bool OffersResource(const Node& node, std::string_view sign) {
  if (!sign.ends_with('*')) return node.allocatable.Get(sign) > 0;
  sign.remove_suffix(1);
  return std::ranges::any_of(node.allocatable,
                             [&](const auto& item) { return item.second > 0 && item.first.starts_with(sign); });
}

}  // namespace

bool HasNvlinks(const GpuNode& inventory) {
  return std::ranges::any_of(inventory.gpus, [](const Gpu& gpu) {
    return std::ranges::any_of(gpu.links, [](const GpuLink& link) { return link.nvlinks > 0; });
  });
}

bool HasTrait(const Node& node, const GpuNode* inventory, const NodeTrait& trait) {
  return std::ranges::any_of(trait.labels, [&](const std::string& sign) { return ShowsLabel(node, sign); }) ||
         std::ranges::any_of(trait.resources, [&](const std::string& sign) { return OffersResource(node, sign); }) ||
         (trait.nvlinks && inventory != nullptr && HasNvlinks(*inventory));
}

}  // namespace muster
