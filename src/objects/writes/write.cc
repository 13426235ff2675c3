#include "objects/writes/write.h"

#include <fmt/format.h>

#include <boost/json.hpp>

#include "objects/gpus/pod_gpus.h"
#include "objects/kinds.h"
#include "objects/writes/privacy.h"

namespace muster {
namespace {

Write PodSubresourceWrite(const ObjectRef& pod, std::string_view subresource, const boost::json::object& body) {
  return {.path = fmt::format("/api/v1/namespaces/{}/pods/{}/{}", pod.ns, pod.name, subresource),
          .body = boost::json::serialize(body)};
}

std::string EventName(std::string_view object_name, uint64_t serial) {
  constexpr size_t kLongestPrefix = 200;
  const std::string_view prefix = object_name.substr(0, kLongestPrefix);
  return fmt::format("{}.{:x}", prefix.substr(0, prefix.find_last_not_of(".-") + 1), serial);
}

}  // namespace

std::string ObjectPath(const ObjectRef& object, const std::string& api_version) {
  const Kind& kind = *FindKind(object.kind);
  return fmt::format("/{}/{}{}/{}/{}", kind.group.empty() ? "api" : "apis", api_version,
                     kind.namespaced ? "/namespaces/" + object.ns : "", kind.plural, object.name);
}

Write BindingWrite(const Bind& bind) {
  boost::json::object metadata{{"name", bind.pod.name}, {"namespace", bind.pod.ns}, {"uid", bind.pod.uid}};
  std::string uuids;
  for (const GpuGrant& gpu : bind.grants.gpus) uuids += (uuids.empty() ? "" : ",") + gpu.uuid;
  if (!uuids.empty()) metadata["annotations"] = {{kGpusKey, uuids}, {kCdiDevicesKey, CdiNamesOf(bind.grants.gpus)}};
  return PodSubresourceWrite(bind.pod, "binding",
                             {{"apiVersion", "v1"},
                              {"kind", "Binding"},
                              {"metadata", std::move(metadata)},
                              {"target", {{"kind", "Node"}, {"name", bind.node}}}});
}

Write EvictionWrite(const Evict& evict, bool dry_run) {
  boost::json::object body{{"apiVersion", "policy/v1"},
                           {"kind", "Eviction"},
                           {"metadata", {{"name", evict.pod.name}, {"namespace", evict.pod.ns}}}};
  boost::json::object& options = body["deleteOptions"].emplace_object();
  options["preconditions"].emplace_object()["uid"] = evict.pod.uid;
  // With 0 the API server would forget the pod while it still has its GPUs.
  if (evict.grace)
    options["gracePeriodSeconds"] = std::max<int64_t>(std::chrono::ceil<std::chrono::seconds>(*evict.grace).count(), 1);
  if (dry_run) options["dryRun"].emplace_array().emplace_back("All");
  return PodSubresourceWrite(evict.pod, "eviction", body);
}

Write EventWrite(const Notice& notice, const EventOrigin& origin) {
  const ObjectRef& about = notice.about;
  const std::string ns = about.ns.empty() ? "default" : about.ns;
  const std::string time = FormatTime(origin.time);
  boost::json::object event{{"apiVersion", "v1"},
                            {"kind", "Event"},
                            {"metadata", {{"name", EventName(about.name, origin.serial)}, {"namespace", ns}}},
                            {"involvedObject",
                             {{"apiVersion", origin.api_version},
                              {"kind", about.kind.substr(about.kind.find('/') + 1)},
                              {"namespace", about.ns},
                              {"name", about.name},
                              {"uid", about.uid}}},
                            {"type", notice.warning ? "Warning" : "Normal"},
                            {"reason", notice.reason},
                            {"message", HideOtherNamespaces(notice.message, ns)},
                            {"count", 1},
                            {"firstTimestamp", time},
                            {"lastTimestamp", time},
                            {"reportingComponent", origin.component},
                            {"reportingInstance", origin.instance}};
  event["source"].emplace_object()["component"] = origin.component;
  return {.path = fmt::format("/api/v1/namespaces/{}/events", ns), .body = boost::json::serialize(event)};
}

Notice ScheduledNotice(const Bind& bind) {
  return {.about = bind.pod,
          .reason = "Scheduled",
          .message = fmt::format("Successfully assigned {} to {}", bind.pod.Path(), bind.node)};
}

Notice EvictedNotice(const Evict& evict) {
  return {.about = evict.pod, .warning = true, .reason = evict.reason, .message = evict.message};
}

Notice WaitingNotice(const ReportWaiting& report) {
  return {.about = report.pod, .warning = true, .reason = "FailedScheduling", .message = report.message};
}

}  // namespace muster
