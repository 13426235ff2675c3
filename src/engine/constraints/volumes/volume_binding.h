#pragma once

#include <memory>

#include "engine/constraints/constraint.h"
#include "engine/constraints/volumes/storage.h"
#include "engine/nodes/node_table.h"

namespace muster {

// Every volume claim of a pod must be usable on its node: bound to a volume that the node reaches, or waiting for its
// first consumer with a volume to take or a provisioner to make one. Grants say which.
std::unique_ptr<Constraint> MakeVolumeBindingConstraint(const NodeTable& nodes, const Storage& storage);

}  // namespace muster
