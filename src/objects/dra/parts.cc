#include "objects/dra/parts.h"

#include <fmt/format.h>

#include "objects/fields.h"

namespace muster {

std::optional<Nanos> ReadNanos(const Json& value) {
  if (!value) return std::nullopt;
  const std::optional<Nanos> amount = ParseNanos(value.Scalar());
  if (!amount || *amount < 0) value.Fail(fmt::format("expected a quantity such as 40Gi, found \"{}\"", value.Scalar()));
  return amount;
}

std::vector<std::string> ReadCelSelectors(const Json& selectors) {
  std::vector<std::string> expressions;
  for (const Json& selector : selectors.Items()) {
    expressions.emplace_back(Required(Required(selector, "cel"), "expression").String());
  }
  return expressions;
}

std::vector<DeviceConfig> ReadDeviceConfig(const Json& entries) {
  std::vector<DeviceConfig> config;
  for (const Json& entry : entries.Items()) {
    config.push_back({.from_class = entry["source"].String() == "FromClass",
                      .requests = entry["requests"].Strings(),
                      .opaque = Required(entry, "opaque").Dump()});
  }
  return config;
}

std::optional<Taint> ReadDeviceTaint(const Json& taint) {
  const std::string_view effect = taint["effect"].String();
  if (effect != "NoSchedule" && effect != "NoExecute") return std::nullopt;
  return Taint{.key = std::string(Required(taint, "key").String()),
               .value = std::string(ReadText(taint["value"])),
               .effect = effect == "NoExecute" ? Taint::Effect::kNoExecute : Taint::Effect::kNoSchedule};
}

}  // namespace muster
