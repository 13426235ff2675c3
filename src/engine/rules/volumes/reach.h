#pragma once

#include "model/node.h"
#include "model/storage.h"

namespace muster {

// Whether the volume's node affinity admits the node.
bool Reaches(const Node& node, const Volume& volume);
// Whether the node is in one of the zones and regions that the volume's labels list. A node with no such label is.
bool InZoneOf(const Node& node, const Volume& volume);
// Whether two nodes agree on every zone and region label.
bool InSameZone(const Node& a, const Node& b);

}  // namespace muster
