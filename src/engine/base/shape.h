#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "engine/base/amounts.h"
#include "engine/base/ids.h"
#include "model/demands.h"
#include "model/gpu.h"

namespace muster {

struct ClaimSet;

// What a pod's own ResourceClaims add to its demands.
struct ClaimDemand {
  std::shared_ptr<ClaimSet> unallocated;  // Null if they have their devices, or cannot be judged node by node.
  int64_t least_milli = 0;                // Of its node's GPUs, on any node. This is what the ledger charges.
  int64_t most_milli = 0;                 // Of any GPUs. This is what its queue is charged.
  bool any = false;

  bool operator==(const ClaimDemand&) const = default;
};

// What a pod asks of a node by itself, with names turned into ids. Equal pods have the same Shape object.
struct Shape {
  uint64_t serial = 0;  // In order of first use; breaks ties.
  std::shared_ptr<const Demands> demands;
  ClaimDemand claims;
  std::vector<Need> requests;         // Extended resources first, as they are the likeliest to run out.
  std::vector<GpuModelId> models;     // Of `demands->direct_gpus`.
  int64_t gpu_milli = 0;              // On any route, of any vendor. A share given only as memory is one thousandth.
  int64_t other_gpu_milli = 0;        // The part of that which is not NVIDIA's.
  bool uses_devices = false;          // Asks for GPUs, another extended resource or a claim.
  bool takes_any_gpu = false;         // Its request on the direct route is a count and a fraction, and no more.
  bool needs_linked_gpus = false;     // Several whole ones on the direct route, and `needs: nvlink`.
  bool direct_or_named = false;       // As in its demands.
  std::vector<ResourceId> gpu_names;  // Under which it may get accelerators from a device plugin, whole or in parts.

  const GpuRequest& direct_gpus() const { return demands->direct_gpus; }
  // Of its own node's, wherever it goes.
  int64_t least_gpu_milli() const { return gpu_milli - claims.most_milli + claims.least_milli; }
  int64_t Request(ResourceId resource) const {
    for (const Need& need : requests) {
      if (need.resource == resource) return need.amount;
    }
    return 0;
  }
};

using ShapeRef = std::shared_ptr<const Shape>;

// Interns shapes, and forgets those that nobody refers to.
class ShapeTable {
 public:
  explicit ShapeTable(Accelerators accelerators = {}) : resources_(std::move(accelerators)) {}

  ShapeRef Intern(const std::shared_ptr<const Demands>& demands, const ClaimDemand& claims = {});
  ShapeRef Intern(Demands demands, const ClaimDemand& claims = {}) {
    return Intern(std::make_shared<const Demands>(std::move(demands)), claims);
  }

  ResourceNames& resources() { return resources_; }
  const ResourceNames& resources() const { return resources_; }
  NameTable<GpuModelId>& gpu_models() { return gpu_models_; }

 private:
  struct Key {
    const Demands* demands;
    const ClaimDemand* claims;

    bool operator==(const Key& other) const {
      return *claims == *other.claims && (demands == other.demands || *demands == *other.demands);
    }
  };
  struct KeyHash {
    size_t operator()(const Key& key) const;
  };

  Shape Compile(const std::shared_ptr<const Demands>& demands, const ClaimDemand& claims);
  void Sweep();

  ResourceNames resources_;
  NameTable<GpuModelId> gpu_models_;
  boost::unordered_flat_map<Key, ShapeRef, KeyHash> shapes_;
  uint64_t next_serial_ = 0;
  size_t sweep_at_ = 0;
};

}  // namespace muster
