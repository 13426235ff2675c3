#include "engine/rules/devices/describe.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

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

std::string DescribeAsk(const std::vector<DeviceRequest>& alternatives) {
  std::vector<std::string> texts;
  for (const DeviceRequest& request : alternatives) {
    std::string& text = texts.emplace_back();
    for (const auto& [name, amount] : request.capacity) {
      const bool bytes = name == kMemory && amount % kNanosPerUnit == 0 && amount / kNanosPerUnit <= kMaxAmount;
      text +=
          fmt::format("{} {} {} ",
                      bytes ? FormatAmount(kMemory, static_cast<int64_t>(amount / kNanosPerUnit)) : FormatNanos(amount),
                      name, name == request.capacity.back().first ? "of" : "and");
    }
    text += fmt::format("{} {} device{}", request.all ? "all" : std::to_string(request.count), request.device_class,
                        request.all || request.count != 1 ? "s" : "");
  }
  return fmt::to_string(fmt::join(texts, " or "));
}

bool CoversRequest(const std::vector<std::string>& listed, std::string_view name) {
  return listed.empty() || std::ranges::any_of(listed, [&](const std::string& entry) {
           return entry == name || entry == name.substr(0, name.find('/'));
         });
}

Allocation DescribeAllocation(const ResourceClaim& claim, const std::vector<DevicePick>& picks,
                              const DeviceInventory& inventory, const std::string& node_name) {
  Allocation allocation;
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
                                  .tolerations = request.tolerations_json});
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
