#include "scheduler/complaints.h"

#include <spdlog/spdlog.h>

namespace muster {

void Complaints::Log(const std::string& message) {
  const SteadyClock::time_point now = SteadyClock::now();
  if (now < quiet_until_) return spdlog::debug("{}", message);
  quiet_until_ = now + std::chrono::seconds(10);
  spdlog::warn("{}", message);
}

}  // namespace muster
