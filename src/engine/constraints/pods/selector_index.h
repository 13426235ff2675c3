#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/labels.h"

namespace muster {

// The `key = value` requirements of a selector. Only labels with exactly these values can match it.
struct Anchor {
  // Each is joined, with a null character after every item.
  std::string keys;
  std::string values;

  explicit Anchor(const LabelSelector& selector) {
    for (const Requirement& requirement : selector.requirements) {
      if (requirement.op != Requirement::Op::kIn || requirement.values.size() != 1) continue;
      keys.append(requirement.key).push_back('\0');
      values.append(requirement.values[0]).push_back('\0');
    }
  }

  // What `values` must be for a selector anchored on `keys` to match. Nothing if a key is missing.
  static std::optional<std::string> ValuesOf(std::string_view keys, const Labels& labels) {
    std::string joined;
    for (; !keys.empty(); keys.remove_prefix(keys.find('\0') + 1)) {
      const std::optional<std::string_view> value = labels.Find(keys.substr(0, keys.find('\0')));
      if (!value) return std::nullopt;
      joined.append(*value).push_back('\0');
    }
    return joined;
  }
};

// Items filed under selectors. Finding those that may match a pod costs one look-up for each distinct set of keys:
// a thousand jobs that each select their own `job-name` cost as much as one.
template <typename Item>
class SelectorIndex {
 public:
  // The items under `anchor`. Call Prune after leaving it empty.
  std::vector<Item>& At(const Anchor& anchor) { return by_keys_[anchor.keys][anchor.values]; }

  void Prune(const Anchor& anchor) {
    auto& by_values = by_keys_[anchor.keys];
    if (by_values[anchor.values].empty()) by_values.erase(anchor.values);
    if (by_values.empty()) by_keys_.erase(anchor.keys);
  }

  bool HasKeys(const std::string& keys) const { return by_keys_.contains(keys); }

  // Visits at least every item whose selector matches `labels`.
  template <typename Visit>
  void ForCandidates(const Labels& labels, Visit visit) const {
    for (const auto& [keys, by_values] : by_keys_) {
      const std::optional<std::string> values = Anchor::ValuesOf(keys, labels);
      const auto found = values ? by_values.find(*values) : by_values.end();
      if (found != by_values.end()) std::ranges::for_each(found->second, visit);
    }
  }

 private:
  std::map<std::string, boost::unordered_flat_map<std::string, std::vector<Item>>> by_keys_;
};

}  // namespace muster
