#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/pod.h"
#include "objects/fields.h"

namespace muster {

// The sorted names of the gangs in `ns` that Koordinator's `groups` annotation joins to `gang`, with its own.
// Empty if there is no other. Throws FieldError.
std::vector<std::string> ReadGangGroup(const Metadata& metadata, std::string_view ns, std::string_view gang);

// Makes a member of one gang, which needs `minimum` pods, a member of the whole group. Each gang is a role.
void JoinGangGroup(const std::vector<std::string>& gangs, std::optional<int> minimum, Membership& member);

}  // namespace muster
