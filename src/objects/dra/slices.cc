#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "objects/dra/parts.h"
#include "objects/fields.h"
#include "objects/gpus/vendors.h"
#include "objects/selectors.h"

namespace muster {
namespace {

// Unset if `owner` says nothing of nodes.
std::optional<DeviceReach> ReadReach(const Json& owner) {
  DeviceReach reach{std::string(owner["nodeName"].String()), ReadNodeSelector(owner["nodeSelector"])};
  return reach != DeviceReach{} || owner["allNodes"].Bool() ? std::optional(reach) : std::nullopt;
}

// `type` is a field's name in the singular.
DeviceAttribute::Value ReadAttributeValue(std::string_view type, const Json& value) {
  if (type == "int") return value.Int().value_or(0);
  if (type == "bool") return value.Bool();
  if (type == "string") return std::string(ReadText(value));
  return DeviceAttribute::Version{std::string(ReadText(value))};
}

// Unset for a type that Muster does not know. A selector that reads it then reports a missing key.
std::optional<DeviceAttribute> ReadAttribute(std::string name, const Json& fields) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kTypes = {
      {{"int", "ints"}, {"bool", "bools"}, {"string", "strings"}, {"version", "versions"}}};
  DeviceAttribute attribute{.name = std::move(name)};
  for (const auto& [one, many] : kTypes) {
    if (const Json value = fields[one]) {
      attribute.value = ReadAttributeValue(one, value);
      return attribute;
    }
    for (const Json& item : fields[many].Items()) attribute.list.push_back(ReadAttributeValue(one, item));
    if (!attribute.list.empty()) return attribute;
  }
  return std::nullopt;
}

DeviceCapacity ReadDeviceCapacity(std::string_view name, const Json& entry) {
  const Json policy = entry["requestPolicy"];
  DeviceCapacity capacity{.name = std::string(name),
                          .total = *ReadNanos(Required(entry, "value")),
                          .default_request = ReadNanos(policy["default"]),
                          .min = ReadNanos(policy["validRange"]["min"]).value_or(0),
                          .max = ReadNanos(policy["validRange"]["max"]),
                          .step = ReadNanos(policy["validRange"]["step"]).value_or(0)};
  for (const Json& value : policy["validValues"].Items()) capacity.valid_values.push_back(ReadNanos(value).value_or(0));
  std::ranges::sort(capacity.valid_values);
  return capacity;
}

NamedAmounts ReadCounters(const Json& sets, std::string_view name_field) {
  NamedAmounts counters;
  for (const Json& set : sets.Items()) {
    for (const auto& [name, counter] : set["counters"].Fields()) {
      counters.emplace_back(fmt::format("{}/{}", Required(set, name_field).String(), name),
                            *ReadNanos(Required(counter, "value")));
    }
  }
  return counters;
}

Device ReadDevice(const Json& entry, std::string_view driver) {
  const Json fields = FirstOf(entry["basic"], entry);  // As in v1beta1.
  Device device{.name = std::string(Required(entry, "name").String()),
                .counters = ReadCounters(fields["consumesCounters"], "counterSet"),
                .reach = ReadReach(fields),
                .shareable = fields["allowMultipleAllocations"].Bool(),
                .binds_to_node = fields["bindsToNode"].Bool(),
                .has_binding_conditions = !fields["bindingConditions"].Items().empty()};
  device.kind = KindOfDevice(driver, device.name);
  for (const auto& [name, attribute] : fields["attributes"].Fields()) {
    const bool qualified = name.find('/') != std::string_view::npos;
    if (auto read = ReadAttribute(qualified ? std::string(name) : fmt::format("{}/{}", driver, name), attribute)) {
      device.attributes.push_back(std::move(*read));
    }
  }
  for (const Json& set : fields["consumesCounters"].Items()) {
    device.has_compatibility_groups |= !set["compatibilityGroups"].Items().empty();
  }
  for (const auto& [name, capacity] : fields["capacity"].Fields()) {
    device.capacity.push_back(ReadDeviceCapacity(name, capacity));
  }
  for (const Json& item : fields["taints"].Items()) {
    if (std::optional<Taint> taint = ReadDeviceTaint(item)) device.taints.push_back(std::move(*taint));
  }
  return device;
}

}  // namespace

ResourceSlice ReadResourceSlice(const Json& object) {
  const Json spec = Required(object, "spec");
  const Json pool = Required(spec, "pool");
  const std::optional<DeviceReach> reach = ReadReach(spec);
  ResourceSlice slice{.ref = ReadClusterRef("resource.k8s.io/ResourceSlice", object),
                      .driver = std::string(Required(spec, "driver").String()),
                      .pool = std::string(Required(pool, "name").String()),
                      .generation = pool["generation"].Int().value_or(0),
                      .slices_in_pool = pool["resourceSliceCount"].Int().value_or(0),
                      .reach = reach.value_or(DeviceReach{}),
                      .counters = ReadCounters(spec["sharedCounters"], "name"),
                      .skipped_node_operations = spec["skipNodeOperations"].Strings()};
  for (const Json& entry : spec["devices"].Items()) {
    slice.devices.push_back(ReadDevice(entry, slice.driver));
    if (!reach && !slice.devices.back().reach) {
      entry.Fail("the device or its slice needs one of nodeName, nodeSelector and allNodes");
    }
  }
  return slice;
}

}  // namespace muster
