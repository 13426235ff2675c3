#include "objects/kinds.h"

#include <stdexcept>
#include <utility>

#include "objects/api.h"
#include "objects/fields.h"

namespace muster {
namespace {

ObjectRef SalvageRef(const Kind& kind, const Json& object) {
  try {
    return (kind.namespaced ? ReadNamespacedRef : ReadClusterRef)(kind.QualifiedName(), object);
  } catch (const FieldError&) {
    return {.kind = kind.QualifiedName()};
  }
}

std::vector<Kind>& KindTable() {
  static std::vector<Kind> kinds = [] {
    std::vector<Kind> all;
    for (const Api& api : AllApis()) all.insert(all.end(), api.kinds.begin(), api.kinds.end());
    all.reserve(all.size() + kMostAddedKinds);  // Pointers to kinds are kept, so the table must never move.
    return all;
  }();
  return kinds;
}

}  // namespace

std::string Kind::QualifiedName() const {
  return group.empty() ? std::string(name) : std::string(group) + '/' + std::string(name);
}

std::span<const Kind> AllKinds() { return KindTable(); }

void AddKind(Kind kind) {
  std::vector<Kind>& kinds = KindTable();
  if (const Kind* known = FindKind(kind.QualifiedName())) {
    kinds[known - kinds.data()] = std::move(kind);
  } else if (kinds.size() < kinds.capacity()) {
    kinds.push_back(std::move(kind));
  } else {
    throw std::length_error("too many kinds are described");
  }
}

const Kind* FindKind(std::string_view qualified_name) {
  // `group/Kind` gives its group just as `group/version` does.
  return FindKind(qualified_name, qualified_name.substr(qualified_name.find('/') + 1));
}

const Kind* FindKind(std::string_view api_version, std::string_view name) {
  const size_t slash = api_version.find('/');
  const std::string_view group = api_version.substr(0, slash == std::string_view::npos ? 0 : slash);
  for (const Kind& kind : AllKinds()) {
    if (kind.name == name && kind.group == group) return &kind;
  }
  return nullptr;
}

Object ReadLeniently(const Kind& kind, const Json& object) {
  std::string problem;
  try {
    return kind.read(object);
  } catch (const FieldError& error) {
    problem = error.Describe(object);
  }
  Object blank = kind.blank(SalvageRef(kind, object), std::move(problem));
  try {
    if (kind.salvage != nullptr) kind.salvage(object, blank);
  } catch (const FieldError&) {
    return blank;  // It keeps what was read so far, and already names a fault.
  }
  return blank;
}

}  // namespace muster
