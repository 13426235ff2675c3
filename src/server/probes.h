#pragma once

#include <functional>
#include <memory>
#include <string>

#include "server/server.h"

namespace prometheus {
class Collectable;
}

namespace muster {

// Says what is wrong, or returns an empty string. Called on the server's thread.
using Probe = std::function<std::string()>;

// `/healthz` and `/readyz`: 200 with `ok`, or 503 with what is wrong. An unset probe always passes.
void ServeProbes(Server& server, Probe healthy, Probe ready);

// `/metrics` in Prometheus's text format, from a prometheus::Registry or any other collectable.
void ServeMetrics(Server& server, std::shared_ptr<const prometheus::Collectable> metrics);

}  // namespace muster
