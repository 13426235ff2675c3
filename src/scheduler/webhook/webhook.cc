#include "scheduler/webhook/webhook.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <chrono>
#include <functional>
#include <future>
#include <memory>
#include <stdexcept>
#include <utility>

#include "kube/encoding.h"
#include "objects/dra/versions.h"
#include "scheduler/webhook/user_hooks.h"

namespace muster {

Webhook::Webhook(ApiClient& client, const WebhookOptions& options, const Settings& settings)
    : client_(client),
      scheduler_names_(settings.scheduler_names),
      behind_service_(options.endpoint.url.empty()),
      stamp_rules_{settings.scheduler_names, options.trusted, std::bind_front(&OwnerStamps::Find, &owners_)},
      owners_([this](ApiRequest request) { return Call(std::move(request), std::chrono::seconds(3)); }),
      reviewer_(
          settings, [this](const std::string& ns, const std::string& manifest) { return CreateTemplate(ns, manifest); },
          std::bind_front(&Webhook::HasRuntimeClass, this)),
      registration_(client, options,
                    [this](const WebhookIdentity& identity) {
                      const std::lock_guard lock(mutex_);
                      path_ = identity.path;
                      server_.SetCertificate(identity.pair.certificate, identity.pair.key);
                      if (!serving_.exchange(true)) spdlog::info("the webhook is on port {}", server_.port());
                    }),
      server_({.listen = options.listen, .tls = true}) {
  server_.Route("POST", "/admit/*", [this](const ServerRequest& request) {
    ServerResponse response = Answer(request);
    if (leaving_) response.headers.emplace_back("Connection", "close");
    return response;
  });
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
  const std::lock_guard lock(mutex_);
  stamp_rules_.scheduler_names = scheduler_names_;
}

std::chrono::seconds Webhook::Leave() {
  leaving_ = true;
  return std::chrono::seconds(behind_service_ && serving_ ? 5 : 0);
}

ServerResponse Webhook::Answer(const ServerRequest& request) {
  std::unique_lock lock(mutex_);
  const std::string path = path_;
  const StampRules rules = stamp_rules_;
  lock.unlock();
  if (request.path == path) return reviewer_.Review(request.body);
  for (const std::string_view below : {kUserHookPath, kControllerHookPath}) {
    if (request.path == path + std::string(below)) return ReviewUser(request.body, below == kControllerHookPath, rules);
  }
  return {.status = 404, .body = "not found\n"};
}

// The versions are tried each time, since the API servers of a cluster that is being upgraded may differ.
std::string Webhook::CreateTemplate(const std::string& ns, const std::string& manifest) {
  for (const std::string_view version : kDraVersions) {
    const std::string api_version = fmt::format("resource.k8s.io/{}", version);
    const ApiResponse response =
        Call({.method = "POST",
              .path = fmt::format("/apis/{}/namespaces/{}/resourceclaimtemplates", api_version, EscapeUrl(ns)),
              .body = InDraVersion(manifest, api_version)},
             std::chrono::seconds(5));
    if (response.status != 404) return response.ok() || response.status == 409 ? "" : response.Message();
  }
  return "the cluster does not serve resource.k8s.io; before Kubernetes 1.34, turn on that API and the feature gate "
         "DynamicResourceAllocation";
}

bool Webhook::HasRuntimeClass(const std::string& name) {
  if (name == runtime_class_ && SteadyClock::now() < runtime_class_expiry_) return true;
  const ApiResponse response =
      Call({.path = "/apis/node.k8s.io/v1/runtimeclasses/" + EscapeUrl(name)}, std::chrono::seconds(3));
  if (response.transient()) throw std::runtime_error("cannot read RuntimeClass " + name + ": " + response.Message());
  if (response.ok()) {
    runtime_class_ = name;
    runtime_class_expiry_ = SteadyClock::now() + std::chrono::seconds(10);
  } else if (response.status != 404) {
    spdlog::warn("a pod on the direct route is not given RuntimeClass {}: {}", name, response.Message());
  }
  return response.ok();
}

// The wait is well inside the time that the API server allows, so that a pod is refused rather than let through as it
// is.
ApiResponse Webhook::Call(ApiRequest request, std::chrono::seconds longest_wait) {
  auto promise = std::make_shared<std::promise<ApiResponse>>();
  std::future<ApiResponse> answer = promise->get_future();
  request.urgent = true;
  client_.loop().Post([&client = client_, request = std::move(request), promise] {
    client.Send(request, [promise](ApiResponse response) { promise->set_value(std::move(response)); });
  });
  if (answer.wait_for(longest_wait) != std::future_status::ready) return {.error = "the API server did not answer"};
  return answer.get();
}

}  // namespace muster
