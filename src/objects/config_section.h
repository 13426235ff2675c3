#pragma once

// What the readers of the config file's sections share. All throw FieldError.

#include <functional>
#include <string_view>
#include <vector>

#include "formats/json.h"
#include "model/described_kind.h"
#include "model/rescheduling.h"
#include "model/time.h"

namespace muster {

// One key of the file. To add a setting, add a row to its section and to docs/reference.md.
struct ConfigKey {
  std::string_view name;
  std::function<void(const Json& value)> read;  // Not called for a missing key.
};

// Reads the keys in the order given, and refuses any other.
void ReadSection(const Json& section, const std::vector<ConfigKey>& keys);
Duration ReadPositiveDuration(const Json& value);
int ReadPercent(const Json& value);
std::optional<QueueOrder> ReadQueueOrder(const Json& value);
// A label selector, or just its labels.
LabelSelector ReadSelectorOrLabels(const Json& value);
// From the name of a time zone.
UtcOffsets ReadUtcOffsets(const Json& name);

// Sections with a file of their own.
std::vector<DescribedKind> ReadDescribedKinds(const Json& list);
void ReadGpuHealthSettings(const Json& section, GpuHealthSettings& health);
void ReadRescheduling(const Json& section, Rescheduling& rescheduling);

}  // namespace muster
