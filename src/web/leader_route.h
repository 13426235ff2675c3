#pragma once

#include <optional>
#include <string>

#include "server/server.h"
#include "web/dashboard.h"

namespace muster {

// `http://HOST:PORT/`, if this caller can be expected to reach the leader there. One who has come through a
// port-forward or a proxy cannot reach a pod's own address.
std::optional<std::string> LeaderUrlFor(const ServerRequest& request, const ReplicaStatus& status);

// From `?`, or empty.
std::string QueryStringOf(const ServerRequest& request);

}  // namespace muster
