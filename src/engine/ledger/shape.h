#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/ledger/amounts.h"
#include "model/demands.h"

namespace muster {

// Demands with their names turned into ids. Pods with equal demands have the same Shape object.
struct Shape {
  uint64_t serial = 0;  // In order of first use; breaks ties.
  std::shared_ptr<const Demands> demands;
  std::vector<Need> requests;      // Extended resources first, as they are the likeliest to run out.
  std::vector<GpuModelId> models;  // Of `demands->direct_gpus`.
  int64_t gpu_milli = 0;           // On any route. A share given only as memory counts as one thousandth.
  bool uses_devices = false;       // Asks for GPUs or another extended resource.
  bool takes_any_gpu = false;      // Its request on the direct route is a count and a fraction, and no more.
  bool needs_linked_gpus = false;  // Several whole ones on the direct route, and `needs: nvlink`.

  const GpuRequest& direct_gpus() const { return demands->direct_gpus; }
  int64_t Request(ResourceId resource) const;
};

using ShapeRef = std::shared_ptr<const Shape>;

// Interns shapes, and forgets those that nobody refers to.
class ShapeTable {
 public:
  ShapeRef Intern(std::shared_ptr<const Demands> demands);
  ShapeRef Intern(Demands demands) { return Intern(std::make_shared<const Demands>(std::move(demands))); }

  ResourceNames& resources() { return resources_; }
  const ResourceNames& resources() const { return resources_; }
  NameTable<GpuModelId>& gpu_models() { return gpu_models_; }

 private:
  struct HashOfPointee {
    size_t operator()(const Demands* demands) const;
  };
  struct EqualPointees {
    bool operator()(const Demands* a, const Demands* b) const { return a == b || *a == *b; }
  };
  Shape Compile(std::shared_ptr<const Demands> demands);
  void Sweep();

  ResourceNames resources_;
  NameTable<GpuModelId> gpu_models_;
  boost::unordered_flat_map<const Demands*, ShapeRef, HashOfPointee, EqualPointees> shapes_;
  uint64_t next_serial_ = 0;
  size_t sweep_at_ = 0;
};

}  // namespace muster
