#pragma once

// How a pod spells the GPUs that it wants. Everything here throws FieldError.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json.h"
#include "model/demands.h"
#include "model/grants.h"
#include "objects/fields.h"

namespace muster {

// Written with the bind on the direct route: the GPUs' UUIDs, and the same as CDI names.
inline constexpr std::string_view kGpusKey = "muster.dev/gpus";
inline constexpr std::string_view kCdiDevicesKey = "muster.dev/cdi-devices";
inline constexpr std::string_view kGpuCountKey = "muster.dev/gpu-count";
inline constexpr std::string_view kGpuFractionKey = "muster.dev/gpu-fraction";
inline constexpr std::string_view kGpuMemoryKey = "muster.dev/gpu-memory";
// Written at admission: the class's resource name, its selector as it was then, and its routes if it has several.
inline constexpr std::string_view kGpuClassKey = "muster.dev/gpu-class";
inline constexpr std::string_view kGpuSelectorKey = "muster.dev/gpu-selector";
inline constexpr std::string_view kGpuRoutesKey = "muster.dev/gpu-routes";

inline constexpr std::string_view kVisibleDevices = "NVIDIA_VISIBLE_DEVICES";
inline constexpr std::string_view kGpusFieldPath = "metadata.annotations['muster.dev/gpus']";
inline constexpr std::string_view kCdiDevicesFieldPath = "metadata.annotations['muster.dev/cdi-devices']";
// The entry of `spec.resourceClaims` that admission adds.
inline constexpr std::string_view kGpuClaimName = "muster-gpus";

// In thousandths.
int ReadGpuFraction(const Json& fraction);
// From labels and annotations, in Muster's spelling or KAI's.
std::optional<GpuRequest> ReadGpuShare(const Metadata& metadata);

// Whether HAMi, Volcano or Koordinator ask for a share by this resource name.
bool IsShareResource(std::string_view name);
// The share that those names in a pod's requests stand for.
std::optional<GpuRequest> ReadShareResources(const Resources& requests, const Json& spec);

// `models`, `minMemory`, `maxMemory` and `nodeLabels`, which are added to `node_labels`.
GpuSelector ReadGpuSelector(const Json& selector, LabelSelector& node_labels);
// The same from a pod's annotation.
GpuSelector ReadGpuSelectorKey(const Metadata& metadata, LabelSelector& node_labels);

// `name` is the text of `place`, or a part of it.
GpuRoute ReadGpuRoute(std::string_view name, const Json& place);
// As kGpuRoutesKey has them.
std::string GpuRoutesText(GpuRouteSet routes);

// The text of kCdiDevicesKey.
std::string CdiNamesOf(const std::vector<GpuGrant>& gpus);
// Whether it has kGpusKey or kCdiDevicesKey.
bool HasGpuAssignment(const Json& annotations);

// Init containers first.
std::vector<Json> ContainersOf(const Json& spec);
// Whether a container takes kVisibleDevices from either of those two.
bool ReadsGpusAnnotation(const Json& spec);
bool HasGpuClaim(const Json& spec);

}  // namespace muster
