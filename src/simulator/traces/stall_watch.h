#pragma once

#include <cstddef>
#include <string_view>

#include "model/time.h"

namespace muster {

// Throws std::runtime_error: the run cannot go on, through no fault of its input files.
[[noreturn]] void FailAsStalled(Duration now, std::string_view symptom);

// Stops a run in which the engine stays busy while simulated time stands still or creeps.
class StallWatch {
 public:
  // The trace has moved on: a job came or ended, or a node failed or returned.
  void Progress(Duration now) {
    since_ = now;
    rounds_ = 0;
  }
  // The engine is about to decide, with this many pods. Calls FailAsStalled if it has done so too often.
  void Round(Duration now, size_t pods);

 private:
  Duration since_{};
  size_t rounds_ = 0;
};

}  // namespace muster
