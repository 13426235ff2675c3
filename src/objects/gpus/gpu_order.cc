#include "objects/gpus/gpu_order.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json.hpp>
#include <climits>

#include "objects/core/requests.h"
#include "objects/gpus/pod_gpus.h"

namespace muster {
namespace {

class GpuOrderReader {
 public:
  GpuOrderReader(const Json& pod, const Settings& settings)
      : settings_(settings), metadata_(pod["metadata"]), spec_(pod["spec"]), requests_(ReadPodRequests(spec_, {})) {}

  std::optional<GpuOrder> Read(const std::map<std::string, ResourceClass>& classes,
                               const std::optional<GpuRequest>& group_share) {
    const ResourceClass* named = FindClass(classes);
    std::optional<GpuRequest> share = ReadOwnShare();
    if (named != nullptr || share) RefuseWholeGpusBeside(named);
    if (!share && named == nullptr && settings_.accelerators.CountIn(requests_) == 0 &&
        spec_["resourceClaims"].Items().empty()) {
      share = group_share;
    }
    if (named == nullptr && order_.resources.empty() && (!share || HasGpuClaim(spec_))) return std::nullopt;

    // A copy of an admitted pod keeps its route.
    order_.routes = {ReadsGpusAnnotation(spec_) ? GpuRoute::kDirect : settings_.gpu_shares.route};
    order_.gpus = share.value_or(GpuRequest{});
    named != nullptr ? TakeClass(*named, share.has_value()) : ReadOwnSelector();
    if (order_.routes.Is(GpuRoute::kDra)) CheckClaimable();
    ChooseContainers();
    return std::move(order_);
  }

 private:
  [[noreturn]] void Refuse(const std::string& cause) const { spec_["containers"].Fail(cause); }

  // HAMi's spelling of a share has kGpu as its count.
  void RefuseWholeGpusBeside(const ResourceClass* named) const {
    for (const auto& [name, amount] : requests_) {
      if (!settings_.accelerators.Find(name) || (!named && std::ranges::count(order_.resources, name) > 0)) continue;
      Refuse(fmt::format("the pod asks for both {} and {}; remove one of them",
                         named != nullptr ? named->resource_name : "a share of a GPU", name));
    }
  }

  // Of two classes with one resource name, the first wins.
  const ResourceClass* FindClass(const std::map<std::string, ResourceClass>& classes) const {
    const ResourceClass* found = nullptr;
    for (const auto& [name, candidate] : classes) {
      if (!requests_.Find(candidate.resource_name)) continue;
      if (found == nullptr) found = &candidate;
      if (found->resource_name == candidate.resource_name) continue;
      Refuse(fmt::format("the pod asks for both {} and {}; a pod can have GPUs of one class only", found->resource_name,
                         candidate.resource_name));
    }
    if (found != nullptr && !found->problem.empty()) {
      Refuse(fmt::format("ResourceClass {} is malformed: {}", found->ref.name, found->problem));
    }
    return found;
  }

  std::optional<GpuRequest> ReadOwnShare() {
    std::optional<GpuRequest> share = ReadShareResources(requests_, spec_);
    if (!share) return ReadGpuShare(metadata_);
    for (const auto& [name, amount] : requests_) {
      if (IsShareResource(name) || name == kGpu) order_.resources.push_back(name);
    }
    if (Requesters().size() > 1) Refuse("several containers ask for a share of a GPU; a pod can have one share");
    return share;
  }

  void TakeClass(const ResourceClass& named, bool shared) {
    if (!settings_.accelerators.Find(named.accelerator)) {
      Refuse(fmt::format("ResourceClass {} is for {}, which is not among the `accelerators` of Muster's config file",
                         named.ref.name, named.accelerator));
    }
    if (shared && named.routes.Is(GpuRoute::kDevicePlugin)) {
      Refuse(
          fmt::format("{} is served by the device plugin, which cannot share a GPU; use a class whose route is "
                      "direct or dra",
                      named.resource_name));
    }
    order_.routes = shared ? named.RoutesOfShare(settings_.gpu_shares.route) : named.routes;
    order_.accelerator = named.accelerator;
    order_.gpus.count = static_cast<int>(std::min<int64_t>(requests_.Get(named.resource_name), INT_MAX));
    order_.gpu_class = named.resource_name;
    order_.selector = named.gpus;
    order_.selector_json = named.selector_json;
    order_.resources.push_back(named.resource_name);
  }

  void ReadOwnSelector() {
    LabelSelector node_labels;
    order_.selector = ReadGpuSelectorKey(metadata_, node_labels);
    for (const char* key : {"nvidia.com/nouse-gputype", "nvidia.com/use-gpuuuid", "nvidia.com/nouse-gpuuuid"}) {
      if (const Json filter = metadata_.annotations[key]) filter.Fail("not supported; use a ResourceClass");
    }
    const std::vector<std::string> hami_models = ReadCommaList(metadata_.annotations["nvidia.com/use-gputype"]);
    if (hami_models.empty() || metadata_.annotations[kGpuSelectorKey]) return;
    for (const std::string& model : hami_models) order_.selector.models.push_back(GpuModelWords(model));
    order_.selector_json =
        fmt::format(R"({{"models":{}}})", boost::json::serialize(boost::json::value_from(hami_models)));
  }

  void CheckClaimable() const {
    if (HasGpuClaim(spec_)) spec_["resourceClaims"].Fail(fmt::format("the name {} is Muster's", kGpuClaimName));
  }

  std::vector<std::string> Requesters() const {
    std::vector<std::string> names;
    for (const Json& container : ContainersOf(spec_)) {
      const Json resources = container["resources"];
      const auto asks = [&](const std::string& name) {
        return ReadAmount(name, FirstOf(resources["requests"][name], resources["limits"][name])) > 0;
      };
      if (std::ranges::any_of(order_.resources, asks)) names.emplace_back(container["name"].String());
    }
    return names;
  }

  void ChooseContainers() {
    order_.containers = Requesters();
    if (!order_.containers.empty()) return;
    const Json only = metadata_.annotations["gpu-fraction-container-name"];
    for (const Json& container : ContainersOf(spec_)) {
      const std::string_view name = container["name"].String();
      if (!only || ReadText(only) == name) order_.containers.emplace_back(name);
    }
    if (only && order_.containers.empty()) only.Fail(fmt::format("the pod has no container \"{}\"", only.String()));
  }

  const Settings& settings_;
  Metadata metadata_;
  Json spec_;
  Resources requests_;
  GpuOrder order_;
};

}  // namespace

std::optional<GpuOrder> ReadGpuOrder(const Json& pod, const std::map<std::string, ResourceClass>& classes,
                                     const std::optional<GpuRequest>& group_share, const Settings& settings) {
  return GpuOrderReader(pod, settings).Read(classes, group_share);
}

}  // namespace muster
