#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "objects/users/stamp.h"
#include "server/server.h"

namespace muster {

// Where the API server finds the webhook: at a URL, or else behind a Service.
struct WebhookEndpoint {
  std::string host;  // What the certificate has to name.
  std::string url;   // With no path.
  std::string service_namespace;
  std::string service_name;
  int service_port = 443;
};

// `https://HOST[:PORT]`, and `NAMESPACE/NAME[:PORT]`. Nothing for other text.
std::optional<WebhookEndpoint> ParseWebhookUrl(std::string_view text);
std::optional<WebhookEndpoint> ParseWebhookService(std::string_view text);

// Replicas must agree on all but `listen`.
struct WebhookOptions {
  ListenAddress listen;
  WebhookEndpoint endpoint;
  std::string name;  // Of both the Secret and the MutatingWebhookConfiguration.
  std::string ns;    // Of the Secret.
  std::chrono::seconds certificate_lifetime = std::chrono::days(90);
  TrustedSubmitters trusted;
};

}  // namespace muster
