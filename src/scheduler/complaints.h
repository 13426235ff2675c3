#pragma once

#include <string>

#include "kube/event_loop.h"

namespace muster {

// Warns at most once in ten seconds, and logs the rest at debug level: when the server is away, every write fails.
class Complaints {
 public:
  void Log(const std::string& message);

 private:
  SteadyClock::time_point quiet_until_;
};

}  // namespace muster
