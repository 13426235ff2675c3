#pragma once

// For operators that create other workloads. Everything here throws FieldError.

#include <boost/json/object.hpp>
#include <string>
#include <string_view>

#include "formats/json.h"

namespace muster {

// A mapping to edit; empty for a missing one.
boost::json::object Editable(const Json& mapping);
// The mapping at `key`, which is made if there is none.
boost::json::object& MappingAt(boost::json::object& parent, std::string_view key);

// The manifest of a workload that `owner` controls, with the labels and annotations of `metadata`.
std::string DerivedWorkload(const Json& owner, std::string_view api_version, std::string_view kind,
                            std::string_view name, const boost::json::object& metadata, boost::json::object spec);

}  // namespace muster
