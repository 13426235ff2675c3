#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <stdexcept>
#include <string>
#include <thread>

#include "tests/support/process.h"
#include "tests/support/protobuf.h"

namespace muster {

// Parts of a `v1.ListPodResourcesResponse`; join them with `+`.
inline std::string Devices(const std::string& resource, const std::string& id) {
  return BytesField(2, BytesField(1, resource) + BytesField(2, id));
}
inline std::string PodWith(const std::string& name, const std::string& container) {
  return BytesField(1, BytesField(1, name) + BytesField(2, "default") + BytesField(3, container));
}

// Stands in for the kubelet's socket, with just enough HTTP/2 to give every caller the same gRPC reply.
class StandInPodResources {
 public:
  explicit StandInPodResources(const std::string& reply) {
    sockaddr_un address = {.sun_family = AF_UNIX};
    path().copy(address.sun_path, sizeof address.sun_path - 1);
    if (bind(listener_, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 || listen(listener_, 8) != 0) {
      throw std::runtime_error("cannot listen on " + path());
    }
    thread_ = std::thread([this, reply] {
      for (int caller = 0; (caller = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0; close(caller)) {
        Serve(caller, reply);
      }
    });
  }
  ~StandInPodResources() {
    shutdown(listener_, SHUT_RDWR);
    thread_.join();
    close(listener_);
  }
  std::string path() const { return dir_.path() / "kubelet.sock"; }

 private:
  static constexpr char kData = 0, kHeaders = 1, kSettings = 4, kEndStream = 1, kEndHeaders = 4;

  static std::string BigEndian(size_t value, int bytes) {
    std::string text;
    while (bytes-- > 0) text += static_cast<char>(value >> (8 * bytes));
    return text;
  }
  static std::string Frame(char type, char flags, int stream, const std::string& payload) {
    return BigEndian(payload.size(), 3) + type + flags + BigEndian(stream, 4) + payload;
  }

  static void Serve(int caller, const std::string& reply) {
    auto say = [&](const std::string& frames) { send(caller, frames.data(), frames.size(), MSG_NOSIGNAL); };
    say(Frame(kSettings, 0, 0, ""));
    std::array<char, 4096> buffer{};
    std::string heard;
    for (ssize_t count = 0; (count = read(caller, buffer.data(), buffer.size())) > 0;) {
      heard.append(buffer.data(), count);
      if (heard.find(Frame(kData, kEndStream, 1, BigEndian(0, 5))) == std::string::npos) continue;
      heard.clear();
      say(Frame(kHeaders, kEndHeaders, 1, "\x88") +  // `:status: 200`
          Frame(kData, kEndStream, 1, BigEndian(reply.size(), 5) + reply));
    }
  }

  TempDir dir_;
  int listener_ = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  std::thread thread_;
};

}  // namespace muster
