#include "objects/core/metrics.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "model/gpu.h"
#include "objects/api.h"
#include "objects/fields.h"

namespace muster {
namespace {

LoadReading ReadMetricsPeriod(ObjectRef ref, const Json& object) {
  return {.ref = std::move(ref),
          .time = *ReadTime(Required(object, "timestamp")),
          .window = ReadDuration(object["window"]).value_or(Duration{0})};
}

LoadReading ReadNodeMetrics(const Json& object) {
  LoadReading reading = ReadMetricsPeriod(ReadClusterRef(kNodeLoadKind, object), object);
  reading.usage = ReadResources(object["usage"]);
  return reading;
}

LoadReading ReadPodMetrics(const Json& object) {
  LoadReading reading = ReadMetricsPeriod(ReadNamespacedRef(kPodLoadKind, object), object);
  for (const Json& container : object["containers"].Items()) reading.usage.Add(ReadResources(container["usage"]));
  return reading;
}

Kind MetricsKind(std::string_view name, std::string_view plural, bool namespaced) {
  return {.group = "metrics.k8s.io",
          .versions = {"v1beta1"},
          .name = name,
          .plural = plural,
          .namespaced = namespaced,
          .watchable = false};
}

}  // namespace

Api MetricsApi() {
  return {.kinds = {Readable<ReadNodeMetrics>(MetricsKind("NodeMetrics", "nodes", /*namespaced=*/false)),
                    Readable<ReadPodMetrics>(MetricsKind("PodMetrics", "pods", /*namespaced=*/true))}};
}

// An average outlives its samples by a whole window, so each is joined with its series, which ends with the scrapes.
// kube-prometheus-stack drops a node's root cgroup, and then its containers stand in for it. dcgm-exporter has renamed
// both its label for the host and the field.
std::span<const LoadQuery> LoadQueries() {
  static constexpr std::array<LoadQuery, 6> kQueries = {{
      {"nodeCpu", kNodeLoadKind, kCpu, 1000,
       R"(sum by (node) (rate(container_cpu_usage_seconds_total{id="/"}[$window]))"
       R"( and container_cpu_usage_seconds_total))"
       R"( or sum by (node) (rate(container_cpu_usage_seconds_total{container!="",pod!=""}[$window]))"
       R"( and container_cpu_usage_seconds_total))"},
      {"nodeMemory", kNodeLoadKind, kMemory, 1,
       R"(sum by (node) (avg_over_time(container_memory_working_set_bytes{id="/"}[$window]))"
       R"( and container_memory_working_set_bytes))"
       R"( or sum by (node) (avg_over_time(container_memory_working_set_bytes{container!="",pod!=""}[$window]))"
       R"( and container_memory_working_set_bytes))"},
      {"nodeGpu", kNodeLoadKind, kGpu, kWholeGpu,
       "sum by (Hostname, hostname) (max by (Hostname, hostname, UUID) ("
       "(avg_over_time(DCGM_FI_DEV_GPU_UTIL[$window]) and DCGM_FI_DEV_GPU_UTIL) / 100"
       " or (avg_over_time(DCGM_FI_DEV_GPU_UTIL_RATIO[$window]) and DCGM_FI_DEV_GPU_UTIL_RATIO)))"},
      {"podCpu", kPodLoadKind, kCpu, 1000,
       R"(sum by (namespace, pod) (rate(container_cpu_usage_seconds_total{container!=""}[$window]))"
       R"( and container_cpu_usage_seconds_total))"},
      {"podMemory", kPodLoadKind, kMemory, 1,
       R"(sum by (namespace, pod) (avg_over_time(container_memory_working_set_bytes{container!=""}[$window]))"
       R"( and container_memory_working_set_bytes))"},
      {"podGpu", kPodLoadKind, kGpu, kWholeGpu,
       "sum by (namespace, pod, exported_namespace, exported_pod) ("
       "(avg_over_time(DCGM_FI_DEV_GPU_UTIL[$window]) and DCGM_FI_DEV_GPU_UTIL) / 100"
       " or (avg_over_time(DCGM_FI_DEV_GPU_UTIL_RATIO[$window]) and DCGM_FI_DEV_GPU_UTIL_RATIO))"},
  }};
  return kQueries;
}

std::string PromqlOf(const LoadQuery& query, const PrometheusSource& source) {
  constexpr std::string_view kPlaceholder = "$window";
  const auto configured = source.queries.find(std::string(query.name));
  std::string promql(configured == source.queries.end() ? query.default_promql : configured->second);
  for (size_t at = promql.find(kPlaceholder); at != std::string::npos; at = promql.find(kPlaceholder, at)) {
    promql.replace(at, kPlaceholder.size(), fmt::format("{}ms", source.window.count()));
  }
  return promql;
}

std::vector<LoadReading> ReadQueryAnswer(const LoadQuery& query, const Json& answer, Duration window) {
  const Json type = Required(Required(answer, "data"), "resultType");
  if (type.String() != "vector") type.Fail(ExpectedOneOf({"vector"}, type.String()));
  std::vector<LoadReading> readings;
  for (const Json& series : answer["data"]["result"].Items()) {
    const Json labels = series["metric"];
    ObjectRef ref{.kind = std::string(query.kind)};
    if (query.kind == kNodeLoadKind) {
      const Json host = FirstOf(labels["Hostname"], labels["hostname"]);
      ref.name = FirstOf(labels["node"], FirstOf(host, labels["instance"])).String();
    } else {
      // Prometheus renames an exporter's labels where they clash with those of the exporter's own pod.
      ref.ns = FirstOf(labels["exported_namespace"], labels["namespace"]).String();
      ref.name = FirstOf(labels["exported_pod"], labels["pod"]).String();
    }
    const std::vector<Json> sample = Required(series, "value").Items();
    if (sample.size() != 2) series["value"].Fail("expected a time and a value");
    const double amount = std::strtod(sample[1].Scalar().c_str(), nullptr) * query.scale;
    if (ref.empty() || std::isnan(amount) || amount < 0 || amount > static_cast<double>(kMaxAmount)) continue;
    readings.push_back({.ref = std::move(ref),
                        .time = Time(Duration(std::llround(sample[0].Number().value_or(0) * 1000))),
                        .window = window,
                        .usage = {{query.resource, std::llround(amount)}}});
  }
  return readings;
}

}  // namespace muster
