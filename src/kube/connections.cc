#include "kube/connections.h"

#include <csignal>
#include <mutex>
#include <new>

namespace muster {
namespace {

CURLM* NewMulti() {
  static std::once_flag once;
  std::call_once(once, [] {
    curl_global_init(CURL_GLOBAL_DEFAULT);
    // Otherwise libcurl sets and restores this around every operation.
    std::signal(SIGPIPE, SIG_IGN);
  });
  CURLM* multi = curl_multi_init();
  if (multi == nullptr) throw std::bad_alloc();
  return multi;
}

}  // namespace

Connections::Connections(EventLoop& loop, std::function<void()> before, std::function<void(Connections&)> after)
    : loop_(loop), before_(std::move(before)), after_(std::move(after)), multi_(NewMulti()), timer_(loop) {
  constexpr long kIdleConnections = 256;  // Behind an HTTP/1.1 proxy, each request in flight needs one.
  curl_multi_setopt(multi_, CURLMOPT_MAXCONNECTS, kIdleConnections);
  curl_multi_setopt(multi_, CURLMOPT_SOCKETFUNCTION, OnSocket);
  curl_multi_setopt(multi_, CURLMOPT_SOCKETDATA, this);
  curl_multi_setopt(multi_, CURLMOPT_TIMERFUNCTION, OnTimeout);
  curl_multi_setopt(multi_, CURLMOPT_TIMERDATA, this);
}

Connections::~Connections() {
  curl_multi_cleanup(multi_);
  for (int socket : sockets_) loop_.ForgetDescriptor(socket);
}

const CURLMsg* Connections::NextEnded() {
  int left = 0;
  return curl_multi_info_read(multi_, &left);
}

int Connections::OnSocket(CURL* /*transfer*/, curl_socket_t socket, int what, void* self, void* /*unused*/) {
  auto* connections = static_cast<Connections*>(self);
  if (what == CURL_POLL_REMOVE) {
    connections->sockets_.erase(socket);
    connections->loop_.ForgetDescriptor(socket);
    return 0;
  }
  connections->sockets_.insert(socket);
  connections->loop_.WatchDescriptor(
      socket, {.read = (what & CURL_POLL_IN) != 0, .write = (what & CURL_POLL_OUT) != 0},
      [connections, socket](EventLoop::Readiness ready) {
        connections->Drive(socket, (ready.read ? CURL_CSELECT_IN : 0) | (ready.write ? CURL_CSELECT_OUT : 0));
      });
  return 0;
}

int Connections::OnTimeout(CURLM* /*multi*/, long timeout_ms, void* self) {
  auto* connections = static_cast<Connections*>(self);
  if (timeout_ms < 0) {
    connections->timer_.Cancel();
  } else {
    connections->timer_.Start(std::chrono::milliseconds(timeout_ms),
                              [connections] { connections->Drive(CURL_SOCKET_TIMEOUT, 0); });
  }
  return 0;
}

void Connections::Drive(curl_socket_t socket, int flags) {
  const std::shared_ptr<Connections> keep_alive = shared_from_this();
  before_();
  int running = 0;
  curl_multi_socket_action(multi_, socket, flags, &running);
  after_(*this);
}

}  // namespace muster
