#include "server/router.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <exception>
#include <utility>

namespace muster {
namespace {

std::string PercentDecode(std::string_view text, bool plus_is_space) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = 0;
    const char* digits = text.data() + i + 1;
    if (text[i] == '%' && i + 2 < text.size() && std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      decoded += static_cast<char>(byte);
      i += 2;
    } else {
      decoded += plus_is_space && text[i] == '+' ? ' ' : text[i];
    }
  }
  return decoded;
}

// Removes and returns the text before the first `separator`, and removes that too.
std::string_view TakeUntil(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), head.size() + 1));
  return head;
}

}  // namespace

std::optional<ListenAddress> ParseListenAddress(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.data() + colon + 1, text.data() + text.size(), port);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host.find_first_of(":[]/") != std::string_view::npos) {
    return std::nullopt;
  }
  return ListenAddress{std::string(host), port};
}

void Router::Add(std::string method, std::string path, Server::Handler handler) {
  routes_[std::move(path)][std::move(method)] = std::move(handler);
}

const Router::ByMethod* Router::Find(const std::string& path) const {
  if (const auto exact = routes_.find(path); exact != routes_.end()) return &exact->second;
  const ByMethod* best = nullptr;
  size_t best_length = 0;
  for (const auto& [pattern, handlers] : routes_) {
    if (!pattern.ends_with('*') || pattern.size() <= best_length) continue;
    if (!path.starts_with(std::string_view(pattern).substr(0, pattern.size() - 1))) continue;
    best = &handlers;
    best_length = pattern.size();
  }
  return best;
}

ServerResponse Router::Answer(std::string_view target, ServerRequest request) const {
  request.path = PercentDecode(TakeUntil(target, '?'), false);
  while (!target.empty()) {
    std::string_view value = TakeUntil(target, '&');
    const std::string name = PercentDecode(TakeUntil(value, '='), true);
    request.query[name] = PercentDecode(value, true);
  }

  const ByMethod* handlers = Find(request.path);
  if (handlers == nullptr) return {.status = 404, .body = "not found\n"};
  const auto handler = handlers->find(request.method == "HEAD" ? "GET" : request.method);
  if (handler == handlers->end()) {
    std::string allowed;
    for (const auto& entry : *handlers) allowed += (allowed.empty() ? "" : ", ") + entry.first;
    return {.status = 405, .body = "method not allowed\n", .headers = {{"Allow", allowed}}};
  }
  try {
    return handler->second(request);
  } catch (const std::exception& error) {
    return {.status = 500, .body = std::string(error.what()) + '\n'};
  }
}

}  // namespace muster
