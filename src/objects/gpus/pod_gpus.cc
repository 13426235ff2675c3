#include "objects/gpus/pod_gpus.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <string>

#include "objects/selectors.h"

namespace muster {
namespace {

constexpr int64_t kMebibyte = 1 << 20;
constexpr int64_t kMostGpusInPod = 1024;

constexpr std::array<std::string_view, 3> kGpuRouteNames = {"devicePlugin", "dra", "direct"};  // By GpuRoute.

struct ShareResource {
  enum class Unit : uint8_t { kDevices, kPercent, kMebibytes, kBytes };
  std::string_view name;
  Unit unit;
  bool summed = false;  // Over the pod's devices, rather than for each.
};

constexpr auto kShareResources = [] {
  using enum ShareResource::Unit;
  return std::to_array<ShareResource>({{"nvidia.com/gpumem", kMebibytes},
                                       {"nvidia.com/gpumem-percentage", kPercent},
                                       {"nvidia.com/gpucores", kPercent},
                                       {"volcano.sh/vgpu-number", kDevices},
                                       {"volcano.sh/vgpu-memory", kMebibytes},
                                       {"volcano.sh/vgpu-memory-percentage", kPercent},
                                       {"volcano.sh/vgpu-cores", kPercent},
                                       {"koordinator.sh/gpu.shared", kDevices},
                                       {"koordinator.sh/gpu", kPercent, true},
                                       {"koordinator.sh/gpu-core", kPercent, true},
                                       {"koordinator.sh/gpu-memory-ratio", kPercent, true},
                                       {"koordinator.sh/gpu-memory", kBytes, true}});
}();

int64_t DevicesOfShare(const Resources& requests) {
  int64_t stated = requests.Get(kGpu);
  int64_t implied = 1;
  for (const ShareResource& resource : kShareResources) {
    const int64_t amount = requests.Get(resource.name);
    if (resource.unit == ShareResource::Unit::kDevices) stated = std::max(stated, amount);
    if (resource.unit == ShareResource::Unit::kPercent && resource.summed) implied = std::max(implied, amount / 100);
  }
  return stated > 0 ? stated : implied;
}

int64_t ReadGpuMemory(const Json& memory) {
  const int64_t bytes = ParseQuantity(memory.Scalar()).value_or(0);
  if (bytes < kMebibyte) {
    memory.Fail(fmt::format("expected a quantity of at least 1Mi, such as 8Gi, found \"{}\"", memory.Scalar()));
  }
  return bytes;
}

}  // namespace

int ReadGpuFraction(const Json& fraction) {
  const int64_t milli = ParseMilliQuantity(ReadText(fraction)).value_or(0);
  if (milli <= 0 || milli > kWholeGpu) {
    fraction.Fail(fmt::format("expected a share of one GPU, above 0 and at most 1, found \"{}\"", fraction.String()));
  }
  return static_cast<int>(milli);
}

std::optional<GpuRequest> ReadGpuShare(const Metadata& metadata) {
  const Json fraction = FirstOf(metadata.Either(kGpuFractionKey), metadata.annotations["gpu-fraction"]);
  const Json memory = metadata.Either(kGpuMemoryKey);
  const Json kai_memory = metadata.annotations["gpu-memory"];
  const Json own_count = metadata.Either(kGpuCountKey);
  if (!fraction && !memory && !kai_memory && !own_count) return std::nullopt;
  const Json count = FirstOf(own_count, metadata.annotations["gpu-fraction-num-devices"]);
  GpuRequest share{.count = ReadCountText(count, 1).value_or(1),
                   .milli = fraction ? ReadGpuFraction(fraction) : 0,
                   .memory = memory ? ReadGpuMemory(memory) : ReadCountText(kai_memory, 1).value_or(0) * kMebibyte};
  if (share.count > kMostGpusInPod) count.Fail(fmt::format("must be at most {}", kMostGpusInPod));
  if (share.milli == 0 && share.memory == 0) share.milli = kWholeGpu;
  return share;
}

bool IsShareResource(std::string_view name) {
  return std::ranges::find(kShareResources, name, &ShareResource::name) != kShareResources.end();
}

std::optional<GpuRequest> ReadShareResources(const Resources& requests, const Json& spec) {
  if (std::ranges::none_of(requests, IsShareResource, &Resources::Item::first)) return std::nullopt;
  const int64_t devices = DevicesOfShare(requests);
  if (devices > kMostGpusInPod) spec["containers"].Fail(fmt::format("a pod can have at most {} GPUs", kMostGpusInPod));
  GpuRequest share{.count = static_cast<int>(devices), .milli = 0};
  for (const auto& [name, unit, summed] : kShareResources) {
    const int64_t each = summed ? (requests.Get(name) + devices - 1) / devices : requests.Get(name);
    using enum ShareResource::Unit;
    if (unit == kPercent && each > 100) {
      spec["containers"].Fail(fmt::format("{} asks for {}% of one GPU; a share lies on one device", name, each));
    }
    if (unit == kPercent) share.milli = std::max(share.milli, static_cast<int>(each) * kWholeGpu / 100);
    if (unit == kMebibytes) share.memory = std::max(share.memory, std::min(each, kMaxAmount / kMebibyte) * kMebibyte);
    if (unit == kBytes) share.memory = std::max(share.memory, each);
  }
  if (share.milli == 0 && share.memory == 0) share.milli = kWholeGpu;
  return share;
}

GpuSelector ReadGpuSelector(const Json& selector, LabelSelector& node_labels) {
  RefuseUnknownKeys(selector, {"models", "minMemory", "maxMemory", "nodeLabels"});
  GpuSelector gpus;
  for (const Json& model : selector["models"].Items()) {
    if (gpus.models.emplace_back(GpuModelWords(model.String())) == " ")
      model.Fail("expected a model such as Tesla K80");
  }
  if (const Json least = selector["minMemory"]) gpus.min_memory = ReadGpuMemory(least);
  if (const Json most = selector["maxMemory"]) gpus.max_memory = ReadGpuMemory(most);
  if (gpus.max_memory && *gpus.max_memory < gpus.min_memory) selector["maxMemory"].Fail("must be at least minMemory");
  RefuseUnknownKeys(selector["nodeLabels"], {"matchLabels", "matchExpressions"});
  if (const std::optional<LabelSelector> labels = ReadLabelSelector(selector["nodeLabels"])) {
    std::ranges::copy(labels->requirements, std::back_inserter(node_labels.requirements));
  }
  return gpus;
}

GpuSelector ReadGpuSelectorKey(const Metadata& metadata, LabelSelector& node_labels) {
  const Json annotation = metadata.annotations[kGpuSelectorKey];
  if (!annotation) return {};
  const std::string_view text = ReadText(annotation);
  const std::string expected = R"(expected JSON such as {"models":["A100"],"minMemory":"40Gi"})";
  JsonParser parser;
  try {
    return ReadGpuSelector(parser.Parse(text), node_labels);
  } catch (const JsonSyntaxError&) {
    annotation.Fail(expected);
  } catch (const FieldError& error) {
    annotation.Fail(fmt::format("{}: {}", expected, error.what()));
  }
}

GpuRoute ReadGpuRoute(std::string_view name, const Json& place) {
  const auto index = static_cast<size_t>(std::ranges::find(kGpuRouteNames, name) - kGpuRouteNames.begin());
  if (index == kGpuRouteNames.size()) place.Fail(ExpectedOneOf({kGpuRouteNames.begin(), kGpuRouteNames.end()}, name));
  return static_cast<GpuRoute>(index);
}

std::string GpuRoutesText(GpuRouteSet routes) {
  std::string text;
  for (size_t i = 0; i < kGpuRouteNames.size(); ++i) {
    if (routes.Has(static_cast<GpuRoute>(i))) text.append(text.empty() ? "" : ",").append(kGpuRouteNames[i]);
  }
  return text;
}

// NVIDIA's container runtime describes devices of this kind by itself, so the node needs no CDI file for them.
std::string CdiNamesOf(const std::vector<GpuGrant>& gpus) {
  std::string names;
  for (const GpuGrant& gpu : gpus)
    names += fmt::format("{}runtime.nvidia.com/gpu={}", names.empty() ? "" : ",", gpu.uuid);
  return names;
}

bool HasGpuAssignment(const Json& annotations) { return annotations[kGpusKey] || annotations[kCdiDevicesKey]; }

std::vector<Json> ContainersOf(const Json& spec) {
  std::vector<Json> containers = spec["initContainers"].Items();
  std::ranges::copy(spec["containers"].Items(), std::back_inserter(containers));
  return containers;
}

bool ReadsGpusAnnotation(const Json& spec) {
  return std::ranges::any_of(ContainersOf(spec), [](const Json& container) {
    return std::ranges::any_of(container["env"].Items(), [](const Json& variable) {
      if (variable["name"].String() != kVisibleDevices) return false;
      const std::string_view path = variable["valueFrom"]["fieldRef"]["fieldPath"].String();
      return path == kGpusFieldPath || path == kCdiDevicesFieldPath;
    });
  });
}

bool HasGpuClaim(const Json& spec) {
  return std::ranges::any_of(spec["resourceClaims"].Items(),
                             [](const Json& claim) { return claim["name"].String() == kGpuClaimName; });
}

}  // namespace muster
