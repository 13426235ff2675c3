#include "engine/devices/consumption.h"

#include <algorithm>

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

}  // namespace

std::optional<NamedAmounts> Consumption(const Device& device, const NamedAmounts& wanted) {
  for (const auto& [name, amount] : wanted) {
    const auto capacity = std::ranges::find(device.capacity, name, &DeviceCapacity::name);
    if (capacity == device.capacity.end() || capacity->total < amount) return std::nullopt;
  }
  NamedAmounts consumed;
  if (!device.shareable) return consumed;
  for (const DeviceCapacity& capacity : device.capacity) {
    const auto asked = std::ranges::find(wanted, capacity.name, &NamedAmounts::value_type::first);
    const std::optional<Nanos> amount = asked == wanted.end() ? capacity.default_request.value_or(capacity.total)
                                                              : RoundRequest(capacity, asked->second);
    if (!amount || *amount > capacity.total) return std::nullopt;
    consumed.emplace_back(capacity.name, *amount);
  }
  return consumed;
}

}  // namespace muster
