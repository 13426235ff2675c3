#include "server/probes.h"

#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <utility>

namespace muster {
namespace {

Server::Handler AnswerProbe(Probe probe) {
  return [probe = std::move(probe)](const ServerRequest&) -> ServerResponse {
    const std::string problem = probe ? probe() : "";
    if (problem.empty()) return {.body = "ok\n"};
    return {.status = 503, .body = problem + '\n'};
  };
}

}  // namespace

void ServeProbes(Server& server, Probe healthy, Probe ready) {
  server.Route("GET", "/healthz", AnswerProbe(std::move(healthy)));
  server.Route("GET", "/readyz", AnswerProbe(std::move(ready)));
}

void ServeMetrics(Server& server, std::shared_ptr<const prometheus::Collectable> metrics) {
  server.Route("GET", "/metrics", [metrics = std::move(metrics)](const ServerRequest&) {
    return ServerResponse{.content_type = "text/plain; version=0.0.4; charset=utf-8",
                          .body = prometheus::TextSerializer().Serialize(metrics->Collect())};
  });
}

}  // namespace muster
