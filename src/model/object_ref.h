#pragma once

#include <string>

namespace muster {

// Names one object in the API server.
struct ObjectRef {
  // `Pod` in the core group, `kubeflow.org/TFJob` in any other: several unrelated kinds share a name.
  std::string kind;
  std::string ns;  // Empty for a cluster-scoped object.
  std::string name;
  std::string uid;  // Empty in a reference by name.

  bool empty() const { return name.empty(); }
  // Equal for every object that has had this name.
  std::string Key() const { return kind + '/' + ns + '/' + name; }
  // As kubectl shows it: `namespace/name`.
  std::string Path() const { return ns.empty() ? name : ns + '/' + name; }
  bool operator==(const ObjectRef&) const = default;
};

}  // namespace muster
