#include "scheduler/webhook/webhook.h"

#include <spdlog/spdlog.h>

#include <chrono>
#include <future>
#include <memory>
#include <utility>

#include "kube/encoding.h"

namespace muster {

Webhook::Webhook(ApiClient& client, const WebhookOptions& options, const Settings& settings)
    : client_(client),
      scheduler_names_(settings.scheduler_names),
      reviewer_(settings,
                [this](const std::string& ns, const std::string& manifest) { return CreateTemplate(ns, manifest); }),
      registration_(client, options,
                    [this](const WebhookIdentity& identity) {
                      const std::lock_guard lock(path_mutex_);
                      path_ = identity.path;
                      server_.SetCertificate(identity.pair.certificate, identity.pair.key);
                      if (!serving_.exchange(true)) spdlog::info("the webhook is on port {}", server_.port());
                    }),
      server_({.listen = options.listen, .tls = true}) {
  server_.Route("POST", "/admit/*", [this](const ServerRequest& request) { return Answer(request); });
  server_.Start();
}

void Webhook::ClusterWasRead() {
  reviewer_.CaughtUp();
  if (!std::exchange(started_, true)) registration_.Keep(scheduler_names_);
}

void Webhook::Configure(const Settings& settings) {
  reviewer_.Configure(settings);
  scheduler_names_ = settings.scheduler_names;
  if (started_) registration_.Keep(scheduler_names_);
}

ServerResponse Webhook::Answer(const ServerRequest& request) {
  if (const std::lock_guard lock(path_mutex_); request.path != path_) return {.status = 404, .body = "not found\n"};
  return reviewer_.Review(request.body);
}

std::string Webhook::CreateTemplate(const std::string& ns, const std::string& manifest) {
  // Well inside the time that the API server allows, so that the pod is refused rather than let through as it is.
  constexpr std::chrono::seconds kLongestWait{5};
  auto answer = std::make_shared<std::promise<std::string>>();
  std::future<std::string> failure = answer->get_future();
  const ApiRequest request{.method = "POST",
                           .path = "/apis/resource.k8s.io/v1/namespaces/" + EscapeUrl(ns) + "/resourceclaimtemplates",
                           .body = manifest,
                           .urgent = true};
  client_.loop().Post([&client = client_, request, answer] {
    client.Send(request, [answer](const ApiResponse& response) {
      answer->set_value(response.ok() || response.status == 409 ? "" : response.Message());
    });
  });
  return failure.wait_for(kLongestWait) == std::future_status::ready ? failure.get() : "the API server did not answer";
}

}  // namespace muster
