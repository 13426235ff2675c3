#include "server/server.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <prometheus/counter.h>
#include <prometheus/registry.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <memory>
#include <stdexcept>
#include <string>

#include "server/probes.h"

namespace muster {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

template <auto Free, typename T>
auto Owning(T* pointer) {
  return std::unique_ptr<T, decltype(Free)>(pointer, Free);
}

class RawClient {
 public:
  explicit RawClient(const Server& server) {
    const timeval patience{.tv_sec = 60};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    const sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(server.port()), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  }
  ~RawClient() { close(socket_); }

  // Returns all that comes before the server closes the connection.
  std::string Exchange(const std::string& request) const {
    if (!request.empty()) send(socket_, request.data(), request.size(), MSG_NOSIGNAL);
    std::string answer;
    std::array<char, 4096> buffer;
    ssize_t count = 0;
    while ((count = recv(socket_, buffer.data(), buffer.size(), 0)) > 0) answer.append(buffer.data(), count);
    return count == 0 ? answer : "not closed";
  }

  // Trusts `certificate` alone.
  std::string ExchangeOverTls(const std::string& request, X509* certificate) const {
    const auto context = Owning<SSL_CTX_free>(SSL_CTX_new(TLS_client_method()));
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()), certificate);
    SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
    const auto tls = Owning<SSL_free>(SSL_new(context.get()));
    SSL_set_fd(tls.get(), socket_);
    if (SSL_connect(tls.get()) != 1) return "no handshake";
    SSL_write(tls.get(), request.data(), static_cast<int>(request.size()));
    std::string answer;
    for (char byte = 0; SSL_read(tls.get(), &byte, 1) == 1;) answer += byte;
    return answer;
  }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
};

std::string RequestText(const std::string& line, const std::string& body = {}) {
  return fmt::format("{} HTTP/1.1\r\nX-Team: a\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{}", line, body.size(),
                     body);
}

std::string Ask(const Server& server, const std::string& line, const std::string& body = {}) {
  return RawClient(server).Exchange(RequestText(line, body));
}

Server::Handler Saying(const std::string& text) {
  return [text](const ServerRequest&) { return ServerResponse{.body = text}; };
}

TEST(Server, ShowsTheRequestToItsHandler) {
  Server server({});
  server.Route("POST", "/echo/*", [](const ServerRequest& r) {
    return ServerResponse{.status = 201,
                          .body = fmt::format("{}|{}|{}|{}|{}|{}", r.path, r.query.at("q"), r.headers.at("x-team"),
                                              r.body, r.peer, r.from_loopback),
                          .headers = {{"X-Extra", "1"}}};
  });
  server.Start();
  EXPECT_THAT(
      Ask(server, "POST /echo/a%2Fb?flag&q=1+%262", "text"),
      AllOf(StartsWith("HTTP/1.1 201"), HasSubstr("X-Extra: 1"), EndsWith("/echo/a/b|1 &2|a|text|127.0.0.1|true")));
}

TEST(Server, RoutesByMethodAndLongestMatch) {
  Server server({});
  server.Route("GET", "/a/*", Saying("short"));
  server.Route("GET", "/a/b/*", Saying("long"));
  server.Route("GET", "/a/b/c", Saying("exact"));
  server.Route("GET", "/throws", [](const ServerRequest&) -> ServerResponse { throw std::runtime_error("broken"); });
  server.Start();
  EXPECT_THAT(Ask(server, "GET /throws"), AllOf(StartsWith("HTTP/1.1 500"), EndsWith("broken\n")));
  EXPECT_THAT(Ask(server, "GET /a/x"), EndsWith("short"));
  EXPECT_THAT(Ask(server, "GET /a/b/x"), EndsWith("long"));
  EXPECT_THAT(Ask(server, "HEAD /a/b/c"), AllOf(HasSubstr("Content-Length: 5"), EndsWith("\r\n\r\n")));
  EXPECT_THAT(Ask(server, "GET /b"), StartsWith("HTTP/1.1 404"));
  EXPECT_THAT(Ask(server, "PUT /a/x"), AllOf(StartsWith("HTTP/1.1 405"), HasSubstr("Allow: GET")));
  EXPECT_THAT(RawClient(server).Exchange("GET /a/x HTTP/1.1\r\n\r\n" + RequestText("GET /a/b/c")),
              AllOf(HasSubstr("short"), EndsWith("exact")));
}

TEST(Server, RefusesWhatIsTooLargeOrMalformed) {
  Server server({.max_header_bytes = 200, .max_body_bytes = 10});
  server.Route("POST", "/", Saying("ok"));
  server.Start();
  EXPECT_THAT(Ask(server, "POST /", std::string(10, 'x')), EndsWith("ok"));
  EXPECT_THAT(Ask(server, "POST /", std::string(11, 'x')), StartsWith("HTTP/1.1 413"));
  EXPECT_THAT(Ask(server, "POST /" + std::string(1000, 'x')), StartsWith("HTTP/1.1 431"));
  EXPECT_THAT(RawClient(server).Exchange("not http\r\n\r\n"), StartsWith("HTTP/1.1 400"));
}

