#include "tests/support/fault_proxy.h"

#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <future>
#include <map>
#include <optional>
#include <sstream>
#include <system_error>
#include <utility>
#include <vector>

#include "kube/client.h"
#include "kube/protobuf_bodies.h"
#include "tests/support/protobuf.h"

namespace muster {
namespace {

// Takes one whole HTTP/1.1 request, as libcurl writes it, off the front of `input`.
std::optional<ApiRequest> TakeRequest(std::string& input) {
  const size_t head_end = input.find("\r\n\r\n");
  if (head_end == std::string::npos) return std::nullopt;
  const std::string head = input.substr(0, head_end + 2);
  const auto header = [&head](const std::string& name) {
    const size_t at = head.find("\r\n" + name + ": ");
    const size_t value = at + name.size() + 4;
    return at == std::string::npos ? "" : head.substr(value, head.find('\r', value) - value);
  };
  const size_t length = std::stoul("0" + header("Content-Length"));
  if (input.size() < head_end + 4 + length) return std::nullopt;
  ApiRequest request{.body = input.substr(head_end + 4, length),
                     .content_type = header("Content-Type"),
                     .accept = header("Accept"),
                     .timeout = std::chrono::minutes(10),
                     .urgent = true,
                     .retry_throttled = false};
  std::istringstream(head) >> request.method >> request.path;
  input.erase(0, head_end + 4 + length);
  return request;
}

std::string HttpAnswer(int status, std::string_view body) {
  return fmt::format("HTTP/1.1 {} -\r\nContent-Type: {}\r\nContent-Length: {}\r\n{}\r\n{}", status,
                     IsProtobufBody(body) ? kProtobufMediaType : "application/json", body.size(),
                     status == 429 ? "Retry-After: 1\r\n" : "", body);
}

std::string InjectedAnswer(int status) {
  return HttpAnswer(status, fmt::format(R"({{"kind":"Status","code":{},"message":"injected fault"}})", status));
}

std::string ErrorEvent(int status, bool protobuf) {
  if (protobuf) return ProtobufEvent("ERROR", IntField(6, status));
  return fmt::format(R"({{"type":"ERROR","object":{{"code":{}}}}}{})", status, '\n');
}

std::string HttpChunk(std::string_view text) { return fmt::format("{:x}\r\n{}\r\n", text.size(), text); }

}  // namespace

class FaultProxy::Relay {
 public:
  struct Peer {
    std::string input;
    std::string output;
    std::string watch;  // The path, while one is open.
    RequestGroup upstream;
    explicit Peer(ApiClient& client) : upstream(client) {}
  };

