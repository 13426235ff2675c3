#include "web/leader_route.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string_view>

namespace muster {
namespace {

bool IsPlain(char c, std::string_view marks) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || marks.find(c) != std::string_view::npos;
}

std::string PercentEncoded(std::string_view text) {
  std::string encoded;
  for (const char c : text)
    encoded += IsPlain(c, "-._~") ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  return encoded;
}

}  // namespace

std::optional<std::string> LeaderUrlFor(const ServerRequest& request, const ReplicaStatus& status) {
  if (!status.leader || !status.leader->dashboard) return std::nullopt;
  if (request.headers.contains("x-forwarded-for") || request.headers.contains("forwarded")) return std::nullopt;
  std::string host = status.leader->dashboard->host;
  if (host.empty() || !std::ranges::all_of(host, [](char c) { return IsPlain(c, "-.:"); })) return std::nullopt;
  const bool on_loopback = host == "localhost" || host == "::1" || host.starts_with("127.");
  if (request.from_loopback ? !status.leader->on_this_host : on_loopback) return std::nullopt;
  // At any other address of this machine, a local caller would be asked for a token.
  if (request.from_loopback && status.leader->on_every_address) host = "localhost";
  if (host.find(':') != std::string::npos) host = '[' + host + ']';
  return fmt::format("http://{}:{}/", host, status.leader->dashboard->port);
}

std::string QueryStringOf(const ServerRequest& request) {
  std::string text;
  for (const auto& [name, value] : request.query)
    text += (text.empty() ? '?' : '&') + PercentEncoded(name) + '=' + PercentEncoded(value);
  return text;
}

}  // namespace muster
