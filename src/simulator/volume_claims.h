#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/json.h"
#include "model/time.h"

namespace muster {

// Plays the API server's and the controller manager's part for PersistentVolumeClaims, in manifests. An object with a
// resourceVersion has been through a real cluster, which has done all this already.
class VolumeClaimMaker {
 public:
  // Call it with every StorageClass.
  void Track(const Json& storage_class, Time created);
  // The claim, with the default class if it names none.
  std::string WithDefaultClass(const Json& claim) const;
  // The claims for a stored pod's ephemeral volumes, or for a StatefulSet's volumeClaimTemplates.
  static std::vector<std::string> ClaimsOf(const Json& object);

 private:
  std::map<std::string, Time> default_classes_;  // When each was created. The newest wins.
};

}  // namespace muster
