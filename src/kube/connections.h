#pragma once

#include <curl/curl.h>

#include <functional>
#include <memory>
#include <set>

#include "kube/event_loop.h"

namespace muster {

// A libcurl multi handle on the loop: transfers that share connections. Private to this folder.
class Connections : public std::enable_shared_from_this<Connections> {
 public:
  // These run before and after libcurl does any work, outside its callbacks.
  Connections(EventLoop& loop, std::function<void()> before, std::function<void(Connections&)> after);
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;
  ~Connections();

  void Add(CURL* transfer) { curl_multi_add_handle(multi_, transfer); }
  void Remove(CURL* transfer) { curl_multi_remove_handle(multi_, transfer); }
  // Null when no more transfers have ended.
  const CURLMsg* NextEnded();

 private:
  static int OnSocket(CURL* transfer, curl_socket_t socket, int what, void* self, void* unused);
  static int OnTimeout(CURLM* multi, long timeout_ms, void* self);
  void Drive(curl_socket_t socket, int flags);

  EventLoop& loop_;
  std::function<void()> before_;
  std::function<void(Connections&)> after_;
  CURLM* multi_;
  std::set<int> sockets_;
  Timer timer_;
};

}  // namespace muster
