#include "model/labels.h"

#include <algorithm>
#include <charconv>

namespace muster {
namespace {

// Keys and values each end in a NUL, which no label may contain.
std::string_view TakeField(std::string_view& packed) {
  const std::string_view field = packed.substr(0, packed.find('\0'));
  packed.remove_prefix(field.size() + 1);
  return field;
}

std::optional<int64_t> LabelNumber(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

bool AllAccept(const std::vector<Requirement>& requirements, const Labels& labels) {
  return std::ranges::all_of(requirements, [&](const Requirement& r) { return r.Accepts(labels.Find(r.key)); });
}

}  // namespace

Labels::Labels(std::vector<Item> items) {
  std::ranges::stable_sort(items, {}, &Item::first);
  size_t size = 0;
  for (const auto& [key, value] : items) size += key.size() + value.size() + 2;
  packed_.reserve(size);
  for (size_t i = 0; i < items.size(); ++i) {
    if (i + 1 < items.size() && items[i + 1].first == items[i].first) continue;
    for (std::string_view field : {items[i].first, items[i].second}) {
      packed_.append(field.substr(0, field.find('\0'))).push_back('\0');
    }
  }
}

std::optional<std::string_view> Labels::Find(std::string_view key) const {
  for (std::string_view rest = packed_; !rest.empty();) {
    const std::string_view name = TakeField(rest);
    const std::string_view value = TakeField(rest);
    if (name == key) return value;
  }
  return std::nullopt;
}

std::vector<Labels::Item> Labels::Items() const {
  std::vector<Item> items;
  for (std::string_view rest = packed_; !rest.empty();) {
    const std::string_view key = TakeField(rest);
    items.emplace_back(key, TakeField(rest));
  }
  return items;
}

bool Requirement::Accepts(std::optional<std::string_view> value) const {
  const auto listed = [&] { return value && std::ranges::find(values, *value) != values.end(); };
  switch (op) {
    case Op::kIn:
      return listed();
    case Op::kNotIn:
      return !listed();
    case Op::kExists:
      return value.has_value();
    case Op::kDoesNotExist:
      return !value;
    case Op::kGt:
    case Op::kLt:
      break;
  }
  if (!value || values.size() != 1) return false;
  const std::optional<int64_t> have = LabelNumber(*value);
  const std::optional<int64_t> bound = LabelNumber(values[0]);
  return have && bound && (op == Op::kGt ? *have > *bound : *have < *bound);
}

bool LabelSelector::Matches(const Labels& labels) const { return AllAccept(requirements, labels); }

bool NodeSelectorTerm::Matches(std::string_view node_name, const Labels& node_labels) const {
  if (labels.empty() && fields.empty()) return false;
  return AllAccept(labels, node_labels) && std::ranges::all_of(fields, [&](const Requirement& field) {
           return field.key == "metadata.name" && field.Accepts(node_name);
         });
}

bool NodeSelector::Matches(std::string_view node_name, const Labels& node_labels) const {
  return std::ranges::any_of(terms, [&](const NodeSelectorTerm& term) { return term.Matches(node_name, node_labels); });
}

}  // namespace muster
