#include "engine/devices/consumption.h"

#include <algorithm>

#include "model/gpu.h"
#include "model/resources.h"

namespace muster {
namespace {

std::optional<Nanos> RoundRequest(const DeviceCapacity& capacity, Nanos wanted) {
  if (!capacity.valid_values.empty()) {
    const auto valid = std::ranges::lower_bound(capacity.valid_values, wanted);
    return valid == capacity.valid_values.end() ? std::nullopt : std::optional(*valid);
  }
  Nanos amount = std::max(wanted, capacity.min);
  if (capacity.step > 0) amount += (capacity.step - (amount - capacity.min) % capacity.step) % capacity.step;
  return amount > capacity.max.value_or(amount) ? std::nullopt : std::optional(amount);
}

// Rounded down to a step, so that four quarters fit.
Nanos PartOf(const DeviceCapacity& capacity, int milli) {
  const Nanos amount = capacity.total / kNanosPerUnit * milli / kWholeGpu * kNanosPerUnit;
  return capacity.step > 0 && amount > capacity.min ? amount - (amount - capacity.min) % capacity.step : amount;
}

int GpuMilliOf(const Device& device, const DeviceRequest& request) {
  return device.kind == Device::Kind::kOther ? 0 : request.gpu_milli;
}

}  // namespace

bool TakesAShare(const Device& device, const DeviceRequest& request) {
  return device.shareable && GpuMilliOf(device, request) < kWholeGpu;
}

std::optional<NamedAmounts> Consumption(const Device& device, const DeviceRequest& request) {
  const NamedAmounts& wanted = request.capacity;
  for (const auto& [name, amount] : wanted) {
    const auto capacity = std::ranges::find(device.capacity, name, &DeviceCapacity::name);
    if (capacity == device.capacity.end() || capacity->total < amount) return std::nullopt;
  }
  NamedAmounts consumed;
  if (!TakesAShare(device, request)) return consumed;
  for (const DeviceCapacity& capacity : device.capacity) {
    const auto named = std::ranges::find(wanted, capacity.name, &NamedAmounts::value_type::first);
    std::optional<Nanos> asked = named == wanted.end() ? std::nullopt : std::optional(named->second);
    // Memory is the one measure that fractions have in common with shares of other kinds.
    if (const int milli = GpuMilliOf(device, request); milli > 0 && capacity.name == kMemory) {
      asked = std::max(asked.value_or(0), PartOf(capacity, milli));
    }
    const std::optional<Nanos> amount =
        asked ? RoundRequest(capacity, *asked) : capacity.default_request.value_or(capacity.total);
    if (!amount || *amount > capacity.total) return std::nullopt;
    consumed.emplace_back(capacity.name, *amount);
  }
  return consumed;
}

}  // namespace muster
