#pragma once

#include <map>
#include <memory>
#include <string>

#include "model/demands.h"
#include "model/gpu.h"
#include "model/settings.h"

namespace muster {

// The resource classes. Admission has written into a pod all that placing it takes, so these matter only for pods that
// have not been through it: those that do not exist yet, and those that missed it.
class GpuClasses {
 public:
  explicit GpuClasses(const Settings& settings) : settings_(settings) {}

  void Set(ResourceClass added);
  void Remove(const std::string& name) { classes_.erase(name); }

  const ResourceClass* Find(const std::string& name) const {
    const auto found = classes_.find(name);
    return found == classes_.end() ? nullptr : &found->second;
  }

  // What a pod made from a template will demand once admitted, less its claims.
  std::shared_ptr<const Demands> Foresee(std::shared_ptr<const Demands> demands) const;
  // Why a pod with these demands can have no node, if it names a class that admission did not rewrite.
  std::string Problem(const Demands& demands) const;
  // The class whose resource name is among the requests; null if there is none.
  const ResourceClass* NamedIn(const Demands& demands) const;

 private:
  const Settings& settings_;
  std::map<std::string, ResourceClass> classes_;  // By name.
};

}  // namespace muster
