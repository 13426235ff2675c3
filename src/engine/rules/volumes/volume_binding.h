#pragma once

#include <memory>

#include "engine/rules/rule.h"
#include "engine/rules/volumes/storage.h"

namespace muster {

// Every volume claim of a pod must be usable on its node: bound to a volume that the node reaches, or waiting for its
// first consumer with a volume to take or a provisioner to make one. Grants say which.
std::unique_ptr<Rule> MakeVolumeBindingRule(const NodeTable& nodes, const Storage& storage);

}  // namespace muster
