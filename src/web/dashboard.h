#pragma once

#include <functional>

#include "server/server.h"
#include "web/gate.h"
#include "web/snapshot.h"

namespace muster {

// Both are called on the server's thread.
struct DashboardSource {
  // Called only for an admitted request, and at most once a second. Throws std::runtime_error to say why it has none.
  std::function<Snapshot()> snapshot;
  Gate::Post post;
};

// The pages, from `/`, and `/api/v1/snapshot`, all behind a Gate.
void ServeDashboard(Server& server, DashboardSource source);

}  // namespace muster
