#include "objects/writes/patch.h"

#include <array>
#include <utility>

namespace muster {
namespace {

// A merge patch keeps the keys of a map that it does not mention.
boost::json::value Replacing(const boost::json::value& old, boost::json::value wanted) {
  if (old.is_object() && wanted.is_object()) {
    for (const auto& field : old.get_object()) wanted.get_object().emplace(field.key(), nullptr);
  }
  return wanted;
}

bool HasField(const boost::json::value& entry, std::string_view key, std::string_view text) {
  const boost::json::value* value = entry.is_object() ? entry.get_object().if_contains(key) : nullptr;
  return value != nullptr && value->is_string() && value->get_string() == text;
}

}  // namespace

Write PatchWrite(const std::string& object_path, const Change& change) {
  return {.method = "PATCH",
          .path = object_path + (change.status_subresource ? "/status" : ""),
          .content_type = "application/merge-patch+json",
          .body = change.patch};
}

Change GuardedPatch(const Json& current, boost::json::object patch) {
  if (!patch.contains("metadata")) patch["metadata"].emplace_object();
  patch["metadata"].as_object()["resourceVersion"] = current["metadata"]["resourceVersion"].String();
  return {.need = Change::Need::kPatch, .patch = boost::json::serialize(patch)};
}

Change PatchStatus(const Json& current, const boost::json::object& fields, bool subresource) {
  boost::json::object changed;
  for (const auto& field : fields) {
    const boost::json::value old = ToJsonValue(current["status"][field.key()]);
    if (old != field.value()) changed[field.key()] = Replacing(old, field.value());
  }
  if (changed.empty()) return {};
  boost::json::object patch;
  patch["status"] = std::move(changed);
  Change change = GuardedPatch(current, std::move(patch));
  change.status_subresource = subresource;
  return change;
}

boost::json::value ToJsonValue(const Json& value) {
  boost::json::error_code error;
  boost::json::value parsed = boost::json::parse(value.Dump(), error);
  if (error) value.Fail(error.message());
  return parsed;
}

boost::json::object QuantitiesJson(const Resources& resources) {
  boost::json::object quantities;
  for (const auto& [name, amount] : resources) quantities[name] = FormatAmount(name, amount);
  return quantities;
}

boost::json::array RequirementsJson(const std::vector<Requirement>& requirements) {
  constexpr std::array kOperators = {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"};
  boost::json::array list;
  for (const Requirement& r : requirements) {
    list.push_back({{"key", r.key},
                    {"operator", kOperators[static_cast<size_t>(r.op)]},
                    {"values", boost::json::value_from(r.values)}});
  }
  return list;
}

boost::json::object NodeSelectorJson(const NodeSelector& selector) {
  boost::json::object json;
  boost::json::array& terms = json["nodeSelectorTerms"].emplace_array();
  for (const NodeSelectorTerm& term : selector.terms) {
    terms.push_back(
        {{"matchExpressions", RequirementsJson(term.labels)}, {"matchFields", RequirementsJson(term.fields)}});
  }
  return json;
}

ConditionList::ConditionList(const Json& current, Time now) : now_(now) {
  for (const Json& entry : current.Items()) entries_.push_back(ToJsonValue(entry));
}

size_t ConditionList::IndexOf(std::string_view type) const {
  size_t index = 0;
  while (index < entries_.size() && !HasField(entries_[index], "type", type)) ++index;
  return index;
}

bool ConditionList::IsTrue(std::string_view type) const {
  const size_t index = IndexOf(type);
  return index < entries_.size() && HasField(entries_[index], "status", "True");
}

boost::json::object& ConditionList::Set(const StatusCondition& condition) {
  const size_t index = IndexOf(condition.type);
  if (index == entries_.size()) entries_.emplace_back(boost::json::object_kind);
  const std::string_view status = condition.status ? "True" : "False";
  const bool flipped = !HasField(entries_[index], "status", status);
  boost::json::object& entry = entries_[index].get_object();
  entry["type"] = condition.type;
  entry["status"] = status;
  entry["reason"] = condition.reason;
  entry["message"] = condition.message;
  if (flipped || entry["lastTransitionTime"].is_null()) entry["lastTransitionTime"] = FormatTime(now_);
  return entry;
}

void ConditionList::Remove(std::string_view type) {
  if (const size_t index = IndexOf(type); index < entries_.size()) entries_.erase(entries_.begin() + index);
}

boost::json::value ConditionList::json() const {
  if (entries_.empty()) return nullptr;
  return entries_;
}

}  // namespace muster
