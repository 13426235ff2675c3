#include "web/dashboard.h"

#include <boost/json/serialize.hpp>
#include <chrono>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "web/view_json.h"

namespace muster {
namespace {

struct EmbeddedPage {
  std::string_view name;
  std::string_view text;
};

const std::initializer_list<EmbeddedPage> kEmbeddedPages = {
#include "pages.inc"
};

// Trusted Types with no policy make the browser refuse to read any string as markup.
constexpr const char* kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

std::string ContentTypeOf(std::string_view page) {
  const std::string type = page.ends_with(".html")  ? "text/html"
                           : page.ends_with(".css") ? "text/css"
                                                    : "text/javascript";
  return type + "; charset=utf-8";
}

Server::Handler BehindGate(std::shared_ptr<Gate> gate, std::function<ServerResponse()> answer) {
  return [gate = std::move(gate), answer = std::move(answer)](const ServerRequest& request) {
    std::optional<ServerResponse> refusal = gate->Refusal(request);
    ServerResponse response = refusal ? std::move(*refusal) : answer();
    response.headers.emplace_back("Content-Security-Policy", kContentPolicy);
    response.headers.emplace_back("Cross-Origin-Resource-Policy", "same-origin");
    response.headers.emplace_back("Cache-Control", "no-store");
    return response;
  };
}

// However many people watch, the engine is disturbed at most once a second.
class SnapshotCache {
 public:
  explicit SnapshotCache(std::function<Snapshot()> take) : take_(std::move(take)) {}

  ServerResponse operator()() {
    if (Gate::Clock::now() < expires_) return response_;
    try {
      response_ = {.content_type = "application/json", .body = boost::json::serialize(ViewAsJson(take_()))};
    } catch (const std::runtime_error& error) {
      response_ = {.status = 503, .body = std::string(error.what()) + '\n'};
    }
    expires_ = Gate::Clock::now() + std::chrono::seconds(1);
    return response_;
  }

 private:
  std::function<Snapshot()> take_;
  ServerResponse response_;
  Gate::Clock::time_point expires_;
};

}  // namespace

void ServeDashboard(Server& server, DashboardSource source) {
  const auto gate = std::make_shared<Gate>(std::move(source.post));
  for (const EmbeddedPage& page : kEmbeddedPages) {
    server.Route("GET", page.name == "index.html" ? "/" : '/' + std::string(page.name), BehindGate(gate, [page] {
                   return ServerResponse{.content_type = ContentTypeOf(page.name), .body = std::string(page.text)};
                 }));
  }
  server.Route("GET", "/api/v1/snapshot", BehindGate(gate, SnapshotCache(std::move(source.snapshot))));
}

}  // namespace muster
