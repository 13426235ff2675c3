#include <fmt/format.h>

#include "objects/writes/patch.h"

namespace muster {
namespace {

int64_t WholeSeconds(Duration length) { return std::chrono::ceil<std::chrono::seconds>(length).count(); }

boost::json::object HistoryJson(const History& history) {
  boost::json::array runs;
  for (const History::Runs& each : history.runs) {
    boost::json::array seconds;
    for (const Duration length : each.lengths) seconds.emplace_back(WholeSeconds(length));
    runs.push_back(boost::json::object{{"sort", fmt::format("{:x}", each.sort)}, {"seconds", std::move(seconds)}});
  }
  boost::json::array timed_out;
  for (const auto& [job, limit] : history.timed_out)
    timed_out.push_back(boost::json::object{{"job", fmt::format("{:x}", job)}, {"seconds", WholeSeconds(limit)}});
  boost::json::array marks;
  for (const uint64_t mark : history.marks) marks.emplace_back(fmt::format("{:x}", mark));
  return {{"runs", std::move(runs)}, {"timedOut", std::move(timed_out)}, {"marks", std::move(marks)}};
}

}  // namespace

Amendment AmendmentFor(const SaveHistory& save, Time /*now*/) {
  const boost::json::object fields = HistoryJson(save.history);
  boost::json::object whole = fields;
  whole["apiVersion"] = "muster.dev/v1";
  whole["kind"] = "History";
  whole["metadata"].emplace_object()["name"] = save.history.ref.name;
  return {save.history.ref, [fields](const Json& stored) { return GuardedPatch(stored, fields); },
          boost::json::serialize(whole)};
}

}  // namespace muster
