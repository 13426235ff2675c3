#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace muster {

// A key by which `rack-2` sorts before `rack-10`.
inline std::string NaturalKey(std::string_view name) {
  std::string key;
  while (!name.empty()) {
    const size_t digits = std::min(name.find_first_not_of("0123456789"), name.size());
    if (digits > 0) key.append({'0', static_cast<char>(std::min<size_t>(digits, 127))});
    key += name.substr(0, std::max<size_t>(digits, 1));
    name.remove_prefix(std::max<size_t>(digits, 1));
  }
  return key;
}

// `key_of` is called once for each item.
template <typename Item, typename KeyOf>
void SortByKey(std::vector<Item>& items, KeyOf key_of) {
  std::vector<std::pair<decltype(key_of(items[0])), size_t>> keys;
  keys.reserve(items.size());
  for (const Item& item : items) keys.emplace_back(key_of(item), keys.size());
  std::sort(keys.begin(), keys.end());
  std::vector<Item> sorted;
  sorted.reserve(items.size());
  for (const auto& [key, index] : keys) sorted.push_back(std::move(items[index]));
  items = std::move(sorted);
}

}  // namespace muster
