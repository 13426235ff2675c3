#include <algorithm>
#include <array>

#include "cel/library/library.h"

namespace muster::cel {
namespace {

bool Precedes(const Value& a, const Value& b) {
  const std::partial_ordering order = Compare(a, b);
  if (order == std::partial_ordering::unordered) throw Error("NaN cannot be ordered");
  return std::is_lt(order);
}

Arguments NotEmpty(Arguments list) {
  if (list.empty()) throw Error("an empty list has no least or greatest item");
  return list;
}

bool Holds(const List& list, const Value& item) { return std::ranges::find(list, item) != list.end(); }

bool HoldsAll(const List& list, const List& items) {
  return std::ranges::all_of(items, [&](const Value& item) { return Holds(list, item); });
}

Value Total(const List& list) {
  if (list.empty()) return int64_t{0};
  if (list[0].Is<std::string>() || list[0].Is<List>()) throw Error("sum needs numbers");
  Value total = list[0];
  for (size_t i = 1; i < list.size(); ++i) {
    const std::array<Value, 2> terms{total, list[i]};
    total = ChooseOverload(FindOverloads("+", /*method=*/false, 2), terms).run(terms);
  }
  return total;
}

void AddSets(Library& library) {
  const auto intersects = [](const List& a, const List& b) {
    return std::ranges::any_of(a, [&](const Value& item) { return Holds(b, item); });
  };
  const auto equivalent = [](const List& a, const List& b) { return HoldsAll(a, b) && HoldsAll(b, a); };
  library.Function("sets.contains", [](const List& a, const List& b) { return HoldsAll(a, b); }).quadratic = true;
  library.Function("sets.intersects", intersects).quadratic = true;
  library.Function("sets.equivalent", equivalent).quadratic = true;
}

void AddRearrangements(Library& library) {
  library.Method("reverse", [](const List& list) { return List(list.rbegin(), list.rend()); });
  library.Method("sort", [](List list) {
    std::ranges::stable_sort(list, Precedes);
    return list;
  });
  library.Method("slice", [](const List& list, int64_t start, int64_t end) {
    if (start < 0 || start > end || end > std::ssize(list)) throw Error("the slice is out of bounds");
    return List(list.begin() + start, list.begin() + end);
  });
  const auto distinct = [](const List& list) {
    List firsts;
    for (const Value& item : list) {
      if (!Holds(firsts, item)) firsts.push_back(item);
    }
    return firsts;
  };
  library.Method("distinct", distinct).quadratic = true;
}

}  // namespace

void AddCollections(Library& library) {
  AddSets(library);
  AddRearrangements(library);
  const auto list_size = [](const List& list) -> int64_t { return std::ssize(list); };
  const auto map_size = [](const Map& map) -> int64_t { return std::ssize(map.entries); };
  library.Function("size", list_size);
  library.Function("size", map_size);
  library.Method("size", list_size);
  library.Method("size", map_size);
  // So that a selector goes on working when a driver turns an attribute into a list.
  library.Method("includes", [](const Value& whole, const Value& item) {
    return whole.Is<List>() ? Holds(whole.As<List>(), item) : whole == item;
  });
  library.Method("isSorted", [](const List& list) { return std::ranges::is_sorted(list, Precedes); });
  library.Method("min", [](const List& list) { return *std::ranges::min_element(NotEmpty(list), Precedes); });
  library.Method("max", [](const List& list) { return *std::ranges::max_element(NotEmpty(list), Precedes); });
  library.Method("sum", [](const List& list) { return Total(list); });
  library.Method("indexOf", [](const List& list, const Value& item) -> int64_t {
    const auto found = std::ranges::find(list, item);
    return found == list.end() ? -1 : found - list.begin();
  });
  library.Method("lastIndexOf", [](const List& list, const Value& item) -> int64_t {
    return list.rend() - std::find(list.rbegin(), list.rend(), item) - 1;
  });
}

}  // namespace muster::cel
