#include <array>
#include <boost/json.hpp>
#include <string_view>

#include "objects/writes/amendment.h"
#include "objects/writes/patch.h"

namespace muster {
namespace {

boost::json::value SpecJson(const Queue& queue, const Json& stored) {
  boost::json::object spec = {{"parent", queue.parent},
                              {"weight", queue.weight},
                              {"priority", queue.priority},
                              {"guarantee", QuantitiesJson(queue.guarantee)},
                              {"reserved", QuantitiesJson(queue.reserved)},
                              {"limit", QuantitiesJson(queue.limit)},
                              {"reclaimable", queue.reclaimable},
                              {"closed", queue.closed},
                              {"namespaces", boost::json::value_from(queue.namespaces)}};
  const auto put = [&](std::string_view key, const std::string& text) {
    if (!text.empty()) spec[key] = text;
    if (text.empty() && stored[key]) spec[key] = nullptr;
  };
  put("maxRuntime", queue.max_runtime ? FormatDuration(*queue.max_runtime) : "");
  put("defaultRuntime", queue.default_runtime ? FormatDuration(*queue.default_runtime) : "");
  put("maxGracePeriod", queue.max_grace_period ? FormatDuration(*queue.max_grace_period) : "");
  put("order", !queue.order ? "" : queue.order == QueueOrder::kAge ? "age" : "throughput");
  // A merge patch keeps the resources that it does not mention.
  for (const std::string_view list : {"guarantee", "reserved", "limit"}) {
    for (const auto& [resource, amount] : stored[list].Fields()) spec[list].as_object().emplace(resource, nullptr);
  }
  // These two are left out unless they are used, so that a CRD which lacks them still takes the status.
  const auto put_list = [](boost::json::object list, const Json& old) -> boost::json::value {
    if (list.empty()) return nullptr;
    for (const auto& [name, amount] : old.Fields()) list.emplace(name, nullptr);
    return list;
  };
  boost::json::object classes;
  for (const auto& [name, gpus] : queue.class_limits) classes[name] = std::to_string(gpus);
  if (!classes.empty() || stored["classLimits"]) spec["classLimits"] = put_list(classes, stored["classLimits"]);
  if (!queue.per_user_limit.empty()) {
    spec["perUser"].emplace_object()["limit"] =
        put_list(QuantitiesJson(queue.per_user_limit), stored["perUser"]["limit"]);
  } else if (stored["perUser"]) {
    spec["perUser"] = nullptr;
  }
  return spec;
}

Change SetMusterQueueStatus(const Json& queue, const QueueStatus& status, Time now) {
  const bool valid = status.problem_reason.empty();
  ConditionList conditions(queue["status"]["conditions"], now);
  conditions.Set({.type = "Valid",
                  .status = valid,
                  .reason = valid ? "InForce" : status.problem_reason,
                  .message = status.problem});
  boost::json::object fields = {{"used", QuantitiesJson(status.used)},
                                {"promised", nullptr},
                                {"waiting", QuantitiesJson(status.waiting)},
                                {"runningGangs", status.running_gangs},
                                {"waitingGangs", status.waiting_gangs},
                                {"inForce", nullptr},
                                {"conditions", conditions.json()}};
  if (!status.promised.empty()) fields["promised"] = QuantitiesJson(status.promised);
  if (status.in_force) fields["inForce"] = SpecJson(*status.in_force, queue["status"]["inForce"]);
  return PatchStatus(queue, fields);
}

Change SetQueueStatus(const Json& queue, const ReportQueue& report, Time now) {
  const std::string& kind = report.queue.kind;
  const QueueStatus& status = report.status;
  if (kind == "muster.dev/Queue") return SetMusterQueueStatus(queue, status, now);
  if (kind == "scheduling.volcano.sh/Queue") {
    return PatchStatus(queue, {{"allocated", QuantitiesJson(status.used)},
                               {"running", status.running_gangs},
                               {"pending", status.waiting_gangs}});
  }
  if (!kind.ends_with("/ElasticQuota")) return {};
  // Koordinator's definition has no status subresource.
  return PatchStatus(queue, {{"used", QuantitiesJson(status.used)}}, kind.starts_with("scheduling.x-k8s.io/"));
}

boost::json::value TimeOrNull(std::optional<Time> time) {
  return time ? boost::json::value(FormatTime(*time)) : boost::json::value();
}

Change SetReservationStatus(const Json& reservation, const ReservationStatus& status) {
  constexpr std::array<std::string_view, 4> kPhaseNames = {"Pending", "Booked", "Active", "Expired"};
  return PatchStatus(reservation,
                     {{"phase", kPhaseNames.at(static_cast<size_t>(status.phase))},
                      {"used", QuantitiesJson(status.used)},
                      {"left", QuantitiesJson(status.left)},
                      {"users", boost::json::value_from(status.users)},
                      {"nodes", boost::json::value_from(status.nodes)},
                      {"queue", status.queue.empty() ? boost::json::value() : boost::json::value(status.queue)},
                      {"bookedAt", TimeOrNull(status.booked_at)},
                      {"start", TimeOrNull(status.start)},
                      {"message", status.message}});
}

}  // namespace

Amendment AmendmentFor(const ReportQueue& report, Time now) {
  return {report.queue, [report, now](const Json& queue) { return SetQueueStatus(queue, report, now); }};
}

Amendment AmendmentFor(const ReportReservation& report, Time /*now*/) {
  return {report.reservation,
          [status = report.status](const Json& reservation) { return SetReservationStatus(reservation, status); }};
}

}  // namespace muster
