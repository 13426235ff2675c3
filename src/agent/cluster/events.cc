#include "agent/cluster/events.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "objects/writes/write.h"

namespace muster {

void AgentEvents::Post(Time now, const Notice& notice) {
  // From the clock, so that a restarted agent does not reuse names.
  serial_ = std::max<uint64_t>(serial_ + 1, now.time_since_epoch().count() * 1000);
  const Write write = EventWrite(
      notice,
      {.component = "muster-agent", .instance = node_name_, .time = now, .api_version = "v1", .serial = serial_});
  ++unanswered_;
  requests_.Send({.method = write.method, .path = write.path, .body = write.body}, [this](const ApiResponse& response) {
    --unanswered_;
    if (!response.ok()) spdlog::warn("could not post an event: {}", response.Message());
  });
}

}  // namespace muster
