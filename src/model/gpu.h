#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/labels.h"
#include "model/object_ref.h"
#include "model/resources.h"
#include "model/time.h"

namespace muster {

// Shares of a GPU are counted in thousandths.
inline constexpr int kWholeGpu = 1000;

// How a choice of GPU reaches the container.
enum class GpuRoute : uint8_t { kDevicePlugin, kDra, kDirect };

class GpuRouteSet {
 public:
  GpuRouteSet() = default;
  GpuRouteSet(std::initializer_list<GpuRoute> routes) {
    for (const GpuRoute route : routes) Add(route);
  }
  void Add(GpuRoute route) { bits_ |= BitOf(route); }
  bool Has(GpuRoute route) const { return (bits_ & BitOf(route)) != 0; }
  bool Is(GpuRoute route) const { return bits_ == BitOf(route); }
  bool several() const { return std::popcount(bits_) > 1; }
  bool operator==(const GpuRouteSet&) const = default;

 private:
  static uint8_t BitOf(GpuRoute route) { return static_cast<uint8_t>(1U << static_cast<unsigned>(route)); }

  uint8_t bits_ = 0;
};

enum class GpuHealth : uint8_t { kHealthy, kSuspect, kQuarantined };

// The path from one GPU to another in its node.
struct GpuLink {
  // Nearest first, named as by `nvidia-smi topo -m`.
  enum class Pcie : uint8_t { kPix, kPxb, kPhb, kNode, kSys };
  std::string peer;  // UUID.
  int nvlinks = 0;
  Pcie pcie = Pcie::kSys;

  bool operator==(const GpuLink&) const = default;
};

struct Gpu {
  std::string uuid;
  std::string model;
  int64_t memory = 0;  // Bytes.
  std::vector<GpuLink> links;
  GpuHealth health = GpuHealth::kHealthy;
  std::string reason;  // The evidence for any other health.
  std::string cause;   // Its kind, in one word.
  Time since{};        // When it entered this health; the epoch if that is not known.
  // `namespace/name` of the pods that the node says use it; unset when the node cannot tell.
  std::optional<std::vector<std::string>> users;
  std::optional<int64_t> idle_since;  // Unix seconds; unset while it works.
  bool mig = false;                   // In MIG mode, so that only its slices can be used.

  // It takes no work until it has passed its first burn-in, but nothing is wrong with it.
  bool awaits_burn_in() const { return health == GpuHealth::kSuspect && cause == "BurnInPending"; }

  bool operator==(const Gpu&) const = default;
};

// A node's GPUs, as its agent publishes them. Named as the node.
struct GpuNode {
  ObjectRef ref;
  std::vector<Gpu> gpus;
  std::vector<std::string> cordoned;  // UUIDs that an administrator took out of use.

  // What the administrator said of a cordoned GPU, by UUID.
  struct Cordon {
    std::string reason;
    bool waits = false;  // Its present user may stay.
    bool operator==(const Cordon&) const = default;
  };
  std::map<std::string, Cordon> cordons;

  bool operator==(const GpuNode&) const = default;
};

// A node with this label set to `direct` runs no device plugin and lets Muster hand out its GPUs.
inline constexpr std::string_view kGpuRouteLabel = "muster.dev/gpu-route";

// GPUs asked for on the direct route: `count` distinct devices of one node.
struct GpuRequest {
  int count = 0;
  int milli = kWholeGpu;            // Of each device; 0 when only `memory` says how much.
  int64_t memory = 0;               // Bytes of each device. With both set, the larger share counts.
  std::vector<std::string> models;  // Any of these; empty for any model.

  bool operator==(const GpuRequest&) const = default;
};

// A model's name in lower case with a space around every word, so that its spellings compare equal: ` tesla k80 `.
std::string GpuModelWords(std::string_view model);

// Which GPUs will do, on any route.
struct GpuSelector {
  std::vector<std::string> models;  // As GpuModelWords. A GPU's model must contain one of them; empty for any model.
  int64_t min_memory = 0;
  std::optional<int64_t> max_memory;

  bool empty() const { return models.empty() && min_memory == 0 && !max_memory; }
  // A `memory` of 0 is unknown, and meets no bound.
  bool Matches(std::string_view model_words, int64_t memory) const;
  bool operator==(const GpuSelector&) const = default;
};

// NVIDIA's DRA driver, and its DeviceClass of whole GPUs.
inline constexpr std::string_view kGpuDriver = "gpu.nvidia.com";

// A kind of GPU that pods ask for by a resource name.
struct ResourceClass {
  ObjectRef ref;
  std::string resource_name;
  std::string accelerator{kGpu};  // The resource that its GPUs go by.
  GpuRouteSet routes = {GpuRoute::kDevicePlugin};
  GpuSelector gpus;
  LabelSelector node_labels;
  std::string selector_json;  // Both of those, as written.
  std::string problem;

  // A share takes one route, `preferred` if the class has it. That is the device plugin only if there is no other.
  GpuRouteSet RoutesOfShare(GpuRoute preferred) const;
};

}  // namespace muster
