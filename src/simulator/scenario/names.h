#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json.h"
#include "objects/fields.h"

namespace muster {

// The names in a list, or in a string with spaces between them. `w-0..2` stands for w-0, w-1 and w-2.
// These throw FieldError, at `source`.
std::vector<std::string> ReadNames(const Json& source);
std::vector<std::string> SplitNames(std::string_view text, const Json& source);

// A list's items, or any other value alone.
std::vector<Json> OneOrMany(const Json& value);

// `namespace/name`, in the namespace `default` unless it gives one.
std::string PodPath(const std::string& name);

// What the reader for each key of `mapping` makes of its value, in the order written. Refuses other keys.
template <typename Result>
std::vector<Result> ReadByKey(const Json& mapping,
                              const std::map<std::string_view, std::function<Result(const Json&)>>& readers) {
  std::vector<std::string_view> keys;
  keys.reserve(readers.size());
  for (const auto& reader : readers) keys.push_back(reader.first);
  RefuseUnknownKeys(mapping, keys);
  std::vector<Result> results;
  for (const auto& [key, value] : mapping.Fields()) {
    if (!value) value.Fail("expected a value");
    results.push_back(readers.at(key)(value));
  }
  return results;
}

}  // namespace muster
