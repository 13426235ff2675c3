#include "agent/cluster/speedometer.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "agent/exposition.h"
#include "agent/fetch.h"
#include "agent/text.h"
#include "kube/encoding.h"
#include "model/resources.h"
#include "objects/fields.h"

namespace muster {
namespace {

std::shared_ptr<const RE2> CompileThroughputPattern(const Json& annotation) {
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(256 << 10);
  auto pattern = std::make_shared<const RE2>(std::string(annotation.String()), options);
  if (!pattern->ok()) annotation.Fail("not a regular expression: " + pattern->error());
  if (pattern->NumberOfCapturingGroups() < 1) annotation.Fail("put the number in brackets, as in `Speed: ([0-9.]+)`");
  return pattern;
}

std::string_view WorkingContainer(const Json& pod) {
  if (Json named = pod["metadata"]["annotations"]["kubectl.kubernetes.io/default-container"]) return named.String();
  std::vector<Json> containers = pod["spec"]["containers"].Items();
  for (const Json& container : containers) {
    const Json limits = container["resources"]["limits"];
    if (limits[kGpu] || limits["amd.com/gpu"] || container["resources"]["claims"]) return container["name"].String();
  }
  return containers.empty() ? "" : containers.front()["name"].String();
}

// Always at the pod's own address, whatever its annotations say.
std::string PodMetricsUrl(const Json& pod) {
  Json annotations = pod["metadata"]["annotations"];
  std::optional<int> port = ReadCountText(annotations["prometheus.io/port"], 1);
  if (!port) annotations["muster.dev/throughput-metric"].Fail("it needs the annotation prometheus.io/port beside it");
  std::string_view path = annotations["prometheus.io/path"].String("/metrics");
  if (!path.starts_with('/')) annotations["prometheus.io/path"].Fail("it must start with /");
  return fmt::format("http://{}{}", HostAndPort(pod["status"]["podIP"].String(), *port), path);
}

}  // namespace

std::optional<Speedometer> Speedometer::Of(const Json& pod) {
  Json metadata = pod["metadata"];
  Speedometer meter;
  if (Json pattern = metadata["annotations"]["muster.dev/throughput-pattern"]) {
    meter.subject_ = pattern.String();
    meter.pattern_ = CompileThroughputPattern(pattern);
    meter.address_ =
        fmt::format("/api/v1/namespaces/{}/pods/{}/log?container={}&timestamps=true&tailLines=100&limitBytes=262144",
                    ReadNamespace(pod), metadata["name"].String(), EscapeUrl(WorkingContainer(pod)));
    return meter;
  }
  Json metric = metadata["annotations"]["muster.dev/throughput-metric"];
  if (!metric || pod["status"]["podIP"].String().empty()) return std::nullopt;
  meter.subject_ = metric.String();
  meter.address_ = PodMetricsUrl(pod);
  return meter;
}

std::optional<double> Speedometer::Measure(Time now, std::string_view text) {
  return reads_log() ? MeasureLog(text) : MeasureMetric(now, text);
}

// The last match, unless it is the one seen before: each line starts with its time.
std::optional<double> Speedometer::MeasureLog(std::string_view log) {
  std::vector<std::string_view> lines = SplitAt(log, '\n');
  std::ranges::reverse(lines);
  for (std::string_view line : lines) {
    std::string_view message = line.substr(line.find(' ') + 1);
    std::string number;
    if (!RE2::PartialMatch({message.data(), message.size()}, *pattern_, &number)) continue;
    if (std::exchange(last_line_, std::string(line)) == line) break;
    std::erase(number, ',');  // Between thousands.
    return LeadingNumber(number);
  }
  return std::nullopt;
}

std::optional<double> Speedometer::MeasureMetric(Time now, std::string_view metrics) {
  std::optional<double> sum;
  ForEachMetric(metrics, [&](const MetricLine& line) {
    if (line.name == subject_) sum = sum.value_or(0) + line.value;
  });
  if (!sum || !subject_.ends_with("_total")) return sum;
  // A counter that moves seldom is measured over the whole time between its moves.
  if (last_count_ && last_count_->second == *sum) return std::nullopt;
  auto before = std::exchange(last_count_, std::pair(now, *sum));
  if (!before || now <= before->first || *sum < before->second) return std::nullopt;
  return (*sum - before->second) / std::chrono::duration<double>(now - before->first).count();
}

}  // namespace muster
