#include "server/server.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <cctype>
#include <list>
#include <mutex>
#include <stdexcept>
#include <thread>
#include <tuple>

#include "server/router.h"

namespace muster {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

// One client. Its pending operation keeps it alive, so it ends when a step starts no further one.
class ServerConnection : public std::enable_shared_from_this<ServerConnection> {
 public:
  // Open connections, the one that has been quiet longest first.
  using List = std::list<ServerConnection*>;

  ServerConnection(tcp::socket socket, const ServerOptions& options, const Router& router, List& open)
      : socket_(std::move(socket)), deadline_(socket_.get_executor()), options_(options), router_(router), open_(open) {
    place_ = open_.insert(open_.end(), this);
    error_code ignored;
    peer_ = socket_.remote_endpoint(ignored).address();
    if (peer_.is_v6() && peer_.to_v6().is_v4_mapped())
      peer_ = asio::ip::make_address_v4(asio::ip::v4_mapped, peer_.to_v6());
    std::ignore = socket_.set_option(tcp::no_delay(true), ignored);
  }
  ~ServerConnection() { Close(); }

  void Start(std::shared_ptr<asio::ssl::context> tls) {
    if (!tls) return Read();
    tls_context_ = std::move(tls);
    tls_.emplace(socket_, *tls_context_);
    RestartDeadline();
    tls_->async_handshake(asio::ssl::stream_base::server, [self = shared_from_this()](error_code error) {
      if (!error) self->Read();
    });
  }

  void Close() {
    if (!socket_.is_open()) return;
    open_.erase(place_);
    error_code ignored;
    std::ignore = socket_.close(ignored);
  }

 private:
  // One type for every completion, so that Beast's operations are compiled once for each kind of stream.
  using Completion = std::function<void(error_code, size_t)>;

  Completion Then(void (ServerConnection::*step)(error_code)) {
    return [self = shared_from_this(), step](error_code error, size_t) { (*self.*step)(error); };
  }

  void RestartDeadline() {
    if (socket_.is_open()) open_.splice(open_.end(), open_, place_);
    deadline_.expires_after(options_.timeout);
    deadline_.async_wait([weak = weak_from_this()](error_code error) {
      if (const auto self = weak.lock(); self && !error) self->Close();
    });
  }

  void Read() {
    parser_.emplace();
    parser_->header_limit(options_.max_header_bytes);
    parser_->body_limit(options_.max_body_bytes);
    RestartDeadline();
    if (tls_) return http::async_read(*tls_, buffer_, *parser_, Then(&ServerConnection::OnRead));
    http::async_read(socket_, buffer_, *parser_, Then(&ServerConnection::OnRead));
  }

  void OnRead(error_code error) {
    if (error == http::error::body_limit) return Write({.status = 413, .body = "the body is too large\n"}, false);
    if (error == http::error::header_limit) return Write({.status = 431, .body = "the headers are too large\n"}, false);
    if (error.category() == make_error_code(http::error::bad_method).category() &&
        error != http::error::end_of_stream) {
      return Write({.status = 400, .body = error.message() + '\n'}, false);
    }
    if (error) return;

    http::request<http::string_body>& message = parser_->get();
    ServerRequest request{.method = std::string(message.method_string()),
                          .body = std::move(message.body()),
                          .peer = peer_.to_string(),
                          .from_loopback = peer_.is_loopback()};
    for (const auto& field : message) {
      std::string name(field.name_string());
      std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
      std::string& value = request.headers[name];
      value += (value.empty() ? "" : ", ") + std::string(field.value());
    }
    Write(router_.Answer(message.target(), std::move(request)), message.keep_alive());
  }

  void Write(ServerResponse answer, bool keep_alive) {
    response_ = {};
    response_.result(answer.status);
    response_.set(http::field::content_type, answer.content_type);
    response_.set("X-Content-Type-Options", "nosniff");
    for (const auto& [name, value] : answer.headers) response_.set(name, value);
    // A handler may have set `Connection: close`.
    response_.keep_alive(keep_alive && response_.keep_alive());
    response_.content_length(answer.body.size());
    if (parser_->get().method() != http::verb::head) response_.body() = std::move(answer.body);
    RestartDeadline();
    if (tls_) return http::async_write(*tls_, response_, Then(&ServerConnection::OnWritten));
    http::async_write(socket_, response_, Then(&ServerConnection::OnWritten));
  }

  void OnWritten(error_code error) {
    if (error) return;
    if (response_.keep_alive()) return Read();
    std::ignore = socket_.shutdown(tcp::socket::shutdown_send, error);
    Drain(error);
  }

