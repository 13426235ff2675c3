#include "scheduler/dashboard_source.h"

#include <spdlog/spdlog.h>

#include <chrono>
#include <future>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "scheduler/wall_clock.h"

namespace muster {
namespace {

constexpr size_t kMostWaitingShown = 500;
constexpr std::chrono::seconds kReviewTimeout{3};
constexpr std::chrono::seconds kLoopTimeout{5};

// Runs `ask` on the loop. Nothing if it lets go of the promise unfulfilled.
template <typename T>
std::optional<T> AwaitFromLoop(EventLoop& loop, std::function<void(const std::shared_ptr<std::promise<T>>&)> ask) {
  auto promise = std::make_shared<std::promise<T>>();
  std::future<T> answer = promise->get_future();
  loop.Post([ask = std::move(ask), promise = std::move(promise)]() mutable { ask(std::exchange(promise, nullptr)); });
  if (answer.wait_for(kLoopTimeout) != std::future_status::ready) throw std::runtime_error("the scheduler is busy");
  try {
    return answer.get();
  } catch (const std::future_error&) {
    return std::nullopt;
  }
}

Snapshot TakeSnapshot(EventLoop& loop, const SchedulerMetrics& metrics, const std::function<Scheduler*()>& current) {
  std::optional<Snapshot> snapshot = AwaitFromLoop<Snapshot>(loop, [&metrics, current](const auto& promise) {
    Scheduler* scheduler = current();
    if (scheduler == nullptr) return;
    scheduler->Inspect([&metrics, promise](const Inspector& inspector) {
      promise->set_value({.at = WallTime(),
                          .totals = inspector.Totals(),
                          .nodes = inspector.Nodes(),
                          .queues = inspector.Queues(),
                          .waiting = inspector.Waiting(kMostWaitingShown),
                          .evictions = metrics.RecentEvictions()});
    });
  });
  if (snapshot) return std::move(*snapshot);
  throw std::runtime_error("this replica is a standby, or is still reading the cluster; the Lease names the leader");
}

std::string PostReview(ApiClient& client, const std::string& path, std::string body) {
  const ApiRequest request{.method = "POST",
                           .path = path,
                           .body = std::move(body),
                           .timeout = kReviewTimeout,
                           .urgent = true,
                           .retry_throttled = false};
  const ApiResponse response = AwaitFromLoop<ApiResponse>(client.loop(), [&client, request](const auto& promise) {
                                 client.Send(request, [promise](ApiResponse r) { promise->set_value(std::move(r)); });
                               }).value_or(ApiResponse{});
  if (response.ok()) return response.body;
  // The server's own message could quote the token.
  spdlog::warn("cannot check a caller of the dashboard: POST {} gave status {}", path, response.status);
  throw std::runtime_error("the review failed");
}

}  // namespace

DashboardSource LiveDashboardSource(ApiClient& client, const SchedulerMetrics& metrics,
                                    std::function<Scheduler*()> scheduler) {
  return {.snapshot = [&client, &metrics,
                       scheduler = std::move(scheduler)] { return TakeSnapshot(client.loop(), metrics, scheduler); },
          .post = [&client](const std::string& path,
                            std::string body) { return PostReview(client, path, std::move(body)); }};
}

}  // namespace muster
