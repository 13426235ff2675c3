#include "scheduler/load_feed.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <variant>

#include "kube/encoding.h"
#include "objects/core/metrics.h"
#include "objects/kinds.h"
#include "scheduler/wall_clock.h"

namespace muster {

LoadFeed::LoadFeed(ApiClient& client, const Rescheduling& settings, SchedulerMetrics& metrics,
                   std::function<void(Object)> set)
    : load_(*settings.load),
      interval_(settings.interval),
      set_(std::move(set)),
      metrics_(metrics),
      timer_(client.loop()),
      to_cluster_(client) {
  if (const std::optional<PrometheusSource>& source = load_.prometheus) {
    prometheus_.emplace(
        client.loop(),
        ClusterConfig{.server = source->url, .ca_pem = source->ca_pem, .token_file = source->token_file});
    to_prometheus_.emplace(*prometheus_);
  }
  Poll();
}

void LoadFeed::Poll() {
  timer_.Start(interval_, [this] { Poll(); });
  if (in_flight_ > 0) return;
  for (const std::string_view name : {kNodeLoadKind, kPodLoadKind}) {
    if (!load_.metrics_api) break;
    const Kind* kind = FindKind(name);
    Fetch(to_cluster_, "metrics.k8s.io", name,
          fmt::format("/apis/{}/{}/{}", kind->group, kind->versions[0], kind->plural), [kind](const Json& list) {
            std::vector<Object> readings;
            for (const Json& item : list["items"].Items()) readings.push_back(ReadLeniently(*kind, item));
            return readings;
          });
  }
  if (!to_prometheus_ || !load_.prometheus) return;
  for (const LoadQuery& query : LoadQueries()) {
    const std::string promql = PromqlOf(query, *load_.prometheus);
    if (promql.empty() || !load_.target.Find(query.resource) || (load_.metrics_api && query.resource != kGpu)) continue;
    Fetch(*to_prometheus_, fmt::format("Prometheus ({})", query.name), query.kind,
          "/api/v1/query?query=" + EscapeUrl(promql),
          [this, &query, window = load_.prometheus->window](const Json& answer) {
            std::vector<LoadReading> readings = ReadQueryAnswer(query, answer, window);
            if (readings.empty() && query.kind == kNodeLoadKind)
              complaints_.Log(fmt::format("the Prometheus query {} gives a reading for no node", query.name));
            return std::vector<Object>(std::make_move_iterator(readings.begin()),
                                       std::make_move_iterator(readings.end()));
          });
  }
}

void LoadFeed::Fetch(RequestGroup& from, const std::string& source, std::string_view kind, std::string path,
                     Reader read) {
  ++in_flight_;
  from.Send({.path = std::move(path), .urgent = true},
            [this, source, kind, read = std::move(read)](const ApiResponse& response) {
              --in_flight_;
              const auto complain = [&](std::string_view why) {
                complaints_.Log(fmt::format("could not read the load from {}: {}", source, why));
              };
              std::vector<Object> readings;
              try {
                JsonParser parser;
                if (response.ok()) readings = read(parser.Parse(response.body));
              } catch (const JsonSyntaxError& error) {
                complain(error.what());
              } catch (const FieldError& error) {
                complain(error.what());
              }
              if (!response.ok()) complain(response.Message());
              if (kind == kNodeLoadKind) NoteNodeReadings(source, readings);
              for (Object& reading : readings) set_(std::move(reading));
            });
}

// Only nodes count: a cluster may have no pod to read.
void LoadFeed::NoteNodeReadings(const std::string& source, const std::vector<Object>& readings) {
  const Time oldest = WallTime() - load_.max_age;
  if (std::ranges::any_of(readings,
                          [&](const Object& reading) { return std::get<LoadReading>(reading).time >= oldest; })) {
    lost_sources_.erase(source);
  } else {
    lost_sources_.insert(source);
  }
  metrics_.SetLostLoadSources(lost_sources_.size());
}

}  // namespace muster