  Relay(const std::string& kubeconfig, int port)
      : client_(loop, LoadClusterConfig({.kubeconfig = kubeconfig})),
        listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
    const int on = 1;
    setsockopt(listener_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    setsockopt(listener_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (bind(listener_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0 ||
        listen(listener_, SOMAXCONN) != 0) {
      throw std::system_error(errno, std::generic_category(), "the proxy cannot listen");
    }
    loop.WatchDescriptor(listener_, {.read = true}, [this](EventLoop::Readiness) { Accept(); });
  }

  ~Relay() {
    while (!peers_.empty()) Close(peers_.begin()->first);
    close(listener_);
  }

  void StopWatches(const std::string& text, bool cut) {
    for (auto& [fd, peer] : peers_) {
      if (peer.watch.empty() || peer.watch.find(text) == std::string::npos) continue;
      peer.upstream.Cancel();
      if (cut) Cut(fd);
    }
  }

  EventLoop loop;
  Rule rule;
  std::vector<std::pair<ProxiedRequest, ProxyFault>> history;

 private:
  void Accept() {
    const int fd = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0) return;
    peers_.try_emplace(fd, client_);
    Send(fd, {});
  }

  // The end of input follows, and with it Close.
  static void Cut(int fd) { shutdown(fd, SHUT_RDWR); }

  void Close(int fd) {
    loop.ForgetDescriptor(fd);
    peers_.erase(fd);
    close(fd);
  }

  // Never blocks: the program may be paused.
  void Send(int fd, std::string_view text) {
    std::string& output = peers_.at(fd).output.append(text);
    output.erase(0, std::max<ssize_t>(send(fd, output.data(), output.size(), MSG_NOSIGNAL), 0));
    loop.WatchDescriptor(fd, {.read = true, .write = !output.empty()},
                         [this, fd](EventLoop::Readiness ready) { ready.read ? Receive(fd) : Send(fd, {}); });
  }

  void Receive(int fd) {
    std::array<char, 16384> buffer;
    const ssize_t size = recv(fd, buffer.data(), buffer.size(), 0);
    if (size == 0 || (size < 0 && errno != EAGAIN)) return Close(fd);
    std::string& input = peers_.at(fd).input.append(buffer.data(), std::max<ssize_t>(size, 0));
    if (std::optional<ApiRequest> request = TakeRequest(input)) Serve(fd, std::move(*request));
  }

  void Serve(int fd, ApiRequest request) {
    const ProxiedRequest seen{request.method, request.path};
    const ProxyFault fault = rule ? rule(seen) : ProxyFault::kNone;
    history.emplace_back(seen, fault);
    if (fault == ProxyFault::kThrottle) return Send(fd, InjectedAnswer(429));
    if (fault == ProxyFault::kError) return Send(fd, InjectedAnswer(500));
    if (fault == ProxyFault::kGatewayTimeout) return Send(fd, InjectedAnswer(504));
    if (fault == ProxyFault::kCut) return Cut(fd);
    if (seen.watch()) return ServeWatch(fd, std::move(request), fault == ProxyFault::kSilence);
    if (fault == ProxyFault::kSilence) return;
    peers_.at(fd).upstream.Send(std::move(request), [this, fd, fault](const ApiResponse& response) {
      if (response.status == 0 || fault == ProxyFault::kAppliedThenCut) return Cut(fd);
      Send(fd, fault == ProxyFault::kNone ? HttpAnswer(response.status, response.body) : InjectedAnswer(500));
    });
  }

  // The head goes out at once, so a refusal has to follow as an event.
  void ServeWatch(int fd, ApiRequest request, bool silent) {
    peers_.at(fd).watch = request.path;
    const bool protobuf = request.accept.starts_with(kProtobufMediaType);
    Send(fd, fmt::format("HTTP/1.1 200 OK\r\nContent-Type: {}\r\nTransfer-Encoding: chunked\r\n\r\n",
                         protobuf ? kProtobufMediaType : "application/json"));
    if (silent) return;
    request.on_event = [this, fd, protobuf](std::string_view event) {
      Send(fd, HttpChunk(protobuf ? ProtobufFrame(event) : fmt::format("{}\n", event)));
    };
    peers_.at(fd).upstream.Send(std::move(request), [this, fd, protobuf](const ApiResponse& response) {
      peers_.at(fd).watch.clear();
      if (response.status == 0) return Cut(fd);
      if (!response.ok()) Send(fd, HttpChunk(ErrorEvent(response.status, protobuf)));
      Send(fd, HttpChunk({}));
    });
  }

  ApiClient client_;
  const int listener_;
  std::map<int, Peer> peers_;
};

FaultProxy::FaultProxy(ControlPlane& control_plane) {
  const int port = FreePort();
  relay_ = std::make_unique<Relay>(control_plane.kubeconfig(), port);
  kubeconfig_ =
      control_plane.dir().Write(fmt::format("kubeconfig-proxy-{}", port),
                                fmt::format("current-context: c\ncontexts: [{{name: c, context: {{cluster: proxy}}}}]\n"
                                            "clusters: [{{name: proxy, cluster: {{server: 'http://127.0.0.1:{}'}}}}]\n",
                                            port));
  thread_ = std::thread([this] { relay_->loop.Run(); });
}

FaultProxy::~FaultProxy() {
  relay_->loop.Stop();
  thread_.join();
}

void FaultProxy::OnThread(const std::function<void()>& task) {
  const auto call = std::make_shared<std::packaged_task<void()>>(task);
  std::future<void> done = call->get_future();
  relay_->loop.Post([call] { (*call)(); });
  done.get();
}

void FaultProxy::SetRule(Rule rule) {
  OnThread([&] { relay_->rule = std::move(rule); });
}

void FaultProxy::CutWatches(const std::string& text) {
  OnThread([&] { relay_->StopWatches(text, /*cut=*/true); });
}

void FaultProxy::SilenceWatches(const std::string& text) {
  OnThread([&] { relay_->StopWatches(text, /*cut=*/false); });
}

int FaultProxy::Count(const std::function<bool(const ProxiedRequest&, ProxyFault)>& matches) {
  int count = 0;
  OnThread([&] {
    for (const auto& [request, fault] : relay_->history) count += matches(request, fault) ? 1 : 0;
  });
  return count;
}

}  // namespace muster
