#include "engine/devices/fitness.h"

#include <map>
#include <string>
#include <variant>

namespace muster {
namespace {

using UnfitGpus = std::map<std::string_view, GpuHealth>;

UnfitGpus UnfitGpusOf(const GpuNode* node) {
  UnfitGpus unfit;
  if (node == nullptr) return unfit;
  for (const Gpu& gpu : node->gpus) {
    if (gpu.health != GpuHealth::kHealthy)
      unfit[gpu.uuid] = gpu.awaits_burn_in() ? GpuHealth::kQuarantined : gpu.health;
  }
  for (const std::string& uuid : node->cordoned) unfit[uuid] = GpuHealth::kQuarantined;
  return unfit;
}

}  // namespace

std::string_view GpuUuidOf(const DeviceState& device) {
  for (const char* name : {"/parentUUID", "/uuid"}) {
    if (const auto* uuid = std::get_if<std::string>(device.spec->Attribute(device.slice->driver + name))) return *uuid;
  }
  return {};
}

bool DeviceFitness::Set(const Object& object) {
  const auto* node = std::get_if<GpuNode>(&object);
  const bool changed = node != nullptr ? UnfitGpusOf(node) != UnfitGpusOf(GpusOf(node->ref.name)) : rules_.Set(object);
  gpu_nodes_.Set(object);
  if (changed) refreshed_version_ = 0;
  return changed;
}

bool DeviceFitness::Forget(const Object& object) {
  const auto* node = std::get_if<GpuNode>(&object);
  const bool changed = node != nullptr ? !UnfitGpusOf(GpusOf(node->ref.name)).empty() : rules_.Forget(object);
  gpu_nodes_.Forget(object);
  if (changed) refreshed_version_ = 0;
  return changed;
}

void DeviceFitness::Refresh(const DeviceInventory& inventory, const Catalog<DeviceClass>& classes,
                            Selections& selections) {
  if (refreshed_version_ == inventory.version()) return;
  refreshed_version_ = inventory.version();
  UnfitGpus unfit;
  for (const auto& [name, node] : gpu_nodes_) unfit.merge(UnfitGpusOf(&node));

  marks_.assign(inventory.size(), {});
  for (size_t i = 0; i < marks_.size(); ++i) {
    const DeviceState& device = inventory[DeviceIndex(i)];
    if (device.spec == nullptr) continue;
    for (const Taint& taint : device.spec->taints) marks_[i].taints.push_back(&taint);
    const auto found = unfit.empty() ? unfit.end() : unfit.find(GpuUuidOf(device));
    if (found != unfit.end()) marks_[i].health = found->second;
  }
  const DeviceClass any_class;
  for (const auto& [name, rule] : rules_) {
    const DeviceClass* device_class = rule.device_class.empty() ? &any_class : classes.Find(rule.device_class);
    if (!rule.taint || device_class == nullptr) continue;
    ApplyRule(rule, inventory, *selections.Select(device_class->selectors, rule.selectors));
  }
}

void DeviceFitness::ApplyRule(const DeviceTaintRule& rule, const DeviceInventory& inventory,
                              const Selection& selection) {
  if (!selection.problem.empty()) return;
  const auto allows = [](const std::string& wanted, const std::string& name) {
    return wanted.empty() || wanted == name;
  };
  for (size_t i = 0; i < selection.matches.size(); ++i) {
    const DeviceState& device = inventory[DeviceIndex(i)];
    if (selection.matches[i] && allows(rule.devices.driver, device.slice->driver) &&
        allows(rule.devices.pool, device.slice->pool) && allows(rule.devices.name, device.spec->name)) {
      marks_[i].taints.push_back(&*rule.taint);
    }
  }
}

}  // namespace muster
