#pragma once

#include <memory>

#include "engine/rules/rule.h"

namespace muster {

// No two pods on a node listen on the same host port, protocol and address.
std::unique_ptr<Rule> MakeHostPortsRule();

}  // namespace muster
