#include <fmt/format.h>

#include <algorithm>
#include <boost/json.hpp>

#include "objects/core/requests.h"
#include "objects/dra/parts.h"
#include "objects/dra/versions.h"
#include "objects/fields.h"
#include "objects/writes/claims.h"

namespace muster {
namespace {

// Splits the devices that a pod was granted for one resource into requests, and maps its containers to them.
class RequestLayout {
 public:
  explicit RequestLayout(const Json& spec)
      : containers_(spec["initContainers"].Items()), init_count_(containers_.size()) {
    for (const Json& container : spec["containers"].Items()) containers_.push_back(container);
  }

  // Containers that run side by side each get a request. An init container borrows from them.
  void Add(const std::string& resource, const std::string& device_class, int64_t granted) {
    resource_ = resource;
    device_class_ = device_class;
    shares_.clear();
    int64_t left = granted;
    for (size_t i = 0; i < containers_.size(); ++i) {
      if (RunsAlone(i) || CountOf(i) == 0) continue;
      Map(i, AddRequest(i, CountOf(i)));
      left -= CountOf(i);
    }
    for (size_t i = 0; i < init_count_; ++i) {
      if (!RunsAlone(i) || CountOf(i) == 0) continue;
      if (left > 0) AddRequest(i, std::exchange(left, 0));
      Borrow(i);
    }
    ++resources_;
  }

  boost::json::array requests;
  boost::json::array mappings;
  std::vector<std::string> request_of_device;

 private:
  struct Share {
    std::string request;
    int64_t count = 0;
    bool of_sidecar = false;
  };

  bool RunsAlone(size_t container) const { return container < init_count_ && !IsSidecar(containers_[container]); }

  int64_t CountOf(size_t container) const {
    const Json resources = containers_[container]["resources"];
    return ReadAmount(resource_, FirstOf(resources["requests"][resource_], resources["limits"][resource_]));
  }

  const Share& AddRequest(size_t container, int64_t count) {
    const std::string name = fmt::format("container-{}-request-{}", container, resources_);
    requests.push_back(
        {{"name", name},
         {"exactly", {{"deviceClassName", device_class_}, {"allocationMode", "ExactCount"}, {"count", count}}}});
    request_of_device.insert(request_of_device.end(), count, name);
    return shares_.emplace_back(Share{name, count, container < init_count_ && !RunsAlone(container)});
  }

  void Map(size_t container, const Share& share) {
    mappings.push_back({{"containerName", containers_[container]["name"].String()},
                        {"resourceName", resource_},
                        {"requestName", share.request}});
  }

  // Large requests first, since Kubernetes 1.34 allows a container only one for each resource.
  void Borrow(size_t container) {
    std::ranges::stable_sort(shares_, {}, [](const Share& share) { return std::pair(share.of_sidecar, -share.count); });
    int64_t needed = CountOf(container);
    for (size_t i = 0; i < shares_.size() && needed > 0; needed -= shares_[i++].count) Map(container, shares_[i]);
  }

  std::vector<Json> containers_;
  size_t init_count_;
  int resources_ = 0;
  std::string resource_;
  std::string device_class_;
  std::vector<Share> shares_;
};

boost::json::object ExtendedClaimMetadata(const ObjectRef& claim, const ObjectRef& pod) {
  boost::json::object metadata{{"name", claim.name}, {"namespace", claim.ns}};
  metadata["annotations"].emplace_object()[kExtendedClaimAnnotation] = "true";
  metadata["finalizers"].emplace_array().emplace_back(kClaimFinalizer);
  metadata["ownerReferences"].emplace_array().push_back(
      {{"apiVersion", "v1"}, {"kind", "Pod"}, {"name", pod.name}, {"uid", pod.uid}, {"controller", true}});
  return metadata;
}

}  // namespace

ExtendedClaim PlanExtendedClaim(const ClaimGrant& grant, const Json& pod, const std::string& api_version) {
  const ObjectRef owner = ReadNamespacedRef("Pod", pod);
  ExtendedClaim plan{.allocation = grant.allocation};
  std::vector<AllocatedDevice>& devices = plan.allocation.devices;
  RequestLayout layout(pod["spec"]);
  for (const auto& [resource, device_class] : grant.extended_resources) {
    layout.Add(resource, device_class, std::ranges::count(devices, resource, &AllocatedDevice::request));
  }
  if (layout.request_of_device.size() != devices.size()) pod.Fail("its containers do not ask for the devices granted");
  for (DeviceConfig& config : plan.allocation.config) {
    const std::vector<std::string> resources = std::exchange(config.requests, {});
    for (size_t i = 0; i < devices.size(); ++i) {
      const std::string& request = layout.request_of_device[i];
      if (std::ranges::count(resources, devices[i].request) > 0 && std::ranges::count(config.requests, request) == 0) {
        config.requests.push_back(request);
      }
    }
  }
  for (size_t i = 0; i < devices.size(); ++i) devices[i].request = layout.request_of_device[i];

  boost::json::object claim{{"apiVersion", api_version}, {"kind", "ResourceClaim"}};
  claim["metadata"] = ExtendedClaimMetadata(grant.claim, owner);
  claim["spec"].emplace_object()["devices"].emplace_object()["requests"] = std::move(layout.requests);
  const std::string path = ObjectPath(grant.claim, api_version);
  plan.create = {.path = path.substr(0, path.rfind('/')),
                 .body = InDraVersion(boost::json::serialize(claim), api_version)};

  boost::json::object patch;
  patch["metadata"].emplace_object()["uid"] = owner.uid;
  patch["status"].emplace_object()["extendedResourceClaimStatus"] = {{"resourceClaimName", grant.claim.name},
                                                                     {"requestMappings", std::move(layout.mappings)}};
  plan.tell_pod =
      PatchWrite(ObjectPath(owner, "v1"), {.patch = boost::json::serialize(patch), .status_subresource = true});
  return plan;
}

bool NamesExtendedClaim(const Json& pod, const ObjectRef& claim) {
  return pod["status"]["extendedResourceClaimStatus"]["resourceClaimName"].String() == claim.name;
}

bool IsExtendedClaimOf(const Json& claim, const std::string& pod_uid) {
  return claim["metadata"]["annotations"][kExtendedClaimAnnotation] && ReadControllerUid(claim) == pod_uid;
}

std::vector<Write> ExtendedClaimRemoval(const ObjectRef& claim, const std::string& api_version) {
  const std::string path = ObjectPath(claim, api_version);
  return {PatchWrite(path, {.patch = R"({"metadata":{"finalizers":null}})"}), {.method = "DELETE", .path = path}};
}

}  // namespace muster
