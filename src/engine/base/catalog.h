#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <variant>

#include "model/demands.h"
#include "model/object.h"
#include "model/pod.h"

namespace muster {

// The objects of one kind, by `namespace/name`, or by name if they have no namespace.
template <typename T>
class Catalog {
 public:
  // Both are false, and do nothing, for an object of another kind.
  bool Set(const Object& object) {
    const T* item = std::get_if<T>(&object);
    if (item != nullptr) items_.insert_or_assign(item->ref.Path(), *item);
    return item != nullptr;
  }
  bool Forget(const Object& object) {
    const T* item = std::get_if<T>(&object);
    return item != nullptr && items_.erase(item->ref.Path()) > 0;
  }

  // Null if unknown. The object keeps its address until it is forgotten.
  const T* Find(std::string_view path) const {
    const auto found = items_.find(path);
    return found == items_.end() ? nullptr : &found->second;
  }

  bool empty() const { return items_.empty(); }
  // Pairs of path and object, in order of path.
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }

 private:
  std::map<std::string, T, std::less<>> items_;
};

// The path of a claim that `pod` names.
inline std::string PathOf(const Pod& pod, const ClaimUse& use) {
  return pod.ref.ns.empty() ? use.name : pod.ref.ns + '/' + use.name;
}

}  // namespace muster
