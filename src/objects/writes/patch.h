#pragma once

#include <boost/json.hpp>
#include <string>
#include <vector>

#include "formats/json.h"
#include "model/labels.h"
#include "model/resources.h"
#include "model/time.h"
#include "objects/writes/amendment.h"

// For the files of this folder.

namespace muster {

// Sends `patch` on condition that the object is still as in `current`.
Change GuardedPatch(const Json& current, boost::json::object patch);

// Makes each listed field of the status equal to its value here, and leaves the others. Null removes a field.
Change PatchStatus(const Json& current, const boost::json::object& fields, bool subresource = true);

boost::json::value ToJsonValue(const Json& value);
boost::json::object QuantitiesJson(const Resources& resources);
boost::json::array RequirementsJson(const std::vector<Requirement>& requirements);
boost::json::object NodeSelectorJson(const NodeSelector& selector);

struct StatusCondition {
  std::string type;
  bool status = false;
  std::string reason;
  std::string message;
};

// A status's conditions, in their order, with other writers' entries kept as they are.
class ConditionList {
 public:
  ConditionList(const Json& current, Time now);

  bool IsTrue(std::string_view type) const;
  // `lastTransitionTime` moves only when the status does. Returns the entry, for fields that one API adds.
  boost::json::object& Set(const StatusCondition& condition);
  void Remove(std::string_view type);
  // Null when there are none.
  boost::json::value json() const;

 private:
  size_t IndexOf(std::string_view type) const;

  boost::json::array entries_;
  Time now_;
};

}  // namespace muster
