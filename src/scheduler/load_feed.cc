#include "scheduler/load_feed.h"

#include <fmt/format.h>

#include <utility>

#include "kube/encoding.h"
#include "objects/core/metrics.h"
#include "objects/kinds.h"

namespace muster {

LoadFeed::LoadFeed(ApiClient& client, const Rescheduling& settings, std::function<void(Object)> set)
    : load_(*settings.load),
      interval_(settings.interval),
      set_(std::move(set)),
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
    Fetch(to_cluster_, "metrics.k8s.io", fmt::format("/apis/{}/{}/{}", kind->group, kind->versions[0], kind->plural),
          [this, kind](const Json& list) {
            for (const Json& item : list["items"].Items()) set_(ReadLeniently(*kind, item));
          });
  }
  if (!to_prometheus_ || !load_.prometheus) return;
  for (const LoadQuery& query : LoadQueries()) {
    const std::string promql = PromqlOf(query, *load_.prometheus);
    if (promql.empty() || !load_.target.Find(query.resource) || (load_.metrics_api && query.resource != kGpu)) continue;
    Fetch(*to_prometheus_, fmt::format("Prometheus ({})", query.name), "/api/v1/query?query=" + EscapeUrl(promql),
          [this, &query, window = load_.prometheus->window](const Json& answer) {
            std::vector<LoadReading> readings = ReadQueryAnswer(query, answer, window);
            if (readings.empty() && query.kind == kNodeLoadKind)
              complaints_.Log(fmt::format("the Prometheus query {} gives a reading for no node", query.name));
            for (LoadReading& reading : readings) set_(std::move(reading));
          });
  }
}

void LoadFeed::Fetch(RequestGroup& from, const std::string& source, std::string path, Reader read) {
  ++in_flight_;
  from.Send({.path = std::move(path), .urgent = true},
            [this, source, read = std::move(read)](const ApiResponse& response) {
              --in_flight_;
              const auto complain = [&](std::string_view why) {
                complaints_.Log(fmt::format("could not read the load from {}: {}", source, why));
              };
              if (!response.ok()) return complain(response.Message());
              try {
                JsonParser parser;
                read(parser.Parse(response.body));
              } catch (const JsonSyntaxError& error) {
                complain(error.what());
              } catch (const FieldError& error) {
                complain(error.what());
              }
            });
}

}  // namespace muster
