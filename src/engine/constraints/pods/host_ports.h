#pragma once

#include <memory>

#include "engine/constraints/constraint.h"

namespace muster {

// No two pods on a node listen on the same host port, protocol and address.
std::unique_ptr<Constraint> MakeHostPortsConstraint();

}  // namespace muster
