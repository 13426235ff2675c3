#pragma once

#include <functional>
#include <optional>
#include <string>

#include "kube/client.h"
#include "objects/writes/amendment.h"
#include "objects/writes/write.h"

namespace muster {

// What every writer needs to know about the process.
struct WriteAccess {
  ApiClient& client;
  std::function<bool()> may_write;  // Asked just before each request is sent.
  // As ClusterFeed::ApiVersion.
  std::function<std::string(const std::string& kind)> api_version;
};

struct Amended {
  Change change;      // What the plan asked for. A patch has been applied unless there is a `failure`.
  bool gone = false;  // The object no longer exists under that UID.
  std::optional<ApiResponse> failure;

  bool retryable() const { return failure && (failure->transient() || failure->status == 409); }
};

// The one way that the scheduler's writes reach the cluster. Destroying it abandons them, without their callbacks.
class WriteChannel {
 public:
  // With `urgent`, its requests do not queue behind binds; its owner must limit them.
  WriteChannel(const WriteAccess& access, bool urgent) : access_(access), urgent_(urgent), requests_(access.client) {}

  void Send(Write write, OnResponse done, bool retry_throttled = true);
  // One attempt: a read, and a patch if one is needed. Requires: the object's kind is watched.
  void Amend(Amendment amendment, std::function<void(const Amended&)> done);

 private:
  const WriteAccess& access_;
  const bool urgent_;
  RequestGroup requests_;
};

}  // namespace muster
