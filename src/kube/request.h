#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace muster {

struct ApiRequest {
  std::string method = "GET";
  std::string path;  // With its query: `/api/v1/pods?limit=500`.
  std::string body;
  std::string content_type = "application/json";
  std::string accept = "application/json";
  std::chrono::milliseconds timeout = std::chrono::seconds(30);  // For each attempt, from when it is sent.
  size_t expected_bytes = 0;  // Of the answer, if it is long: that saves copying it as it grows.

  bool urgent = false;          // Not held back by the limit on requests in flight.
  bool retry_throttled = true;  // After a 429, wait as told and send it again, a few times.
  std::function<bool()> guard;  // Asked just before each attempt. False fails the request unsent.

  // For a watch: gets each event of a successful response as it arrives, be it a line of JSON or a frame of protobuf.
  // The response's body is then what followed the last whole event. Watches do not count as in flight.
  std::function<void(std::string_view event)> on_event;
  // Requests share connections only with those that give the same name here. libcurl visits every transfer on a
  // connection whenever one has data, so idle watches are best kept away from busy traffic.
  std::string connection;
};

struct ApiResponse {
  int status = 0;  // 0 when no complete answer came.
  std::string body;
  std::string error;       // Why there is no answer.
  bool sent = true;        // False when the server certainly never saw the request.
  bool untrusted = false;  // The server's certificate failed verification.
  std::optional<std::chrono::seconds> retry_after;

  bool ok() const { return status >= 200 && status < 300; }
  // Worth trying again unchanged.
  bool transient() const { return status == 0 || status == 401 || status == 408 || status == 429 || status >= 500; }
  // The server's message, or the transport's error.
  std::string Message() const;
};

using OnResponse = std::function<void(ApiResponse)>;

}  // namespace muster
