#include "tests/node/grpc_server.h"

#include <nghttp2/nghttp2.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <list>
#include <map>
#include <stdexcept>
#include <utility>
#include <vector>

#include "tests/support/protobuf.h"

namespace muster {
namespace {

// A message follows a byte that says whether it is compressed, and its length in four bytes.
constexpr size_t kGrpcPrefixSize = 5;

std::string WithGrpcPrefix(const std::string& message) { return '\0' + ProtobufFrame(message); }

std::string_view AsText(const uint8_t* bytes, size_t size) { return {reinterpret_cast<const char*>(bytes), size}; }

nghttp2_nv Http2Header(std::string_view name, std::string_view value) {
  const auto bytes = [](std::string_view text) { return reinterpret_cast<uint8_t*>(const_cast<char*>(text.data())); };
  return {bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE};
}

class GrpcConnection {
 public:
  GrpcConnection(int socket, const GrpcServer::Handler& handler) : socket_(socket), handler_(handler) {
    nghttp2_session_callbacks* callbacks = nullptr;
    nghttp2_session_callbacks_new(&callbacks);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, OnHeader);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, OnData);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, OnFrame);
    nghttp2_session_server_new(&session_, callbacks, this);
    nghttp2_session_callbacks_del(callbacks);
    nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, nullptr, 0);
  }
  GrpcConnection(const GrpcConnection&) = delete;
  GrpcConnection& operator=(const GrpcConnection&) = delete;
  ~GrpcConnection() {
    nghttp2_session_del(session_);
    close(socket_);
  }

  int socket() const { return socket_; }

  // Reads what has come, and answers it. False once the caller has gone.
  bool Exchange() {
    std::array<uint8_t, 4096> heard{};
    const ssize_t count = read(socket_, heard.data(), heard.size());
    if (count <= 0 || nghttp2_session_mem_recv(session_, heard.data(), count) < 0) return false;
    const uint8_t* said = nullptr;
    for (ssize_t size = 0; (size = nghttp2_session_mem_send(session_, &said)) > 0;) {
      if (send(socket_, said, size, MSG_NOSIGNAL) != size) return false;
    }
    return true;
  }

 private:
  struct Call {
    std::string method;
    std::string request;
    std::string unsent;
    bool stays_open = false;
  };

  static Call& CallOf(void* self, int32_t stream) { return static_cast<GrpcConnection*>(self)->calls_[stream]; }

  static int OnHeader(nghttp2_session* /*session*/, const nghttp2_frame* frame, const uint8_t* name, size_t name_size,
                      const uint8_t* value, size_t value_size, uint8_t /*flags*/, void* self) {
    if (AsText(name, name_size) == ":path")
      CallOf(self, frame->hd.stream_id).method = AsText(value, value_size).substr(1);
    return 0;
  }

  static int OnData(nghttp2_session* /*session*/, uint8_t /*flags*/, int32_t stream, const uint8_t* data, size_t size,
                    void* self) {
    CallOf(self, stream).request += AsText(data, size);
    return 0;
  }

  static int OnFrame(nghttp2_session* /*session*/, const nghttp2_frame* frame, void* self) {
    if (frame->hd.type == NGHTTP2_DATA && (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0) {
      static_cast<GrpcConnection*>(self)->Answer(frame->hd.stream_id);
    }
    return 0;
  }

  void Answer(int32_t stream) {
    Call& call = calls_[stream];
    const std::array headers = {Http2Header(":status", "200"), Http2Header("content-type", "application/grpc"),
                                Http2Header("grpc-status", "12")};
    const std::optional<GrpcReply> reply = handler_(call.method, call.request.substr(kGrpcPrefixSize));
    if (!reply) {
      nghttp2_submit_response(session_, stream, headers.data(), headers.size(), nullptr);
      return;
    }
    call.unsent = WithGrpcPrefix(reply->message);
    call.stays_open = reply->stream_stays_open;
    const nghttp2_data_provider body = {.read_callback = FillFrame};
    // The status of a call that has a reply comes after it.
    nghttp2_submit_response(session_, stream, headers.data(), headers.size() - 1, &body);
  }

  static ssize_t FillFrame(nghttp2_session* session, int32_t stream, uint8_t* frame, size_t room, uint32_t* flags,
                           nghttp2_data_source* /*source*/, void* self) {
    Call& call = CallOf(self, stream);
    if (call.unsent.empty()) return NGHTTP2_ERR_DEFERRED;
    const size_t size = call.unsent.copy(reinterpret_cast<char*>(frame), room);
    if (call.unsent.erase(0, size).empty() && !call.stays_open) {
      *flags |= NGHTTP2_DATA_FLAG_EOF | NGHTTP2_DATA_FLAG_NO_END_STREAM;
      const nghttp2_nv success = Http2Header("grpc-status", "0");
      nghttp2_submit_trailer(session, stream, &success, 1);
    }
    return static_cast<ssize_t>(size);
  }

  int socket_;
  const GrpcServer::Handler& handler_;
  nghttp2_session* session_ = nullptr;
  std::map<int32_t, Call> calls_;
};

}  // namespace

GrpcServer::GrpcServer(std::filesystem::path socket, Handler handler)
    : socket_(std::move(socket)),
      handler_(std::move(handler)),
      listener_(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_un address = {.sun_family = AF_UNIX};
  socket_.string().copy(address.sun_path, sizeof address.sun_path - 1);
  if (bind(listener_, reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 || listen(listener_, 8) != 0) {
    throw std::runtime_error("cannot listen on " + socket_.string());
  }
  thread_ = std::thread([this] { Serve(); });
}

GrpcServer::~GrpcServer() {
  unlink(socket_.c_str());
  shutdown(listener_, SHUT_RDWR);
  thread_.join();
  close(listener_);
}

void GrpcServer::Serve() {
  std::list<GrpcConnection> connections;
  while (true) {
    std::vector<pollfd> sockets = {{.fd = listener_, .events = POLLIN}};
    for (const GrpcConnection& connection : connections)
      sockets.push_back({.fd = connection.socket(), .events = POLLIN});
    if (poll(sockets.data(), sockets.size(), -1) < 0) continue;
    if ((sockets[0].revents & POLLHUP) != 0) return;
    size_t next = 1;
    connections.remove_if([&](GrpcConnection& c) { return sockets[next++].revents != 0 && !c.Exchange(); });
    if (sockets[0].revents != 0) connections.emplace_back(accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC), handler_);
  }
}

}  // namespace muster
