#include "scheduler/webhook/options.h"

namespace muster {
namespace {

// With port 443 unless it names one, and a host made of these characters.
std::optional<ListenAddress> ParseHttpsAddress(std::string_view text, std::string_view alphabet) {
  const bool has_port = text.find(':') != std::string_view::npos && !text.ends_with(']');
  std::optional<ListenAddress> address = ParseListenAddress(std::string(text) + (has_port ? "" : ":443"));
  const bool valid = address && address->port > 0 && !address->host.empty() &&
                     address->host.find_first_not_of(alphabet) == std::string::npos;
  return valid ? address : std::nullopt;
}

}  // namespace

std::optional<WebhookEndpoint> ParseWebhookUrl(std::string_view text) {
  constexpr std::string_view kScheme = "https://";
  if (text.ends_with('/')) text.remove_suffix(1);
  if (!text.starts_with(kScheme)) return std::nullopt;
  const auto address = ParseHttpsAddress(text.substr(kScheme.size()), "abcdefghijklmnopqrstuvwxyz0123456789-.:");
  if (!address) return std::nullopt;
  return WebhookEndpoint{.host = address->host, .url = std::string(text)};
}

std::optional<WebhookEndpoint> ParseWebhookService(std::string_view text) {
  constexpr std::string_view kAlphabet = "abcdefghijklmnopqrstuvwxyz0123456789-";
  const size_t slash = text.find_first_not_of(kAlphabet);
  if (slash == 0 || slash == std::string_view::npos || text[slash] != '/') return std::nullopt;
  const auto service = ParseHttpsAddress(text.substr(slash + 1), kAlphabet);
  if (!service) return std::nullopt;
  const std::string ns(text.substr(0, slash));
  return WebhookEndpoint{.host = service->host + '.' + ns + ".svc",
                         .service_namespace = ns,
                         .service_name = service->host,
                         .service_port = service->port};
}

}  // namespace muster
