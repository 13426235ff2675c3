#pragma once

#include <memory>

#include "kube/cluster_config.h"
#include "kube/event_loop.h"
#include "kube/request.h"

namespace muster {

struct ClientOptions {
  int max_in_flight = 64;  // Further requests wait their turn, in order.
};

// Talks to one API server. It refreshes credentials after a 401 and honours Retry-After; other retries are the
// caller's. Loop thread only. Callbacks run from the loop, never from inside Send, and not at all once the client is
// destroyed, which a callback must not do.
class ApiClient {
 public:
  // Throws InputError for a malformed server URL. Connects on first use.
  ApiClient(EventLoop& loop, ClusterConfig config, ClientOptions options = {});
  ~ApiClient();

  void Send(ApiRequest request, OnResponse done);
  // Runs the loop until the answer comes. Not for use from a callback.
  ApiResponse Call(ApiRequest request);

  EventLoop& loop() const;
  const ClusterConfig& config() const;

 private:
  friend class RequestGroup;
  class Dispatcher;
  std::unique_ptr<Dispatcher> dispatcher_;
};

// Requests that are abandoned together, without their callbacks, so that these may point at the group's owner.
// Must not outlive the client.
class RequestGroup {
 public:
  explicit RequestGroup(ApiClient& client) : client_(client) {}
  RequestGroup(const RequestGroup&) = delete;
  RequestGroup& operator=(const RequestGroup&) = delete;
  ~RequestGroup() { Cancel(); }

  void Send(ApiRequest request, OnResponse done);
  // Costs O(the client's open requests).
  void Cancel();

 private:
  ApiClient& client_;
};

}  // namespace muster
