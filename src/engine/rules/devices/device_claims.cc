#include "engine/rules/devices/device_claims.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "engine/rules/devices/claims_check.h"
#include "engine/rules/devices/describe.h"

namespace muster {
namespace {

class DeviceClaimsRule final : public Rule {
 public:
  explicit DeviceClaimsRule(const NodeTable& nodes) : world_(nodes) {}

  bool Set(const Object& object) override {
    if (const auto* claim = std::get_if<ResourceClaim>(&object)) return world_.claims.Set(*claim);
    if (const auto* slice = std::get_if<ResourceSlice>(&object)) return world_.inventory.Set(*slice);
    if (!world_.classes.Set(object)) return world_.templates.Set(object) || world_.fitness.Set(object);
    ClassesChanged();
    return true;
  }

  bool Forget(const Object& object) override {
    if (const auto* claim = std::get_if<ResourceClaim>(&object)) return world_.claims.Forget(claim->ref);
    if (const auto* slice = std::get_if<ResourceSlice>(&object)) return world_.inventory.Forget(slice->ref.name);
    if (!world_.classes.Forget(object)) return world_.templates.Forget(object) || world_.fitness.Forget(object);
    ClassesChanged();
    return true;
  }

  void Add(const Occupant& occupant) override { world_.claims.Add(occupant); }
  void Remove(const Occupant& occupant) override { world_.claims.Remove(occupant); }

  std::unique_ptr<NodeCheck> Check(const Pod& pod) override {
    std::vector<DeviceRequest> extended = ExtendedRequests(pod);
    const bool has_claims = pod.relations && !pod.relations->device_claims.empty();
    if (!has_claims && extended.empty()) return nullptr;
    world_.inventory.Refresh();
    world_.fitness.Refresh(world_.inventory, world_.classes, world_.selections);
    auto check = std::make_unique<ClaimsCheck>(world_, pod);
    check->SetNeeds(pod.demands->needs);
    std::string problem;
    for (size_t i = 0; has_claims && problem.empty() && i < pod.relations->device_claims.size(); ++i) {
      problem = check->AddClaim(pod.relations->device_claims[i]);
    }
    if (problem.empty() && !extended.empty()) problem = check->AddExtendedResources(std::move(extended));
    if (problem.empty()) problem = check->SelectorProblem();
    return problem.empty() ? std::move(check) : Nowhere(std::move(problem));
  }

  std::optional<std::vector<Resources>> TakeSupplies() override {
    if (class_of_resource_.empty() && !classes_changed_) return std::nullopt;
    world_.inventory.Refresh();
    const std::pair versions(world_.inventory.version(), world_.nodes.layout_version());
    if (!std::exchange(classes_changed_, false) && versions == supplied_versions_) return std::nullopt;
    supplied_versions_ = versions;
    std::vector<Resources> supplies(world_.nodes.size());
    for (const auto& [resource, device_class] : class_of_resource_) {
      const std::shared_ptr<const Selection> selection = DevicesOf(*device_class);
      for (size_t node = 0; node < supplies.size(); ++node) {
        if (const int64_t count = CountOn(NodeId(node), *selection); count > 0) supplies[node].Set(resource, count);
      }
    }
    for (size_t node = 0; node < supplies.size(); ++node) {
      if (const int64_t count = CountGpusOn(NodeId(node)); count > 0) supplies[node].Set(kDraGpus, count);
    }
    return supplies;
  }

  void AddAsks(const Pod& pod, std::vector<std::string>& asks) const override {
    if (!pod.relations) return;
    for (const ClaimUse& use : pod.relations->device_claims) {
      const ResourceClaim* claim = SpecOf(pod, use);
      if (claim == nullptr) continue;
      for (const std::vector<DeviceRequest>& alternatives : claim->requests) asks.push_back(DescribeAsk(alternatives));
    }
  }

  void AddGpusOf(const Pod& pod, std::vector<std::string>& uuids) override {
    for (const ClaimRecord* record : world_.claims.ReservedFor(pod.ref.uid)) {
      if (record->allocation() == nullptr) continue;
      world_.inventory.Refresh();
      for (const AllocatedDevice& allocated : record->allocation()->devices) {
        if (allocated.admin_access) continue;
        const DeviceState& device = world_.inventory[world_.inventory.Intern(allocated.id)];
        if (device.spec != nullptr && !GpuUuidOf(device).empty()) uuids.emplace_back(GpuUuidOf(device));
      }
    }
  }

  void AddDevicesOf(NodeId node, std::string_view uuid, std::vector<DeviceId>& devices) override {
    world_.inventory.Refresh();
    for (const DeviceGroup* group : world_.inventory.GroupsOn(node)) {
      for (const DeviceIndex index : group->devices) {
        if (GpuUuidOf(world_.inventory[index]) == uuid) devices.push_back(world_.inventory[index].Id());
      }
    }
  }

