#pragma once

#include <string_view>

#include "model/node.h"
#include "model/storage.h"

namespace muster {

// Whether the volume's node affinity admits the node.
bool Reaches(const Node& node, const Volume& volume);
// Whether the node is in one of the zones and regions that the volume's labels list. A node with no such label is.
bool InZoneOf(const Node& node, const Volume& volume);
// Whether two nodes agree on every zone and region label.
bool InSameZone(const Node& a, const Node& b);

inline constexpr std::string_view kHostnameKey = "kubernetes.io/hostname";
// Empty unless the volume's affinity allows just one host name.
std::string_view OnlyHost(const Volume& volume);

}  // namespace muster
