#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "simulator/traces/reading.h"

namespace muster {

// Whether the text is what `muster run` logs, in either format.
bool IsSchedulerLog(std::string_view text);

// The jobs that ran, in the log's order and with times since the epoch. Other lines are passed over. Throws InputError.
std::vector<TraceJob> ReadJobLog(std::string_view text, const std::string& path, const JobReading& reading,
                                 const TraceNotes& note);

}  // namespace muster
