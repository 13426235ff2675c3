#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "server/server.h"

namespace muster {

// Admits callers on this machine, and bearers of a token that may list pods in all namespaces, which is about what
// the dashboard reveals. Server thread only.
class Gate {
 public:
  using Clock = std::chrono::steady_clock;
  // Posts JSON to the API server and waits. Returns the answer's body; throws std::runtime_error if it is no success.
  using Post = std::function<std::string(const std::string& path, std::string body)>;

  explicit Gate(Post post) : post_(std::move(post)) {}

  // The refusal to send, or nothing for a caller who may come in.
  std::optional<ServerResponse> Refusal(const ServerRequest& request, Clock::time_point now = Clock::now());

 private:
  struct Verdict {
    int status = 0;
    Clock::time_point expires;
  };

  // 200, 401 or 403.
  int Review(const std::string& token) const;

  Post post_;
  std::map<std::string, Verdict> verdicts_;  // By token.
  Clock::time_point window_ends_;
  Clock::duration spent_in_window_{};
};

}  // namespace muster
