#include "simulator/merge_patch.h"

#include <boost/json.hpp>

#include "formats/document.h"

namespace muster {
namespace {

void MergeInto(boost::json::value& target, const boost::json::value& patch) {
  if (!patch.is_object()) {
    target = patch;
    return;
  }
  boost::json::object& fields = target.is_object() ? target.get_object() : target.emplace_object();
  for (const auto& entry : patch.get_object()) {
    if (entry.value().is_null()) {
      fields.erase(entry.key());
    } else {
      MergeInto(fields[entry.key()], entry.value());
    }
  }
}

boost::json::value ParseForPatch(std::string_view text) {
  return boost::json::parse(text, {}, {.max_depth = 2 * kMaxNesting});
}

}  // namespace

std::string MergePatch(std::string_view target, std::string_view patch) {
  boost::json::value merged = ParseForPatch(target);
  MergeInto(merged, ParseForPatch(patch));
  return boost::json::serialize(merged);
}

std::string WithMetadata(std::string_view object, std::string_view field, std::string_view value) {
  return MergePatch(object,
                    boost::json::serialize(boost::json::object{{"metadata", boost::json::object{{field, value}}}}));
}

}  // namespace muster
