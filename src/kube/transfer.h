#pragma once

#include <curl/curl.h>

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "kube/cluster_config.h"
#include "kube/connections.h"
#include "kube/credentials.h"
#include "kube/request.h"

namespace muster {

// How to reach a cluster's server, worked out once. Private to this folder, like Transfer.
struct Endpoint {
  // Throws InputError for a malformed URL.
  explicit Endpoint(const ClusterConfig& config);

  const ClusterConfig& config;
  std::string base_url;    // With tls-server-name in place of the host.
  std::string connect_to;  // The real host, when they differ.
  std::string host_header;
  std::string proxy;
  bool compress = false;
  bool encrypted = false;
};

// One attempt at a request. Destroying it abandons the attempt.
class Transfer {
 public:
  // `request` and `endpoint` must outlive it. `on_data` runs inside libcurl, and must only take note.
  Transfer(uint64_t id, const ApiRequest& request, const Endpoint& endpoint,
           std::shared_ptr<const Credentials> credentials, std::shared_ptr<Connections> connections,
           std::function<void()> on_data);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  static uint64_t IdOf(CURL* handle);
  // The next event of a successful watch, if all of it has come.
  std::optional<std::string> TakeEvent();
  ApiResponse TakeResponse(CURLcode result);

  const std::shared_ptr<const Credentials>& credentials() const { return credentials_; }
  const std::shared_ptr<Connections>& connections() const { return connections_; }

 private:
  using StringList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

  static size_t OnBody(char* data, size_t size, size_t count, void* self);
  void SetRoute(const Endpoint& endpoint);
  void SetTls(const ClusterConfig& config);
  void SetHeaders(const ApiRequest& request, const Endpoint& endpoint);
  int Status() const;
  bool IsProtobuf() const;

  uint64_t id_;
  std::shared_ptr<const Credentials> credentials_;
  std::shared_ptr<Connections> connections_;
  std::function<void()> on_data_;
  CURL* handle_;
  StringList headers_{nullptr, curl_slist_free_all};
  StringList connect_to_{nullptr, curl_slist_free_all};
  std::string body_;
  size_t taken_ = 0;  // The start of `body_` that TakeEvent has given out.
  std::array<char, CURL_ERROR_SIZE> error_{};
};

}  // namespace muster
