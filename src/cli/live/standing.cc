#include "cli/live/standing.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "cli/live/options.h"
#include "formats/json.h"
#include "formats/table.h"
#include "kube/encoding.h"
#include "web/view_json.h"

namespace muster {
namespace {

int CountIn(const Json& value) { return static_cast<int>(std::clamp<int64_t>(value.Int().value_or(0), 0, INT32_MAX)); }

JobView ReadJobView(const Json& row) {
  const auto text = [&](std::string_view key) { return std::string(row[key].String()); };
  JobView job{.gang = {.title = text("job"),
                       .queue = text("queue"),
                       .priority = static_cast<int32_t>(row["priority"].Int().value_or(0)),
                       .min_members = CountIn(row["minMembers"]),
                       .bound = CountIn(row["bound"]),
                       .waiting = CountIn(row["waiting"]),
                       .waiting_gpus = row["waitingGpus"].Number().value_or(0),
                       .created = ParseTime(text("created")).value_or(Time{}),
                       .reason = text("reason"),
                       .hold = text("hold"),
                       .place = CountIn(row["place"])},
              .object = {text("kind"), text("namespace"), text("name")},
              .user = text("user"),
              .gpus = row["gpus"].Number().value_or(0),
              .code = text("code"),
              .line_length = CountIn(row["lineLength"]),
              .remedies = row["remedies"].Strings()};
  for (int i = 0; i <= static_cast<int>(GangView::State::kLost); ++i) {
    if (NameOf(static_cast<GangView::State>(i)) == text("state")) job.gang.state = static_cast<GangView::State>(i);
  }
  if (const std::optional<Time> likely = ParseTime(text("estimatedStart"))) {
    job.start = {*likely, ParseTime(text("earliestStart")).value_or(*likely),
                 ParseTime(text("latestStart")).value_or(kNever)};
  }
  return job;
}

QueueView ReadQueueView(const Json& row) {
  constexpr int kDeepest = 64;
  QueueView queue{.name = std::string(row["name"].String()),
                  .parent = std::string(row["parent"].String()),
                  .depth = std::min(CountIn(row["depth"]), kDeepest),
                  .weight = CountIn(row["weight"]),
                  .running_gangs = CountIn(row["runningGangs"]),
                  .waiting_gangs = CountIn(row["waitingGangs"])};
  for (const auto& [name, amounts] : row["resources"].Fields()) {
    queue.resources[std::string(name)] = {
        amounts["used"].Number().value_or(0), amounts["promised"].Number().value_or(0),
        amounts["waiting"].Number().value_or(0), amounts["guarantee"].Number(), amounts["limit"].Number()};
  }
  return queue;
}

}  // namespace

void NamespaceStanding::Note() const {
  const std::string source = time ? fmt::format("what the scheduler told this namespace at {}", FormatTime(*time))
                                  : "only what the scheduler wrote on each pod";
  PrintNote("you may not list pods and nodes across the cluster, so this is " + source);
}

std::optional<NamespaceStanding> FetchStanding(ApiClient& client, const std::string& ns) {
  const ApiResponse response =
      client.Call({.path = fmt::format("/apis/muster.dev/v1/namespaces/{}/standings", EscapeUrl(ns))});
  if (response.status == 403 || response.status == 404) return std::nullopt;
  if (!response.ok()) throw std::runtime_error(Printable("cannot list Standings: " + response.Message()));
  NamespaceStanding standing;
  JsonParser parser;
  const Json list = parser.Parse(response.body);
  try {
    for (const Json& item : list["items"].Items()) {
      for (const Json& row : item["jobs"].Items()) standing.jobs.push_back(ReadJobView(row));
      for (const Json& row : item["queues"].Items()) standing.queues.push_back(ReadQueueView(row));
      for (const std::string& name : item["schedulerNames"].Strings()) standing.scheduler_names.insert(name);
      standing.time = std::max(standing.time, ParseTime(item["time"].String()));
    }
  } catch (const FieldError& error) {
    throw std::runtime_error(Printable(fmt::format("a Standing in {} is malformed: {}", ns, error.Describe(list))));
  }
  return standing;
}

}  // namespace muster
