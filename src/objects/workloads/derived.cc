#include "objects/workloads/derived.h"

#include <boost/json.hpp>
#include <utility>

#include "objects/fields.h"

namespace muster {

boost::json::object Editable(const Json& mapping) {
  if (mapping.Fields().empty()) return {};
  boost::json::error_code error;
  boost::json::parse_options options;
  options.max_depth = 100;
  boost::json::value value = boost::json::parse(mapping.Dump(), error, {}, options);
  if (error) mapping.Fail("no workload can be made from this: " + error.message());
  return std::move(value.get_object());
}

boost::json::object& MappingAt(boost::json::object& parent, std::string_view key) {
  boost::json::value& value = parent[key];
  return value.is_object() ? value.get_object() : value.emplace_object();
}

std::string DerivedWorkload(const Json& owner, std::string_view api_version, std::string_view kind,
                            std::string_view name, const boost::json::object& metadata, boost::json::object spec) {
  const ObjectRef ref = ReadNamespacedRef(owner["kind"].String(), owner);
  boost::json::object own{{"name", name}, {"namespace", ref.ns}};
  for (const char* key : {"labels", "annotations"}) {
    if (const boost::json::value* mapping = metadata.if_contains(key)) own[key] = *mapping;
  }
  own["ownerReferences"].emplace_array().push_back(boost::json::object{{"apiVersion", owner["apiVersion"].String()},
                                                                       {"kind", ref.kind},
                                                                       {"name", ref.name},
                                                                       {"uid", ref.uid},
                                                                       {"controller", true}});
  return boost::json::serialize(boost::json::object{
      {"apiVersion", api_version}, {"kind", kind}, {"metadata", std::move(own)}, {"spec", std::move(spec)}});
}

}  // namespace muster
