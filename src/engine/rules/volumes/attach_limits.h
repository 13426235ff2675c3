#pragma once

#include <memory>

#include "engine/rules/rule.h"
#include "engine/rules/volumes/storage.h"

namespace muster {

// A node attaches no more volumes of a CSI driver than its CSINode allows.
std::unique_ptr<Rule> MakeAttachLimitsRule(const NodeTable& nodes, const Storage& storage);

}  // namespace muster
