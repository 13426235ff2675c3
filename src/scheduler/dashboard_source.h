#pragma once

#include <functional>

#include "kube/client.h"
#include "scheduler/scheduler.h"
#include "web/dashboard.h"

namespace muster {

// Fetches what the server's thread asks for from the loop's, and waits a few seconds at most for it.
// `scheduler` is called on the loop, and may return null. The references must outlive the server.
DashboardSource LiveDashboardSource(ApiClient& client, const SchedulerMetrics& metrics,
                                    std::function<Scheduler*()> scheduler);

}  // namespace muster
