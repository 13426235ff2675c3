#include "engine/rules/rule.h"

namespace muster {

std::vector<std::unique_ptr<Rule>> MakeRules(const NodeTable& /*nodes*/) { return {}; }

}  // namespace muster
