#include "scheduler/settings_publisher.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <boost/json.hpp>
#include <utility>

#include "formats/document.h"
#include "kube/backoff.h"
#include "kube/encoding.h"
#include "scheduler/wall_clock.h"

namespace muster {
namespace {

// A URL may hold a password, and no answer needs it.
void WithholdUrls(boost::json::value& value) {
  if (value.is_array()) {
    for (boost::json::value& item : value.get_array()) WithholdUrls(item);
  }
  if (!value.is_object()) return;
  for (auto& field : value.get_object()) {
    if (field.key() == "url" && field.value().is_string()) field.value() = "https://withheld.invalid";
    WithholdUrls(field.value());
  }
}

std::string PublicConfig(std::string_view text, const std::vector<std::string>& scheduler_names) {
  const std::vector<Document> documents = ParseDocuments(text, "the config");
  boost::json::value config = boost::json::object();
  if (!documents.empty() && documents[0].root()) config = boost::json::parse(documents[0].root().Dump());
  if (auto* rescheduling = config.as_object().if_contains("rescheduling")) WithholdUrls(*rescheduling);
  config.as_object()["schedulerNames"] = boost::json::value_from(scheduler_names);
  return boost::json::serialize(config);
}

}  // namespace

SettingsPublisher::SettingsPublisher(ApiClient& client, std::string ns, std::string name,
                                     std::function<bool()> may_write)
    : ns_(std::move(ns)),
      name_(std::move(name)),
      may_write_(std::move(may_write)),
      requests_(client),
      retry_(client.loop()) {}

void SettingsPublisher::Publish(std::string_view config, const std::vector<std::string>& scheduler_names) {
  boost::json::object map{{"apiVersion", "v1"}, {"kind", "ConfigMap"}};
  boost::json::object& metadata = map["metadata"].emplace_object();
  metadata["name"] = name_;
  metadata["labels"].emplace_object()[kSettingsLabel] = "true";
  boost::json::object& data = map["data"].emplace_object();
  data[kSettingsConfigKey] = PublicConfig(config, scheduler_names);
  data[kSettingsTimeKey] = FormatTime(WallTime());
  body_ = boost::json::serialize(map);
  requests_.Cancel();
  retry_.Cancel();
  Send(/*create=*/false, 1);
}

// It patches first, since the chart creates the ConfigMap and allows nothing else.
void SettingsPublisher::Send(bool create, int attempt) {
  const std::string maps = fmt::format("/api/v1/namespaces/{}/configmaps", EscapeUrl(ns_));
  ApiRequest request{.method = create ? "POST" : "PATCH",
                     .path = create ? maps : maps + '/' + EscapeUrl(name_),
                     .body = body_,
                     .content_type = create ? "application/json" : "application/merge-patch+json",
                     .guard = may_write_};
  requests_.Send(std::move(request), [this, create, attempt](const ApiResponse& response) {
    if (response.ok()) return;
    if (response.status == 404 && !create) return Send(/*create=*/true, attempt);
    if (response.transient() || response.status == 409) {
      return retry_.Start(BackoffAfter(attempt, std::chrono::minutes(1)),
                          [this, attempt] { Send(/*create=*/false, attempt + 1); });
    }
    spdlog::warn("cannot publish the settings in ConfigMap {}/{}, so `muster explain` and `try` need --config: {}", ns_,
                 name_, response.Message());
  });
}

}  // namespace muster
