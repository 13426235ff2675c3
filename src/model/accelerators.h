#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/gpu.h"
#include "model/node.h"
#include "model/resources.h"

namespace muster {

// One vendor's devices, which Muster counts as GPUs. In the lists of names and words, a final `*` stands for any
// ending.
struct Accelerator {
  std::string resource;                   // What a pod asks for to get a whole device.
  std::vector<std::string> other_names;   // Under which a node offers slices or turns of the same devices.
  std::vector<std::string> model_labels;  // The first that a node has names its model.
  std::string memory_label;
  std::vector<std::string> keywords;  // Words that give the vendor away in a model's name, in lower case.

  bool GoesBy(std::string_view name) const;
  // Under any of its names.
  bool IsOfferedBy(const Node& node) const;
  // What the node's labels say of its devices. Another vendor's than NVIDIA's are at least named as their resource.
  AdvertisedGpus AdvertisedBy(const Node& node) const;
  bool operator==(const Accelerator&) const = default;
};

// The accelerators that are known, beginning with kGpu.
class Accelerators {
 public:
  // NVIDIA, AMD, Gaudi, TPU and Neuron.
  Accelerators();

  // Adds it if it is new.
  Accelerator& operator[](std::string_view resource);

  // These three are null if there is none.
  const Accelerator* Find(std::string_view resource) const;
  const Accelerator* Behind(std::string_view any_name) const;
  const Accelerator* NamedIn(std::string_view text) const;
  // Whose GPU the node's agent reports. A GpuNode does not say, so this goes by the model and by what the node offers.
  const Accelerator& Of(const Gpu& gpu, const Node& node) const;
  // The whole devices of all of them.
  int64_t CountIn(const Resources& resources) const;

  auto begin() const { return all_.begin(); }
  auto end() const { return all_.end(); }
  bool operator==(const Accelerators&) const = default;

 private:
  std::vector<Accelerator> all_;
};

}  // namespace muster
