#include "objects/writes/usage.h"

#include <fmt/format.h>

#include <array>
#include <boost/json.hpp>
#include <string_view>

namespace muster {
namespace {

std::string PreciseTime(Time time) {
  std::string text = FormatTime(std::chrono::floor<std::chrono::seconds>(time));
  return text.insert(text.size() - 1, fmt::format(".{:03}", time.time_since_epoch().count() % 1000));
}

boost::json::object UsageJson(std::string_view kind, const UsageRecord& record,
                              const std::vector<UsageRecord::Row>& rows) {
  boost::json::object object{
      {"apiVersion", "muster.dev/v1"}, {"kind", kind}, {"scheduler", record.scheduler}, {"day", FormatDay(record.day)}};
  object["metadata"].emplace_object()["name"] = record.ref.name;
  boost::json::array& items = object["rows"].emplace_array();
  for (const auto& [key, time] : rows) {
    items.push_back(boost::json::object{{"queue", key.queue},
                                        {"user", key.user},
                                        {"namespace", key.ns},
                                        {"model", key.model},
                                        {"gpuMilliseconds", time.count()}});
  }
  return object;
}

Write ApplyWrite(const std::string& path, const boost::json::object& object) {
  return {.method = "PATCH",
          .path = path + "?fieldManager=muster&force=true",
          .content_type = "application/apply-patch+yaml",
          .body = boost::json::serialize(object)};
}

std::string QuotedJson(std::string_view text) {
  return boost::json::serialize(boost::json::string_view(text.data(), text.size()));
}

// Boost.JSON would write 8E0.
std::string InThousandths(int64_t milli) { return fmt::to_string(static_cast<double>(milli) / 1000); }

}  // namespace

Write UsageRecordWrite(const UsageRecord& record) {
  boost::json::object object = UsageJson("UsageRecord", record, record.rows);
  object["schedulerNames"] = boost::json::value_from(record.scheduler_names);
  object["since"] = PreciseTime(record.since);
  object["through"] = PreciseTime(record.through);
  boost::json::array& shares = object["shares"].emplace_array();
  for (const auto& [queue, user, current, past] : record.shares)
    shares.push_back(boost::json::object{{"queue", queue}, {"user", user}, {"current", current}, {"past", past}});
  return ApplyWrite(ObjectPath(record.ref, "muster.dev/v1"), object);
}

Write NamespaceUsageWrite(const UsageRecord& record, const std::string& ns, const std::vector<UsageRecord::Row>& rows) {
  boost::json::object object = UsageJson("NamespaceUsage", record, rows);
  object["metadata"].as_object()["ownerReferences"].emplace_array().push_back(boost::json::object{
      {"apiVersion", "muster.dev/v1"}, {"kind", "UsageRecord"}, {"name", record.ref.name}, {"uid", record.ref.uid}});
  return ApplyWrite(fmt::format("/apis/muster.dev/v1/namespaces/{}/namespaceusages/{}", ns, record.ref.name), object);
}

Write UsageRecordDeletion(const ObjectRef& record) {
  return {.method = "DELETE", .path = ObjectPath(record, "muster.dev/v1")};
}

std::string JobLogLine(const JobRecord& job, Time now) {
  constexpr std::array<std::string_view, 5> kStates = {"Succeeded", "Failed", "Stopped", "Ended", "Deleted"};
  const auto time = [](Time at) {
    return at == kNever ? "null" : QuotedJson(FormatTime(std::chrono::floor<std::chrono::seconds>(at)));
  };
  const std::string who =
      fmt::format(R"("id":{},"kind":{},"namespace":{},"name":{},"user":{},"queue":{},"priority":{})",
                  QuotedJson(job.ref.uid), QuotedJson(job.ref.kind), QuotedJson(job.ref.ns), QuotedJson(job.ref.name),
                  QuotedJson(job.user), QuotedJson(job.queue), job.priority);
  const std::string when =
      fmt::format(R"("state":"{}","submitted":{},"started":{},"ended":{},"requeues":{},"maxRuntime":{})",
                  kStates.at(static_cast<size_t>(job.state)), time(job.submitted), time(job.started), time(job.ended),
                  job.requeues, job.max_runtime ? QuotedJson(FormatDuration(*job.max_runtime)) : "null");
  const std::string size =
      fmt::format(R"("pods":{},"gpus":{},"gpuModel":{},"largestPod":{{"gpus":{},"cpu":{},"memory":{}}})", job.pods,
                  InThousandths(job.gpu_milli), job.gpu_model.empty() ? "null" : QuotedJson(job.gpu_model),
                  InThousandths(job.largest_pod.gpu_milli), InThousandths(job.largest_pod.cpu), job.largest_pod.memory);
  return fmt::format(R"({{"time":"{}","level":"info","message":"{}","job":{{{},{},{}}}}}{})", PreciseTime(now),
                     kJobEndedMessage, who, when, size, '\n');
}

}  // namespace muster
