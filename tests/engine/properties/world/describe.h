#pragma once

// Facts and decisions in one line each, for the log of a run.

#include <string>

#include "model/decision.h"
#include "model/object.h"

namespace muster::properties {

// Without its kind and name.
std::string Describe(const Object& object);
std::string Describe(const Decision& decision);

// `DDTHH:MM:SS.mmm`.
std::string ClockTime(Time time);

}  // namespace muster::properties
