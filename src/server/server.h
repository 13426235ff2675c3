#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace muster {

struct ServerRequest {
  std::string method;
  std::string path;  // Percent-decoded, as is the query.
  std::map<std::string, std::string> query;
  std::map<std::string, std::string> headers;  // Names in lower case.
  std::string body;
  std::string peer;  // The client's IP address.
  bool from_loopback = false;
};

struct ServerResponse {
  int status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;
};

struct ListenAddress {
  std::string host;  // Empty for every interface.
  int port = 0;      // 0 for any free one.
};

// `HOST:PORT`, `:PORT` or `[::1]:PORT`. Nothing for other text.
std::optional<ListenAddress> ParseListenAddress(std::string_view text);

struct ServerOptions {
  ListenAddress listen = {.host = "127.0.0.1"};
  bool tls = false;  // Connections are dropped until SetCertificate is called.
  size_t max_header_bytes = size_t{16} << 10;
  size_t max_body_bytes = size_t{8} << 20;
  // For each of the handshake, waiting for and reading a request, and writing the answer.
  std::chrono::milliseconds timeout = std::chrono::seconds(30);
  // At the limit, a new connection replaces the one that has been quiet longest, so idle clients cannot block probes.
  size_t max_connections = 256;
};

// An HTTP/1.1 server on a thread of its own, which sleeps while there is nothing to do.
// Handlers run one at a time on that thread; an exception from one is answered with 500.
class Server {
 public:
  using Handler = std::function<ServerResponse(const ServerRequest&)>;

  // Takes the port. Throws std::runtime_error, which names the address.
  explicit Server(ServerOptions options);
  // Closes every connection and waits for a running handler.
  ~Server();

  // Before Start only. A path that ends in `*` matches whatever starts with the rest; the longest match wins.
  // A route for GET also answers HEAD.
  void Route(std::string method, std::string path, Handler handler);
  void Start();

  // From any thread; applies to new connections. Throws std::runtime_error and keeps the old one if they are unusable.
  void SetCertificate(std::string_view chain_pem, std::string_view key_pem);
  int port() const;

 private:
  class Core;
  std::unique_ptr<Core> core_;
};

}  // namespace muster
