#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace muster {

// An object's labels, sorted and packed into one string: a cluster has a set for every pod.
class Labels {
 public:
  using Item = std::pair<std::string_view, std::string_view>;

  Labels() = default;
  Labels(std::initializer_list<Item> items) : Labels(std::vector<Item>(items)) {}
  // Of two items with one key, the later wins.
  explicit Labels(std::vector<Item> items);

  std::optional<std::string_view> Find(std::string_view key) const;
  std::vector<Item> Items() const;
  // Equal for equal label sets; for use as a map key.
  std::string_view packed() const { return packed_; }
  bool operator==(const Labels&) const = default;

 private:
  std::string packed_;
};

struct Requirement {
  enum class Op : uint8_t { kIn, kNotIn, kExists, kDoesNotExist, kGt, kLt };
  std::string key;
  Op op = Op::kIn;
  std::vector<std::string> values;

  // `value` is what the object has under `key`.
  bool Accepts(std::optional<std::string_view> value) const;
  bool operator==(const Requirement&) const = default;
};

// All requirements must hold, so an empty selector matches everything.
struct LabelSelector {
  std::vector<Requirement> requirements;

  bool Matches(const Labels& labels) const;
  bool operator==(const LabelSelector&) const = default;
};

// A term with no requirement matches no node.
struct NodeSelectorTerm {
  std::vector<Requirement> labels;
  std::vector<Requirement> fields;  // Only `metadata.name` exists.

  bool Matches(std::string_view node_name, const Labels& node_labels) const;
  bool operator==(const NodeSelectorTerm&) const = default;
};

// Any one term must match.
struct NodeSelector {
  std::vector<NodeSelectorTerm> terms;

  bool Matches(std::string_view node_name, const Labels& node_labels) const;
  bool operator==(const NodeSelector&) const = default;
};

}  // namespace muster
