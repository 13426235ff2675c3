#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

namespace muster {

struct GrpcReply {
  std::string message;
  bool stream_stays_open = false;
};

// Serves gRPC on a Unix socket, which exists for as long as this does. A call is one message each way.
class GrpcServer {
 public:
  // Runs on the server's thread. `method` is such as `v1beta1.DevicePlugin/Allocate`. No reply means "unimplemented".
  using Handler = std::function<std::optional<GrpcReply>(std::string_view method, std::string_view request)>;

  GrpcServer(std::filesystem::path socket, Handler handler);
  GrpcServer(const GrpcServer&) = delete;
  GrpcServer& operator=(const GrpcServer&) = delete;
  ~GrpcServer();

 private:
  void Serve();

  std::filesystem::path socket_;
  Handler handler_;
  int listener_;
  std::thread thread_;
};

}  // namespace muster