  // Closing with input unread would reset the connection, and the client could lose the answer.
  void Drain(error_code error) {
    if (!error) socket_.async_read_some(asio::buffer(discarded_), Then(&ServerConnection::Drain));
  }

  tcp::socket socket_;
  std::shared_ptr<asio::ssl::context> tls_context_;
  std::optional<asio::ssl::stream<tcp::socket&>> tls_;
  asio::steady_timer deadline_;
  asio::ip::address peer_;
  const ServerOptions& options_;
  const Router& router_;
  List& open_;
  List::iterator place_;
  boost::beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::string_body>> parser_;
  http::response<http::string_body> response_;
  std::array<char, 4096> discarded_;
};

class Server::Core {
 public:
  explicit Core(ServerOptions options) : options_(std::move(options)) {
    const ListenAddress& address = options_.listen;
    try {
      const tcp::endpoint endpoint = Open(address);
      acceptor_.set_option(tcp::acceptor::reuse_address(true));
      acceptor_.bind(endpoint);
      acceptor_.listen();
      port_ = acceptor_.local_endpoint().port();
    } catch (const boost::system::system_error& error) {
      throw std::runtime_error(
          fmt::format("cannot listen on {}:{}: {}", address.host, address.port, error.code().message()));
    }
  }

  ~Core() {
    io_.stop();
    if (thread_.joinable()) thread_.join();
  }

  Router& router() { return router_; }
  int port() const { return port_; }

  void Start() {
    Accept();
    thread_ = std::thread([this] { io_.run(); });
  }

  void SetCertificate(std::string_view chain_pem, std::string_view key_pem) {
    auto context = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_server);
    SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
    error_code error;
    std::ignore = context->use_certificate_chain(asio::buffer(chain_pem.data(), chain_pem.size()), error);
    if (error) throw std::runtime_error("cannot use the TLS certificate: " + error.message());
    std::ignore =
        context->use_private_key(asio::buffer(key_pem.data(), key_pem.size()), asio::ssl::context::pem, error);
    if (error) throw std::runtime_error("cannot use the TLS key: " + error.message());
    if (SSL_CTX_check_private_key(context->native_handle()) != 1)
      throw std::runtime_error("the TLS key is not the certificate's");
    const std::scoped_lock lock(tls_mutex_);
    tls_ = std::move(context);
  }

 private:
  tcp::endpoint Open(const ListenAddress& address) {
    const auto port = static_cast<uint16_t>(address.port);
    if (!address.host.empty()) {
      const tcp::endpoint endpoint =
          *tcp::resolver(io_).resolve(address.host, std::to_string(port), tcp::resolver::numeric_service).begin();
      acceptor_.open(endpoint.protocol());
      return endpoint;
    }
    if (error_code no_ipv6; !acceptor_.open(tcp::v6(), no_ipv6)) {
      acceptor_.set_option(asio::ip::v6_only(false));
      return {tcp::v6(), port};
    }
    acceptor_.open(tcp::v4());
    return {tcp::v4(), port};
  }

  void Accept() {
    acceptor_.async_accept([this](error_code error, tcp::socket socket) {
      if (!error) {
        Serve(std::move(socket));
        return Accept();
      }
      // Out of descriptors, most likely: trying again at once would spin.
      pause_.expires_after(std::chrono::milliseconds(100));
      pause_.async_wait([this](error_code) { Accept(); });
    });
  }

  void Serve(tcp::socket socket) {
    std::shared_ptr<asio::ssl::context> tls;
    if (options_.tls) {
      const std::scoped_lock lock(tls_mutex_);
      if (!tls_) return;
      tls = tls_;
    }
    if (!open_.empty() && open_.size() >= options_.max_connections) open_.front()->Close();
    std::make_shared<ServerConnection>(std::move(socket), options_, router_, open_)->Start(std::move(tls));
  }

  // Connections die with `io_`, and use the members above it as they do.
  const ServerOptions options_;
  Router router_;
  ServerConnection::List open_;
  asio::io_context io_{1};
  tcp::acceptor acceptor_{io_};
  asio::steady_timer pause_{io_};
  int port_ = 0;
  std::mutex tls_mutex_;
  std::shared_ptr<asio::ssl::context> tls_;
  std::thread thread_;
};

Server::Server(ServerOptions options) : core_(std::make_unique<Core>(std::move(options))) {}
Server::~Server() = default;

void Server::Route(std::string method, std::string path, Handler handler) {
  core_->router().Add(std::move(method), std::move(path), std::move(handler));
}

void Server::Start() { core_->Start(); }
void Server::SetCertificate(std::string_view chain_pem, std::string_view key_pem) {
  core_->SetCertificate(chain_pem, key_pem);
}
int Server::port() const { return core_->port(); }

}  // namespace muster
