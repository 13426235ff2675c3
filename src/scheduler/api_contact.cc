#include "scheduler/api_contact.h"

#include <chrono>
#include <utility>

#include "scheduler/wall_clock.h"

namespace muster {
namespace {

constexpr std::chrono::seconds kContactWhileUnwatched{30};
constexpr std::chrono::seconds kContactLife{2};
constexpr std::chrono::seconds kContactTimeout{3};

}  // namespace

ApiContact::ApiContact(ApiClient& client) : requests_(client), next_(client.loop()) {
  next_.Start(kContactLife, [this] { Ask(); });
}

void ApiContact::WhenKnown(std::function<void()> next) {
  if (SteadyClock::now() < checked_ + kContactLife) return next();
  if (next_.pending()) Ask();
  if (!problem_.empty()) return next();
  waiting_.push_back(std::move(next));
}

// Unlike the server's own probes, a list also fails if etcd does, or if Muster's credentials have lapsed.
void ApiContact::Ask() {
  next_.Cancel();
  ApiRequest request{
      .path = "/api/v1/namespaces?limit=1", .timeout = kContactTimeout, .urgent = true, .retry_throttled = false};
  requests_.Send(std::move(request), [this](const ApiResponse& response) {
    checked_ = SteadyClock::now();
    // One that is too busy for this, or forbids it, is still there for the watches.
    if (response.ok() || response.status == 403 || response.status == 429) {
      problem_.clear();
      answered_at_ = WallTime();
    } else {
      problem_ = response.Message();
    }
    next_.Start(kContactWhileUnwatched, [this] { Ask(); });
    for (const auto& next : std::exchange(waiting_, {})) next();
  });
}

}  // namespace muster
