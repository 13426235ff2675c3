#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "formats/json.h"
#include "model/decision.h"
#include "model/object.h"

namespace muster {

class Simulation;

inline constexpr std::string_view kClaimTemplateKind = "resource.k8s.io/ResourceClaimTemplate";

// The claim, without a name, that a ResourceClaimTemplate describes. Throws FieldError.
ResourceClaim ReadClaimTemplate(const Json& object);

// Plays the controller manager's part for ResourceClaims, and the API server's when the scheduler writes them.
class ClaimController {
 public:
  explicit ClaimController(Simulation& simulation) : simulation_(simulation) {}

  void SetTemplate(const Json& object);
  // Creates a claim, named `POD-ENTRY`, for each template that the pod has none for, and names them in `pod`.
  void Generate(Pod& pod, const Json& manifest);
  // Call it with every claim that is stored.
  void Track(const ResourceClaim& claim);
  void Reserve(const ClaimGrant& grant, const ObjectRef& pod);
  // The pod has finished or is gone.
  void Release(const ObjectRef& pod);

 private:
  const ResourceClaim* Find(const ObjectRef& claim) const;
  void Instantiate(const std::string& template_path, const ObjectRef& claim, const std::string& pod_uid);

  Simulation& simulation_;
  std::map<std::string, ResourceClaim> templates_;              // By path.
  std::map<std::string, std::vector<ObjectRef>> awaiting_;      // Claims, by the path of a template that is missing.
  std::map<std::string, std::set<std::string>> claims_of_pod_;  // Names, by UID.
};

}  // namespace muster
