#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json.h"
#include "simulator/world.h"

namespace muster {

// What a message must contain; or, for a phrase that starts with `!`, must not.
class Phrases {
 public:
  // From one string or a list. Throws FieldError.
  explicit Phrases(const Json& value);

  bool Match(std::string_view message) const;
  // Such as ` saying "a", lacking "b"`; empty if there are none.
  std::string Describe() const;

 private:
  std::vector<std::string> phrases_;
};

// Adds a failure for each field in `expected` that the status of the object `name` does not match.
void CompareStatus(const std::string& name, const std::optional<ObjectStatus>& status, const Json& expected,
                   std::vector<std::string>& failures);

}  // namespace muster
