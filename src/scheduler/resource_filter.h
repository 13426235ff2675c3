#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "model/object.h"

namespace muster {

// Passes objects on, less the resource names that pods invent. The engine remembers each name that it is told, and each
// makes it slower, but one that nothing offers cannot change a placement. So past a small allowance such a name is
// kept back: an unbound pod waits and says why, and a bound one counts with its other requests. Once something offers
// the name, the pod is passed on again with it.
class ResourceFilter {
 public:
  // Enough that a mistyped name, or a device whose nodes are yet to come, gets the engine's usual answer.
  static constexpr size_t kMostUnoffered = 256;

  explicit ResourceFilter(std::function<void(Object)> pass_on) : pass_on_(std::move(pass_on)) {}

  void Set(Object object);
  void Remove(const Object& object);

 private:
  // True if the object offers a name that has not been passed on before.
  bool LearnOffers(const Object& object);
  bool Admit(const std::string& name);
  void SetPod(Pod pod);
  Pod Trimmed(Pod pod) const;
  void ReviewTrimmed();

  struct TrimmedPod {
    Pod whole;
    size_t names_passed = 0;
  };

  const std::function<void(Object)> pass_on_;
  std::set<std::string> admitted_ = {std::string(kCpu), std::string(kMemory), std::string(kPods), std::string(kGpu)};
  size_t unoffered_ = 0;
  std::map<std::string, TrimmedPod> trimmed_;  // By ObjectRef::Path.
};

}  // namespace muster
