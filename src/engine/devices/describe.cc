#include "engine/devices/describe.h"

#include <algorithm>
#include <optional>

namespace muster {
namespace {

void AppendMissing(const std::vector<Requirement>& more, std::vector<Requirement>& requirements) {
  for (const Requirement& requirement : more) {
    if (std::ranges::count(requirements, requirement) == 0) requirements.push_back(requirement);
  }
}

std::optional<NodeSelector> NodesThatReach(const std::vector<const DeviceState*>& devices,
                                           const std::string& node_name) {
  NodeSelectorTerm all;
  for (const DeviceState* device : devices) {
    const DeviceReach& reach = device->reach();
    if (!reach.node_name.empty() || device->spec->binds_to_node || (reach.nodes && reach.nodes->terms.size() != 1)) {
      return NodeSelector{{{.fields = {{"metadata.name", Requirement::Op::kIn, {node_name}}}}}};
    }
    if (!reach.nodes) continue;
    AppendMissing(reach.nodes->terms[0].labels, all.labels);
    AppendMissing(reach.nodes->terms[0].fields, all.fields);
  }
  return all == NodeSelectorTerm{} ? std::nullopt : std::optional(NodeSelector{{all}});
}

}  // namespace

bool CoversRequest(const std::vector<std::string>& listed, std::string_view name) {
  return listed.empty() || std::ranges::any_of(listed, [&](const std::string& item) {
           return item == name || item == name.substr(0, name.find('/'));
         });
}

AllocationResult DescribeAllocation(const ResourceClaim& claim, const std::vector<DevicePick>& picks,
                                    const DeviceInventory& inventory, const std::string& node_name) {
  AllocationResult allocation;
  std::vector<const DeviceState*> devices;
  for (const DevicePick& pick : picks) {
    if (pick.want->claim != &claim) continue;
    const DeviceRequest& request = *pick.option->request;
    if (allocation.devices.empty() || allocation.devices.back().request != request.name) {
      for (const DeviceConfig& config : pick.option->device_class->config) {
        allocation.config.push_back({.from_class = true, .requests = {request.name}, .opaque = config.opaque});
      }
    }
    devices.push_back(&inventory[pick.use.device]);
    allocation.devices.push_back({.request = request.name,
                                  .id = devices.back()->Id(),
                                  .admin_access = request.admin_access,
                                  .shared = pick.use.shared,
                                  .consumed = pick.use.consumed,
                                  .tolerations = request.tolerations_json,
                                  .skipped_node_operations = devices.back()->slice->skipped_node_operations});
  }
  for (const DeviceConfig& config : claim.config) {
    const auto covered = [&](const AllocatedDevice& device) { return CoversRequest(config.requests, device.request); };
    if (config.requests.empty() || std::ranges::any_of(allocation.devices, covered))
      allocation.config.push_back(config);
  }
  allocation.nodes = NodesThatReach(devices, node_name);
  return allocation;
}

}  // namespace muster
