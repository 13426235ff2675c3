#include "engine/constraints/volumes/reach.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>

namespace muster {
namespace {

struct ZoneLabel {
  std::string_view key;
  std::string_view successor;  // What a node may have instead.
};

constexpr std::string_view kZoneKey = "topology.kubernetes.io/zone";
constexpr std::string_view kRegionKey = "topology.kubernetes.io/region";
constexpr std::array<ZoneLabel, 4> kZoneLabels{{{kZoneKey, kZoneKey},
                                                {kRegionKey, kRegionKey},
                                                {"failure-domain.beta.kubernetes.io/zone", kZoneKey},
                                                {"failure-domain.beta.kubernetes.io/region", kRegionKey}}};

}  // namespace

bool Reaches(const Node& node, const Volume& volume) {
  return !volume.node_affinity || volume.node_affinity->Matches(node.ref.name, node.labels);
}

bool InZoneOf(const Node& node, const Volume& volume) {
  const auto admits = [&](const ZoneLabel& label) {
    const std::optional<std::string_view> listed = volume.labels.Find(label.key);
    if (!listed || listed->empty()) return true;
    std::optional<std::string_view> zone = node.labels.Find(label.key);
    if (!zone) zone = node.labels.Find(label.successor);
    // A volume in several zones joins them with two underscores.
    return zone && fmt::format("__{}__", *listed).find(fmt::format("__{}__", *zone)) != std::string::npos;
  };
  return std::ranges::all_of(kZoneLabels, admits) || std::ranges::none_of(kZoneLabels, [&](const ZoneLabel& label) {
           return node.labels.Find(label.key).has_value();
         });
}

bool InSameZone(const Node& a, const Node& b) {
  return std::ranges::all_of(
      kZoneLabels, [&](const ZoneLabel& label) { return a.labels.Find(label.key) == b.labels.Find(label.key); });
}

std::string_view OnlyHost(const Volume& volume) {
  if (!volume.node_affinity || volume.node_affinity->terms.size() != 1) return {};
  for (const Requirement& r : volume.node_affinity->terms[0].labels) {
    if (r.key == kHostnameKey && r.op == Requirement::Op::kIn && r.values.size() == 1) return r.values[0];
  }
  return {};
}

}  // namespace muster