TEST(Server, AHandlerMayCloseAConnectionThatTheClientWouldKeep) {
  Server server({.timeout = std::chrono::hours(1)});
  server.Route("GET", "/", [](const ServerRequest&) { return ServerResponse{.headers = {{"Connection", "close"}}}; });
  server.Start();
  EXPECT_THAT(RawClient(server).Exchange("GET / HTTP/1.1\r\n\r\n"), HasSubstr("Connection: close"));
}

TEST(Server, ClosesASilentConnection) {
  Server server({.timeout = std::chrono::milliseconds(20)});
  server.Start();
  EXPECT_EQ(RawClient(server).Exchange(""), "");
}

TEST(Server, AnIdleClientMakesWayAtTheLimit) {
  Server server({.timeout = std::chrono::hours(1), .max_connections = 2});
  server.Route("GET", "/", Saying("ok"));
  server.Start();
  const RawClient oldest(server);
  const RawClient newer(server);
  EXPECT_THAT(Ask(server, "GET /"), EndsWith("ok"));
  EXPECT_EQ(oldest.Exchange(""), "");
  EXPECT_THAT(newer.Exchange(RequestText("GET /")), EndsWith("ok"));
}

TEST(Server, SaysThatItsPortIsTaken) {
  const Server first({});
  EXPECT_THAT([&] { Server({.listen = {"127.0.0.1", first.port()}}); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr(fmt::format("127.0.0.1:{}", first.port()))));
}

struct SelfSigned {
  SelfSigned() {
    X509_gmtime_adj(X509_getm_notBefore(certificate.get()), -3600);
    X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 3600);
    X509_NAME* name = X509_get_subject_name(certificate.get());
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, reinterpret_cast<const unsigned char*>("test"), -1, -1, 0);
    X509_set_issuer_name(certificate.get(), name);
    const auto key = Owning<EVP_PKEY_free>(EVP_EC_gen("P-256"));
    X509_set_pubkey(certificate.get(), key.get());
    X509_sign(certificate.get(), key.get(), EVP_sha256());
    const auto out = Owning<BIO_free>(BIO_new(BIO_s_mem()));
    PEM_write_bio_X509(out.get(), certificate.get());
    PEM_write_bio_PrivateKey(out.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr);
    pem.resize(BIO_ctrl_pending(out.get()));
    BIO_read(out.get(), pem.data(), static_cast<int>(pem.size()));
  }
  decltype(Owning<X509_free>(X509_new())) certificate = Owning<X509_free>(X509_new());
  std::string pem;  // The certificate and its key.
};

TEST(Server, ReplacesItsCertificateWhileRunning) {
  const SelfSigned first;
  const SelfSigned second;
  Server server({.tls = true});
  server.Route("GET", "/", Saying("ok"));
  server.Start();
  const auto ask = [&](const SelfSigned& trusted) {
    return RawClient(server).ExchangeOverTls(RequestText("GET /"), trusted.certificate.get());
  };
  server.SetCertificate(first.pem, first.pem);
  EXPECT_THROW(server.SetCertificate(second.pem, first.pem), std::runtime_error);
  EXPECT_THROW(server.SetCertificate("junk", "junk"), std::runtime_error);
  EXPECT_THAT(ask(first), EndsWith("ok"));
  server.SetCertificate(second.pem, second.pem);
  EXPECT_THAT(ask(second), EndsWith("ok"));
  EXPECT_EQ(ask(first), "no handshake");
}

TEST(Server, ServesProbesAndMetrics) {
  std::atomic<bool> ready = false;
  const auto registry = std::make_shared<prometheus::Registry>();
  prometheus::BuildCounter().Name("binds_total").Register(*registry).Add({}).Increment(3);
  Server server({});
  ServeProbes(server, nullptr, [&] { return ready ? "" : "still listing"; });
  ServeMetrics(server, registry);
  server.Start();
  EXPECT_THAT(Ask(server, "GET /healthz"), StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(Ask(server, "GET /readyz"), AllOf(StartsWith("HTTP/1.1 503"), EndsWith("still listing\n")));
  ready = true;
  EXPECT_THAT(Ask(server, "GET /readyz"), StartsWith("HTTP/1.1 200"));
  EXPECT_THAT(Ask(server, "GET /metrics"), HasSubstr("\nbinds_total 3"));
}

TEST(ListenAddress, IsHostAndPort) {
  EXPECT_EQ(ParseListenAddress("localhost:80")->host, "localhost");
  EXPECT_EQ(ParseListenAddress("[::1]:80")->host, "::1");
  EXPECT_EQ(ParseListenAddress(":8080")->port, 8080);
  for (const char* text : {"", "80", "host:", "host:65536", "host:-1", "::1:80", "http://host:80"})
    EXPECT_FALSE(ParseListenAddress(text)) << text;
}

}  // namespace
}  // namespace muster
