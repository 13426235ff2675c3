#pragma once

// Readers for the kinds of value that many APIs share. All throw FieldError at the offending value.

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/json.h"
#include "model/labels.h"
#include "model/object_ref.h"
#include "model/resources.h"
#include "model/time.h"

namespace muster {

// Valid, perhaps in a newer Kubernetes, but not something that Muster can honour.
class UnsupportedField : public FieldError {
 public:
  using FieldError::FieldError;
};

// The labels and annotations of an object or template.
struct Metadata {
  explicit Metadata(const Json& metadata) : labels(metadata["labels"]), annotations(metadata["annotations"]) {}
  // The annotation, else the label.
  Json Either(std::string_view key) const;

  Json labels;
  Json annotations;
};

// `first` if it is present.
inline Json FirstOf(const Json& first, const Json& second) { return first ? first : second; }
// `parent[key]`, which must be present.
Json Required(const Json& parent, std::string_view key);
// Fails at the first key of `mapping` that is not `known`, and suggests the nearest that is.
void RefuseUnknownKeys(const Json& mapping, const std::vector<std::string_view>& known);
// The one of `names` that the fewest edits turn `word` into. Requires: there is one.
std::string_view NearestName(std::string_view word, const std::vector<std::string_view>& names);

std::string_view ReadNamespace(const Json& object);
ObjectRef ReadClusterRef(std::string_view kind, const Json& object);
ObjectRef ReadNamespacedRef(std::string_view kind, const Json& object);
// The epoch when the object has yet to be stored.
Time ReadCreated(const Json& object);
std::string ReadControllerUid(const Json& object);
// The object that controls the one with this metadata, by name; empty if none does.
ObjectRef ReadController(const Json& metadata, std::string_view ns);
// Whether a workload's conditions say that it has succeeded or failed.
bool HasEnded(const Json& workload);
// The entry of `status.conditions` with this type, or a missing value.
Json FindCondition(const Json& status, std::string_view type);

// The value of a label or annotation, which YAML makes easy to write as a number or boolean by mistake.
std::string_view ReadText(const Json& value);
Labels ReadLabels(const Json& mapping);
// A whole number from `least` up that fits in 32 bits; ReadCountText takes it as a string.
std::optional<int> ReadCount(const Json& value, int least = 0);
std::optional<int> ReadCountText(const Json& value, int least = 0);
// Unset for a missing value or 0.
std::optional<Duration> ReadSeconds(const Json& value);
std::optional<Duration> ReadDuration(const Json& value);
std::optional<Time> ReadTime(const Json& value);
// A quantity that is not negative, as an amount of `resource`. 0 for a missing value.
int64_t ReadAmount(std::string_view resource, const Json& value);
// For a node, a queue and the like. Fails past kMostListedResources.
inline constexpr size_t kMostListedResources = 1000;
Resources ReadResources(const Json& mapping);
// The items of a comma-separated string, without surrounding spaces or empty ones.
std::vector<std::string> ReadCommaList(const Json& value);
std::vector<std::string> Split(std::string_view text, char separator);
std::string LowerCase(std::string_view text);

// `expected a, b or c, found "d"`.
std::string ExpectedOneOf(const std::vector<std::string_view>& names, std::string_view found);

// What `choices` gives for a string; `otherwise` for a missing or empty one. Throws `Error` for any other.
template <typename T, typename Error = FieldError>
T ReadChoice(const Json& value, T otherwise, std::initializer_list<std::pair<std::string_view, T>> choices) {
  const std::string_view text = ReadText(value);
  if (text.empty()) return otherwise;
  for (const auto& [name, choice] : choices) {
    if (name == text) return choice;
  }
  std::vector<std::string_view> names;
  for (const auto& choice : choices) names.push_back(choice.first);
  throw Error(value, ExpectedOneOf(names, text));
}

}  // namespace muster
