#include "objects/writes/withholding.h"

#include <fmt/format.h>

#include <boost/json.hpp>

#include "objects/dra/versions.h"

namespace muster {
namespace {

constexpr std::string_view kQuarantinedKey = "muster.dev/quarantined";

boost::json::object MarkerObject(const Withhold& withhold, std::string_view kind, const std::string& api_version) {
  boost::json::object metadata{{"name", withhold.marker.name}};
  metadata["labels"].emplace_object()[kQuarantinedKey] = "true";
  return {{"apiVersion", api_version}, {"kind", kind}, {"metadata", std::move(metadata)}};
}

boost::json::object NameOfDevice(const DeviceId& device) {
  return {{"driver", device.driver}, {"pool", device.pool}, {"device", device.name}};
}

}  // namespace

// Not NoExecute, whose controller deletes pods with no regard for their budgets.
Write WithholdingTaintWrite(const Withhold& withhold, const std::string& api_version) {
  boost::json::object rule = MarkerObject(withhold, "DeviceTaintRule", api_version);
  rule["spec"] = {{"deviceSelector", NameOfDevice(*withhold.device)},
                  {"taint", {{"key", kQuarantinedKey}, {"effect", "NoSchedule"}}}};
  return {.path = fmt::format("/apis/{}/devicetaintrules", api_version), .body = boost::json::serialize(rule)};
}

WithholdingClaim PlanWithholdingClaim(const Withhold& withhold, const std::string& ns, const std::string& api_version) {
  boost::json::object request{{"name", "gpu"}};
  // Nobody looks up the class of a claim that is allocated.
  request["exactly"].emplace_object()["deviceClassName"] = "quarantined.muster.dev";
  boost::json::object claim = MarkerObject(withhold, "ResourceClaim", api_version);
  claim["spec"].emplace_object()["devices"].emplace_object()["requests"].emplace_array().push_back(request);

  boost::json::object result = NameOfDevice(*withhold.device);
  result["request"] = "gpu";
  boost::json::object patch;
  boost::json::object& allocation = patch["status"].emplace_object()["allocation"].emplace_object();
  allocation["devices"].emplace_object()["results"].emplace_array().push_back(result);

  const std::string claims = fmt::format("/apis/{}/namespaces/{}/resourceclaims", api_version, ns);
  const auto status_write = [&](std::string body) {
    return Write{.method = "PATCH",
                 .path = fmt::format("{}/{}/status", claims, withhold.marker.name),
                 .content_type = "application/merge-patch+json",
                 .body = std::move(body)};
  };
  return {.create = {.path = claims, .body = InDraVersion(boost::json::serialize(claim), api_version)},
          .deallocate = status_write(R"({"status":{"allocation":null}})"),
          .allocate = status_write(boost::json::serialize(patch))};
}

}  // namespace muster
