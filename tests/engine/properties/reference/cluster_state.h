#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

#include "model/object.h"

namespace muster::properties {

// One event of a watch.
struct Fact {
  std::shared_ptr<const Object> object;
  bool gone = false;
};

// A set of objects: what the API server holds, or what an engine has been told. These tests use one namespace, so a
// kind and a name identify an object. A pointer lasts until the next fact about its object.
class ClusterState {
 public:
  static constexpr size_t kKinds = std::variant_size_v<Object>;

  void Take(const Fact& fact) {
    auto& objects = by_kind_[fact.object->index()];
    if (fact.gone) {
      objects.erase(RefOf(*fact.object).name);
    } else {
      objects.insert_or_assign(RefOf(*fact.object).name, fact.object);
    }
  }

  // Null if there is none.
  template <typename T>
  const T* Find(const std::string& name) const {
    const auto& objects = by_kind_[IndexOf<T>()];
    const auto found = objects.find(name);
    return found == objects.end() ? nullptr : std::get_if<T>(found->second.get());
  }

  // Null also if the name now belongs to another pod.
  const Pod* FindPod(const ObjectRef& ref) const {
    const Pod* pod = Find<Pod>(ref.name);
    return pod && pod->ref.uid == ref.uid ? pod : nullptr;
  }

  // By name.
  template <typename T>
  std::vector<const T*> All() const {
    std::vector<const T*> all;
    all.reserve(by_kind_[IndexOf<T>()].size());
    for (const auto& [name, object] : by_kind_[IndexOf<T>()]) all.push_back(std::get_if<T>(object.get()));
    return all;
  }

  // What a scheduler that starts now would list.
  std::vector<Fact> List() const {
    std::vector<Fact> facts;
    for (const auto& objects : by_kind_) {
      for (const auto& [name, object] : objects) facts.push_back({object});
    }
    return facts;
  }

 private:
  template <typename T, size_t kIndex = 0>
  static consteval size_t IndexOf() {
    if constexpr (std::is_same_v<T, std::variant_alternative_t<kIndex, Object>>) {
      return kIndex;
    } else {
      return IndexOf<T, kIndex + 1>();
    }
  }

  std::array<std::map<std::string, std::shared_ptr<const Object>>, kKinds> by_kind_;
};

}  // namespace muster::properties
