#include "engine/gpus/node_traits.h"

#include <algorithm>
#include <optional>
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

bool HasNvlink(const Gpu& gpu) {
  return std::ranges::any_of(gpu.links, [](const GpuLink& link) { return link.nvlinks > 0; });
}

}  // namespace

bool HasTrait(const Node& node, const GpuNode* inventory, const NodeTrait& trait) {
  return std::ranges::any_of(trait.labels, [&](const std::string& sign) { return ShowsLabel(node, sign); }) ||
         std::ranges::any_of(trait.resources, [&](const std::string& sign) { return OffersResource(node, sign); }) ||
         (trait.nvlinks && inventory != nullptr && std::ranges::any_of(inventory->gpus, HasNvlink));
}

bool AllGpusMatch(const Node& node, const GpuNode* inventory, const GpuSelector& selector) {
  if (inventory != nullptr && !inventory->gpus.empty()) {
    return std::ranges::all_of(inventory->gpus,
                               [&](const Gpu& gpu) { return selector.Matches(GpuModelWords(gpu.model), gpu.memory); });
  }
  const auto number = [&](std::string_view label) {
    return std::clamp<int64_t>(ParseQuantity(node.labels.Find(label).value_or("")).value_or(0), 0, INT32_MAX);
  };
  // On a mixed node the labels describe one model, and count only the GPUs of that one.
  const int64_t described = number("nvidia.com/gpu.count") * std::max<int64_t>(number("nvidia.com/gpu.replicas"), 1);
  return described > 0 && described >= node.allocatable.Get(kGpu) &&
         selector.Matches(GpuModelWords(node.labels.Find("nvidia.com/gpu.product").value_or("")),
                          number("nvidia.com/gpu.memory") << 20);
}

}  // namespace muster
