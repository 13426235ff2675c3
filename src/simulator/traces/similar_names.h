#pragma once

#include "simulator/traces/notes.h"
#include "simulator/traces/trace.h"

namespace muster {

// Notes the names of queues, and of users, that differ only in case or Unicode form, or by a final dot. They stay
// apart.
void NoteSimilarNames(const Trace& trace, const TraceNotes& note);

}  // namespace muster
