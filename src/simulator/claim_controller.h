#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "model/decision.h"
#include "model/object.h"

namespace muster {

class Simulation;

// Plays the controller manager's part for ResourceClaims, and the API server's when the scheduler writes them.
class ClaimController {
 public:
  explicit ClaimController(Simulation& simulation) : simulation_(simulation) {}

  // Creates a claim, named `POD-ENTRY`, for each template that the pod has none for, and names them in `pod`. Where its
  // PodGroup lists the same entry and template, the group's pods share one, named `GROUP-ENTRY`. A claim whose
  // template is missing says so, until the template comes.
  void Generate(Pod& pod);
  // Call it with every object that is stored.
  void Track(const Object& object);
  void Reserve(const ClaimGrant& grant, const ObjectRef& pod);
  // The pod or PodGroup has finished or is gone.
  void Release(const ObjectRef& user);

 private:
  const ResourceClaim* Find(const ObjectRef& claim) const;
  std::string ClaimFor(const ObjectRef& owner, const ClaimUse& use);
  // `claim` gives only its name and owner.
  void Instantiate(const ObjectRef& source, const ResourceClaim& claim);

  Simulation& simulation_;
  std::map<std::string, std::vector<ObjectRef>> awaiting_;       // Claims, by the path of a template that is missing.
  std::map<std::string, std::set<std::string>> awaiting_group_;  // Paths of pods, by the key of a missing PodGroup.
  std::map<std::string, std::set<std::string>> claims_of_user_;  // Names, by UID.
};

}  // namespace muster
