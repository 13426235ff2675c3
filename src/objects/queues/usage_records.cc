#include "objects/queues/usage_records.h"

#include <cmath>
#include <string>

#include "objects/api.h"

namespace muster {
namespace {

UsageRecord::Row ReadUsageRow(const Json& row) {
  constexpr int64_t kMostOfADay = int64_t{86'400'000} * 10'000'000;
  const Json time = Required(row, "gpuMilliseconds");
  if (*time.Int() < 0 || *time.Int() > kMostOfADay) time.Fail("expected the GPU time of one day");
  return {{.queue = std::string(row["queue"].String()),
           .user = std::string(row["user"].String()),
           .ns = std::string(row["namespace"].String()),
           .model = std::string(row["model"].String())},
          Duration(*time.Int())};
}

double ReadShareOfCluster(const Json& value) {
  const double share = value.Number().value_or(0);
  if (!std::isfinite(share) || share < 0) value.Fail("expected a share of 0 or more");
  return share;
}

}  // namespace

UsageRecord ReadUsageRecord(const Json& object) {
  const Json day = Required(object, "day");
  const std::optional<Time> midnight = ParseTime(std::string(day.String()) + "T00:00:00Z");
  if (!midnight) day.Fail("expected a date such as 2026-03-01");
  UsageRecord record{.ref = ReadClusterRef(kUsageRecordKind, object),
                     .scheduler = std::string(Required(object, "scheduler").String()),
                     .scheduler_names = object["schedulerNames"].Strings(),
                     .day = DayOf(*midnight),
                     .since = ReadTime(object["since"]).value_or(Time{}),
                     .through = ReadTime(object["through"]).value_or(*midnight)};
  for (const Json& row : object["rows"].Items()) record.rows.push_back(ReadUsageRow(row));
  for (const Json& share : object["shares"].Items()) {
    record.shares.push_back({std::string(share["queue"].String()), std::string(share["user"].String()),
                             ReadShareOfCluster(share["current"]), ReadShareOfCluster(share["past"])});
  }
  return record;
}

Api UsageRecordsApi() {
  return {.kinds = {Readable<ReadUsageRecord>({.group = "muster.dev",
                                               .versions = {"v1"},
                                               .name = "UsageRecord",
                                               .plural = "usagerecords",
                                               .namespaced = false})}};
}

}  // namespace muster
