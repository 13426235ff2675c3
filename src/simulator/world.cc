#include "simulator/world.h"

#include <stdexcept>

namespace muster {

void World::SetBindFault(const std::string&, BindFault) { throw std::logic_error("only the simulator can fail binds"); }
void World::SetWatchesBroken(bool) { throw std::logic_error("only the simulator can break watches"); }

}  // namespace muster
