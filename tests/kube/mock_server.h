#pragma once

#include <arpa/inet.h>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

#include "kube/client.h"

namespace muster {

// One request to a MockServer. It stays unanswered until the test says otherwise.
struct MockCall {
  std::string line;  // `GET /path?query`
  std::string headers;
  std::string body;
  int fd = -1;

  void Write(std::string_view bytes) const { send(fd, bytes.data(), bytes.size(), MSG_NOSIGNAL); }
  void Close() const { shutdown(fd, SHUT_RDWR); }
  // The body then runs until Close.
  void Begin(int status = 200, std::string_view more_headers = {}) const {
    Write(fmt::format("HTTP/1.1 {} X\r\nConnection: close\r\n{}\r\n", status, more_headers));
  }
  void Reply(int status, std::string_view text = "{}", std::string_view more_headers = {}) const {
    Begin(status, more_headers);
    Write(text);
    Close();
  }
};

// A scripted HTTP/1.1 server on the client's own loop, so that tests have no threads and no races.
class MockServer {
 public:
  explicit MockServer(EventLoop& loop) : loop_(loop), listener_(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(listener_, generic, size) != 0 || listen(listener_, SOMAXCONN) != 0 ||
        getsockname(listener_, generic, &size) != 0) {
      throw std::runtime_error("cannot listen");
    }
    url_ = fmt::format("http://127.0.0.1:{}", ntohs(address.sin_port));
    loop_.WatchDescriptor(listener_, {.read = true}, [this](EventLoop::Readiness) { Accept(); });
  }

  ~MockServer() {
    received_[listener_];
    for (const auto& [fd, text] : received_) {
      loop_.ForgetDescriptor(fd);
      close(fd);
    }
  }

  const std::string& url() const { return url_; }
  size_t unclaimed() const { return calls_.size(); }

  // Waits for the oldest request whose line contains `text`.
  MockCall Next(std::string_view text = {}) {
    const auto find = [&] {
      return std::ranges::find_if(calls_,
                                  [&](const MockCall& call) { return call.line.find(text) != std::string::npos; });
    };
    if (!loop_.RunUntil([&] { return find() != calls_.end(); }, std::chrono::seconds(30))) {
      throw std::runtime_error(fmt::format("no request for {}", text));
    }
    const MockCall call = *find();
    calls_.erase(find());
    return call;
  }

 private:
  void Accept() {
    const int fd = accept(listener_, nullptr, nullptr);
    if (fd < 0) return;
    received_[fd];
    loop_.WatchDescriptor(fd, {.read = true}, [this, fd](EventLoop::Readiness) { Read(fd); });
  }

  void Read(int fd) {
    std::array<char, 4096> buffer;
    const ssize_t size = recv(fd, buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (size == 0) loop_.ForgetDescriptor(fd);
    if (size <= 0) return;
    const std::string& text = received_[fd].append(buffer.data(), size);
    const size_t end = text.find("\r\n\r\n");
    if (end == std::string::npos) return;
    constexpr std::string_view kLength = "Content-Length: ";
    const size_t length = text.find(kLength);
    if (length < end && text.size() < end + 4 + std::stoul(text.substr(length + kLength.size()))) return;
    calls_.push_back({text.substr(0, text.find(" HTTP/")), text.substr(0, end), text.substr(end + 4), fd});
    loop_.ForgetDescriptor(fd);
  }

  EventLoop& loop_;
  int listener_;
  std::string url_;
  std::map<int, std::string> received_;
  std::deque<MockCall> calls_;
};

class MockServerTest : public testing::Test {
 protected:
  void Await(const std::function<bool()>& done) {
    if (!loop_.RunUntil(done, std::chrono::seconds(30))) throw std::runtime_error("timed out");
  }

  // Returns once requests that were about to be sent have arrived.
  void Flush() {
    bool answered = false;
    client_.Send({.path = "/flush", .urgent = true}, [&](const ApiResponse&) { answered = true; });
    server_.Next("/flush").Reply(200);
    Await([&] { return answered; });
  }

  EventLoop loop_;
  MockServer server_{loop_};
  ApiClient client_{loop_, {.server = server_.url()}, {.max_in_flight = 2}};
};

}  // namespace muster
