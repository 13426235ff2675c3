#include "objects/dra/versions.h"

#include <boost/json.hpp>

namespace muster {

std::string InDraVersion(std::string_view manifest, std::string_view api_version) {
  boost::json::value root = boost::json::parse(manifest);
  root.as_object()["apiVersion"] = api_version;
  if (!api_version.ends_with("/v1beta1")) return boost::json::serialize(root);

  // There the fields of `exactly` are the request's own.
  boost::json::value& claim = root.at("kind") == "ResourceClaim" ? root : root.at("spec");
  for (boost::json::value& entry : claim.at("spec").at("devices").at("requests").as_array()) {
    boost::json::object& request = entry.as_object();
    if (!request.contains("exactly")) continue;
    const boost::json::object exactly = request["exactly"].as_object();
    request.erase("exactly");
    request.insert(exactly.begin(), exactly.end());
  }
  return boost::json::serialize(root);
}

}  // namespace muster