  const Allocation* StoredAllocation(const ObjectRef& claim) const override {
    const ClaimRecord* record = world_.claims.Find(claim.Path());
    return record && record->claim() && record->claim()->allocation ? &*record->claim()->allocation : nullptr;
  }

  std::vector<PublishedDevice> DevicesOn(NodeId node, const std::vector<const Occupant*>& occupants) override {
    world_.inventory.Refresh();
    std::vector<PublishedDevice> published;
    for (const DeviceGroup* group : world_.inventory.GroupsOn(node)) {
      for (DeviceIndex index : group->devices) {
        const DeviceState& state = world_.inventory[index];
        published.push_back({.driver = state.slice->driver, .device = state.spec});
        for (const Occupant* occupant : occupants) {
          if (state.in_use() && HasDevice(*occupant, state.Id())) published.back().users.push_back(occupant);
        }
      }
    }
    return published;
  }

 private:
  bool HasDevice(const Occupant& occupant, const DeviceId& id) const {
    const auto lists = [&id](const Allocation& allocation) {
      return std::ranges::any_of(allocation.devices, [&](const auto& d) { return d.id == id && !d.admin_access; });
    };
    if (std::ranges::any_of(occupant.grants.claims, lists, &ClaimGrant::allocation)) return true;
    const Pod& pod = *occupant.pod;
    return pod.relations && std::ranges::any_of(pod.relations->device_claims, [&](const ClaimUse& use) {
             const ClaimRecord* record = world_.claims.Find(pod.ref.ns + '/' + use.name);
             return record != nullptr && record->allocation() != nullptr && lists(*record->allocation());
           });
  }

  // The claim, or the one that its template will make. Null if unknown.
  const ResourceClaim* SpecOf(const Pod& pod, const ClaimUse& use) const {
    if (use.name.empty()) {
      const ClaimTemplate* source = world_.templates.Find(PathOf(pod, {use.claim_template}));
      return source != nullptr ? &source->claim : nullptr;
    }
    const ClaimRecord* record = world_.claims.Find(PathOf(pod, use));
    return record != nullptr ? record->claim() : nullptr;
  }

  // Of any vendor: their drivers are named like their extended resources, as in `gpu.amd.com`.
  int64_t CountGpusOn(NodeId node) const {
    int64_t count = 0;
    for (const DeviceGroup* group : world_.inventory.GroupsOn(node)) {
      if (group->reach->node_name.empty() || group->devices.empty()) continue;
      const std::string& driver = world_.inventory[group->devices[0]].slice->driver;
      if (driver.find("gpu") != std::string::npos) count += std::ssize(group->devices);
    }
    return count;
  }

  int64_t CountOn(NodeId node, const Selection& selection) const {
    int64_t count = 0;
    for (const DeviceGroup* group : world_.inventory.GroupsOn(node)) {
      count += std::ranges::count_if(group->devices, [&](DeviceIndex device) { return selection.Has(device); });
    }
    return count;
  }

  void ClassesChanged() {
    classes_changed_ = true;
    world_.fitness.ClassesChanged();
    class_of_resource_.clear();
    for (const auto& [name, device_class] : world_.classes) {
      class_of_resource_["deviceclass.resource.kubernetes.io/" + name] = &device_class;
      if (device_class.extended_resource.empty()) continue;
      // The newest class wins, then the first by name.
      const DeviceClass*& winner = class_of_resource_[device_class.extended_resource];
      if (winner == nullptr || winner->created < device_class.created) winner = &device_class;
    }
  }

  std::shared_ptr<const Selection> DevicesOf(const DeviceClass& device_class) {
    world_.inventory.Refresh();
    return world_.selections.Select(device_class.selectors, {});
  }

  std::vector<DeviceRequest> ExtendedRequests(const Pod& pod) {
    std::vector<DeviceRequest> requests;
    if (class_of_resource_.empty()) return requests;
    for (const auto& [resource, amount] : pod.demands->requests) {
      const auto backed = class_of_resource_.find(resource);
      if (backed == class_of_resource_.end() || !DevicesOf(*backed->second)->matches_any) continue;
      requests.push_back({.name = resource,
                          .device_class = backed->second->ref.name,
                          .count = static_cast<int>(std::min<int64_t>(amount, std::numeric_limits<int>::max()))});
    }
    return requests;
  }

  DeviceWorld world_;
  std::map<std::string, const DeviceClass*> class_of_resource_;
  bool classes_changed_ = false;
  std::pair<uint64_t, uint64_t> supplied_versions_;
};

}  // namespace

std::unique_ptr<Rule> MakeDeviceClaimsRule(const NodeTable& nodes) { return std::make_unique<DeviceClaimsRule>(nodes); }

}  // namespace muster
