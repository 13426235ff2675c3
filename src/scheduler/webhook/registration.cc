#include "scheduler/webhook/registration.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/json.hpp>
#include <stdexcept>

#include "formats/json.h"
#include "kube/backoff.h"
#include "kube/encoding.h"
#include "scheduler/webhook/user_hooks.h"

namespace muster {
namespace {

// Empty if the answer is not an object that has one.
std::string ResourceVersionIn(const ApiResponse& response) {
  try {
    return response.ok() ? std::string(JsonParser().Parse(response.body)["metadata"]["resourceVersion"].String()) : "";
  } catch (const std::runtime_error&) {
    return {};
  }
}

// Whatever cannot be read is empty, and so gets replaced.
WebhookIdentity IdentityIn(const ApiResponse& secret) {
  try {
    JsonParser parser;
    const Json data = parser.Parse(secret.body)["data"];
    const auto item = [&](std::string_view key) { return DecodeBase64(data[key].String()).value_or(""); };
    return {{item("tls.crt"), item("tls.key")}, item("ca.crt"), item("path")};
  } catch (const std::runtime_error&) {
    return {};
  }
}

boost::json::object ClientConfigOf(const WebhookEndpoint& at, const WebhookIdentity& identity, std::string_view below) {
  const std::string path = identity.path + std::string(below);
  boost::json::object client{{"caBundle", EncodeBase64(identity.trusted)}};
  if (at.url.empty()) {
    client["service"] = {
        {"namespace", at.service_namespace}, {"name", at.service_name}, {"port", at.service_port}, {"path", path}};
  } else {
    client["url"] = at.url + path;
  }
  return client;
}

std::string WebhookConfiguration(const WebhookOptions& options, const std::vector<std::string>& scheduler_names,
                                 const WebhookIdentity& identity) {
  std::string user_hooks;
  for (UserHook& hook : UserHooks(scheduler_names)) {
    hook.entry["clientConfig"] = ClientConfigOf(options.endpoint, identity, hook.path);
    user_hooks += boost::json::serialize(hook.entry) + ',';
  }
  const std::string ours = "has(object.spec.schedulerName) && object.spec.schedulerName in " +
                           boost::json::serialize(boost::json::value_from(scheduler_names));
  // With `Ignore`, pods can be created while Muster is down. One that needed rewriting then waits, and says why.
  return fmt::format(R"({{
    "apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration",
    "metadata": {{"name": "{}"}},
    "webhooks": [{} {{
      "name": "gpus.muster.dev", "admissionReviewVersions": ["v1"], "clientConfig": {},
      "rules": [{{"operations": ["CREATE"], "apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]}}],
      "matchConditions": [{{"name": "scheduled-by-muster", "expression": {}}}],
      "failurePolicy": "Ignore", "reinvocationPolicy": "IfNeeded", "sideEffects": "NoneOnDryRun", "timeoutSeconds": 10
    }}]}})",
                     options.name, user_hooks, boost::json::serialize(ClientConfigOf(options.endpoint, identity, "")),
                     boost::json::serialize(boost::json::value(ours)));
}

}  // namespace

void WebhookRegistration::Keep(std::vector<std::string> scheduler_names) {
  scheduler_names_ = std::move(scheduler_names);
  requests_.Cancel();
  timer_.Cancel();
  ReadSecret();
}

void WebhookRegistration::ReadSecret() {
  requests_.Send({.path = SecretsPath() + '/' + options_.name},
                 [this](const ApiResponse& response) { TakeSecret(response); });
}

void WebhookRegistration::TakeSecret(const ApiResponse& response) {
  if (response.status == 404) return Renew(served_.value_or(WebhookIdentity{}), {});
  if (!response.ok()) return Failed("read its Secret", response);
  const WebhookIdentity stored = IdentityIn(response);
  const bool sound = ServesFor(stored.pair, options_.endpoint.host, options_.certificate_lifetime / 3) &&
                     stored.trusted.starts_with(stored.pair.certificate) && stored.path.starts_with("/admit/");
  sound ? CheckConfiguration(stored) : Renew(stored, ResourceVersionIn(response));
}

void WebhookRegistration::Renew(const WebhookIdentity& old, const std::string& resource_version) {
  const ServingCertificate pair = MakeServingCertificate(options_.endpoint.host, options_.certificate_lifetime);
  const std::string previous = IsCertificate(old.pair.certificate) ? old.pair.certificate
                               : served_                           ? served_->pair.certificate
                                                                   : "";
  boost::json::object secret{{"apiVersion", "v1"}, {"kind", "Secret"}, {"type", "kubernetes.io/tls"}};
  secret["metadata"] = {{"name", options_.name}, {"resourceVersion", resource_version}};
  secret["data"] = {{"tls.crt", EncodeBase64(pair.certificate)},
                    {"tls.key", EncodeBase64(pair.key)},
                    {"ca.crt", EncodeBase64(pair.certificate + previous)},
                    {"path", EncodeBase64(old.path.starts_with("/admit/") ? old.path : "/admit/" + RandomToken())}};
  const bool exists = !resource_version.empty();
  requests_.Send({.method = exists ? "PUT" : "POST",
                  .path = exists ? SecretsPath() + '/' + options_.name : SecretsPath(),
                  .body = boost::json::serialize(secret)},
                 [this](const ApiResponse& response) {
                   if (response.status == 409) return ReadSecret();  // Another replica was first.
                   if (!response.ok()) return Failed("write its Secret", response);
                   spdlog::info("made a new certificate for the webhook");
                   CheckConfiguration(IdentityIn(response));
                 });
}

void WebhookRegistration::CheckConfiguration(const WebhookIdentity& identity) {
  const std::string path = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/" + options_.name;
  requests_.Send({.path = path}, [this, identity, path](const ApiResponse& current) {
    const std::string wanted = WebhookConfiguration(options_, scheduler_names_, identity);
    if (current.ok() && wanted == applied_ && ResourceVersionIn(current) == applied_version_)
      return Registered(identity);
    requests_.Send(
        {.method = "PATCH",
         .path = path + "?fieldManager=muster&force=true",
         .body = wanted,
         .content_type = "application/apply-patch+yaml"},
        [this, identity, wanted](const ApiResponse& response) {
          if (!response.ok()) return Failed("write its MutatingWebhookConfiguration", response);
          applied_ = wanted;
          applied_version_ = ResourceVersionIn(response);
          // API servers take a moment to see the change, so the old certificate serves one more round.
          Registered(served_ && identity.trusted.ends_with(served_->pair.certificate) && served_->path == identity.path
                         ? *served_
                         : identity);
        });
  });
}

void WebhookRegistration::Registered(const WebhookIdentity& identity) {
  if (!served_ || served_->pair.certificate != identity.pair.certificate || served_->path != identity.path) {
    serve_(identity);
    served_ = identity;
  }
  failures_ = 0;
  const std::chrono::milliseconds lifetime = options_.certificate_lifetime;
  timer_.Start(std::min<std::chrono::milliseconds>(std::chrono::minutes(1), lifetime / 20), [this] { ReadSecret(); });
}

void WebhookRegistration::Failed(std::string_view what, const ApiResponse& response) {
  spdlog::warn("the webhook {} cannot {}: {}", options_.name, what, response.Message());
  timer_.Start(BackoffAfter(++failures_, std::chrono::seconds(30)), [this] { ReadSecret(); });
}

}  // namespace muster
