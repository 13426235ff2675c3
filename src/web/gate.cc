#include "web/gate.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <cctype>
#include <stdexcept>
#include <string_view>

#include "formats/json.h"

namespace muster {
namespace {

constexpr std::chrono::seconds kVerdictLife{10};
constexpr size_t kMostVerdicts = 1024;
// Reviews hold up the thread that also answers probes, so strangers get only so much of its time.
constexpr std::chrono::seconds kReviewWindow{10};
constexpr std::chrono::seconds kReviewTimePerWindow{2};

std::string HeaderOf(const ServerRequest& request, const std::string& name) {
  const auto found = request.headers.find(name);
  return found == request.headers.end() ? "" : found->second;
}

std::string InLowerCase(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

// A web page can point a name of its own at 127.0.0.1, and a proxy here can relay anyone; neither is a local caller.
bool IsLocalCaller(const ServerRequest& request) {
  if (!request.from_loopback || request.headers.contains("x-forwarded-for") || request.headers.contains("forwarded"))
    return false;
  const std::string host = InLowerCase(HeaderOf(request, "host"));
  const std::optional<ListenAddress> with_port = ParseListenAddress(host);
  const std::string& name = with_port ? with_port->host : host;
  return name == "localhost" || name == "127.0.0.1" || name == "::1" || name == "[::1]";
}

std::string BearerToken(const ServerRequest& request) {
  constexpr std::string_view kScheme = "bearer ";
  const std::string header = HeaderOf(request, "authorization");
  if (!InLowerCase(header).starts_with(kScheme)) return {};
  const std::string token = header.substr(kScheme.size());
  return std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; }) ? token : "";
}

std::optional<ServerResponse> RefusalWith(int status) {
  if (status == 200) return std::nullopt;
  if (status == 403)
    return ServerResponse{.status = 403, .body = "this needs permission to list pods in all namespaces\n"};
  return ServerResponse{.status = 401,
                        .body = "use localhost, as through kubectl port-forward, or a Kubernetes bearer token\n",
                        .headers = {{"WWW-Authenticate", "Bearer"}}};
}

}  // namespace

std::optional<ServerResponse> Gate::Refusal(const ServerRequest& request, Clock::time_point now) {
  if (IsLocalCaller(request)) return std::nullopt;
  const std::string token = BearerToken(request);
  if (token.empty()) return RefusalWith(401);
  std::erase_if(verdicts_, [now](const auto& item) { return item.second.expires <= now; });
  if (const auto known = verdicts_.find(token); known != verdicts_.end()) return RefusalWith(known->second.status);

  if (now >= window_ends_) {
    window_ends_ = now + kReviewWindow;
    spent_in_window_ = {};
  }
  if (spent_in_window_ >= kReviewTimePerWindow || verdicts_.size() >= kMostVerdicts) {
    return ServerResponse{.status = 429, .body = "too many new tokens\n", .headers = {{"Retry-After", "5"}}};
  }
  const Clock::time_point started = Clock::now();
  std::optional<ServerResponse> refusal;
  try {
    const int status = Review(token);
    verdicts_[token] = {status, now + kVerdictLife};
    refusal = RefusalWith(status);
  } catch (const std::runtime_error&) {
    refusal = {.status = 503, .body = "the token could not be checked; see the scheduler's log\n"};
  }
  spent_in_window_ += Clock::now() - started;
  return refusal;
}

int Gate::Review(const std::string& token) const {
  JsonParser parser;
  const Json identity = parser.Parse(
      post_("/apis/authentication.k8s.io/v1/tokenreviews",
            fmt::format(R"({{"apiVersion":"authentication.k8s.io/v1","kind":"TokenReview","spec":{{"token":{}}}}})",
                        boost::json::serialize(boost::json::string_view(token)))))["status"];
  if (!identity["authenticated"].Bool()) return 401;

  std::string spec = R"("resourceAttributes":{"verb":"list","resource":"pods"})";
  for (const auto& [key, value] : identity["user"].Fields()) {
    if (key == "username" || key == "uid" || key == "groups" || key == "extra")
      spec += fmt::format(R"(,"{}":{})", key == "username" ? "user" : key, value.Dump());
  }
  const Json access = parser.Parse(post_(
      "/apis/authorization.k8s.io/v1/subjectaccessreviews",
      fmt::format(R"({{"apiVersion":"authorization.k8s.io/v1","kind":"SubjectAccessReview","spec":{{{}}}}})", spec)));
  return access["status"]["allowed"].Bool() ? 200 : 403;
}

}  // namespace muster
