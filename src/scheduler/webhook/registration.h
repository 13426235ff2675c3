#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kube/client.h"
#include "scheduler/webhook/certificate.h"
#include "scheduler/webhook/options.h"

namespace muster {

// What the replicas of a webhook share through its Secret.
struct WebhookIdentity {
  ServingCertificate pair;
  std::string trusted;  // This certificate and the one before, which other replicas may still be serving.
  // The path that the API server calls. Others cannot guess it, and so cannot have claim templates created.
  std::string path;
};

// Keeps the webhook's Secret valid and its MutatingWebhookConfiguration current. Every replica runs one; the API server
// settles their races. Loop thread only.
class WebhookRegistration {
 public:
  // `serve` is given each identity once the API server trusts it.
  WebhookRegistration(ApiClient& client, WebhookOptions options, std::function<void(const WebhookIdentity&)> serve)
      : options_(std::move(options)), serve_(std::move(serve)), requests_(client), timer_(client.loop()) {}

  // Checks both objects now, and then every minute or so.
  void Keep(std::vector<std::string> scheduler_names);

 private:
  void ReadSecret();
  void TakeSecret(const ApiResponse& response);
  void Renew(const WebhookIdentity& old, const std::string& resource_version);
  void CheckConfiguration(const WebhookIdentity& identity);
  void Registered(const WebhookIdentity& identity);
  void Failed(std::string_view what, const ApiResponse& response);
  std::string SecretsPath() const { return "/api/v1/namespaces/" + options_.ns + "/secrets"; }

  const WebhookOptions options_;
  const std::function<void(const WebhookIdentity&)> serve_;
  std::vector<std::string> scheduler_names_;
  RequestGroup requests_;
  Timer timer_;
  int failures_ = 0;
  std::optional<WebhookIdentity> served_;
  std::string applied_;  // The configuration as last written, and its resourceVersion then.
  std::string applied_version_;
};

}  // namespace muster
