#pragma once

#include <memory>

#include "engine/constraints/constraint.h"
#include "engine/constraints/volumes/storage.h"
#include "engine/nodes/node_table.h"

namespace muster {

// A node attaches no more volumes of a CSI driver than its CSINode allows.
std::unique_ptr<Constraint> MakeAttachLimitsConstraint(const NodeTable& nodes, const Storage& storage);

}  // namespace muster
