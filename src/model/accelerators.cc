#include "model/accelerators.h"

#include <algorithm>
#include <optional>

namespace muster {
namespace {

// A bare number is of MiB. AMD's labeller writes `192G` for 192 GiB.
int64_t MemoryInLabel(std::string_view value) {
  std::string quantity(value);
  if (quantity.ends_with('G')) quantity += 'i';
  if (quantity.find_first_not_of("0123456789") == std::string::npos) quantity += "Mi";
  return std::max<int64_t>(ParseQuantity(quantity).value_or(0), 0);
}

}  // namespace

bool Accelerator::GoesBy(std::string_view name) const {
  return name == resource || std::ranges::any_of(other_names, [name](std::string_view other) {
           return other.ends_with('*') ? name.starts_with(other.substr(0, other.size() - 1)) : name == other;
         });
}

bool Accelerator::IsOfferedBy(const Node& node) const {
  return std::ranges::any_of(node.allocatable,
                             [this](const Resources::Item& item) { return item.second > 0 && GoesBy(item.first); });
}

AdvertisedGpus Accelerator::AdvertisedBy(const Node& node) const {
  if (resource == kGpu) return node.gpus;
  AdvertisedGpus gpus{.any = true,
                      .count = std::max<int64_t>(node.allocatable.Get(resource), 1),
                      .memory = MemoryInLabel(node.labels.Find(memory_label).value_or("0"))};
  for (const std::string& label : model_labels) {
    if (gpus.model.empty()) gpus.model = node.labels.Find(label).value_or("");
  }
  if (gpus.model.empty()) gpus.model = resource;
  // In any other mode AMD's device plugin offers each partition as a GPU.
  const std::optional<std::string_view> mode = node.labels.Find("amd.com/compute-memory-partition");
  gpus.in_parts = resource == "amd.com/gpu" && mode && !mode->starts_with("spx");
  return gpus;
}

Accelerators::Accelerators()
    : all_{{.resource = std::string(kGpu),
            .other_names = {"nvidia.com/mig-*", "nvidia.com/gpu.*"},
            .keywords = {"nvidia", "tesla", "geforce", "quadro"}},
           {.resource = "amd.com/gpu",
            .other_names = {"amd.com/spx_*", "amd.com/dpx_*", "amd.com/tpx_*", "amd.com/qpx_*", "amd.com/cpx_*"},
            .model_labels = {"amd.com/gpu.product-name", "beta.amd.com/gpu.product-name"},
            .memory_label = "amd.com/gpu.vram",
            .keywords = {"amd", "instinct", "radeon", "mi1*", "mi2*", "mi3*", "mi4*"}},
           {.resource = "habana.ai/gaudi", .keywords = {"habana", "gaudi*"}},
           {.resource = "google.com/tpu",
            .model_labels = {"cloud.google.com/gke-tpu-accelerator"},
            .keywords = {"tpu*"}},
           {.resource = "aws.amazon.com/neuron",
            .other_names = {"aws.amazon.com/neuroncore", "aws.amazon.com/neurondevice"},
            .model_labels = {"node.kubernetes.io/instance-type"},
            .keywords = {"neuron", "trainium*", "inferentia*", "trn1*", "trn2*", "trn3*", "inf1", "inf2"}}} {}

Accelerator& Accelerators::operator[](std::string_view resource) {
  const auto known = std::ranges::find(all_, resource, &Accelerator::resource);
  return known != all_.end() ? *known : all_.emplace_back(Accelerator{.resource = std::string(resource)});
}

const Accelerator* Accelerators::Find(std::string_view resource) const {
  const auto found = std::ranges::find(all_, resource, &Accelerator::resource);
  return found == all_.end() ? nullptr : &*found;
}

const Accelerator* Accelerators::Behind(std::string_view any_name) const {
  if (const Accelerator* whole = Find(any_name)) return whole;
  const auto found = std::ranges::find_if(all_, [any_name](const Accelerator& each) { return each.GoesBy(any_name); });
  return found == all_.end() ? nullptr : &*found;
}

const Accelerator* Accelerators::NamedIn(std::string_view text) const {
  const std::string words = GpuModelWords(text);
  const auto occurs = [&words](const std::string& keyword) {
    const std::string sought = keyword.ends_with('*') ? keyword.substr(0, keyword.size() - 1) : keyword + ' ';
    return words.find(' ' + sought) != std::string::npos;
  };
  const auto found =
      std::ranges::find_if(all_, [&](const Accelerator& each) { return std::ranges::any_of(each.keywords, occurs); });
  return found == all_.end() ? nullptr : &*found;
}

const Accelerator& Accelerators::Of(const Gpu& gpu, const Node& node) const {
  const auto is_offered = [&node](const Accelerator& each) { return each.IsOfferedBy(node); };
  // NVIDIA's UUIDs begin so, and the commonest case then needs no look at the model.
  if (gpu.uuid.starts_with("GPU-") && std::none_of(all_.begin() + 1, all_.end(), is_offered)) return all_.front();
  if (const Accelerator* named = NamedIn(gpu.model)) return *named;
  const auto offered = std::ranges::find_if(all_, is_offered);
  return offered == all_.end() ? all_.front() : *offered;
}

int64_t Accelerators::CountIn(const Resources& resources) const {
  int64_t count = 0;
  for (const auto& [name, amount] : resources) count = std::min(count + (Find(name) ? amount : 0), kMaxAmount);
  return count;
}

}  // namespace muster
