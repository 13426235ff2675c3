#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "model/object.h"
#include "objects/gangs/composites.h"

namespace muster {

// Stands between the readers and the engine, and settles what takes more than one object to know:
//  - A Job or StatefulSet gives its labels and its size to its pods, and a TrainJob its labels to its JobSet.
//  - A PodGroup with the `basic` policy leaves its pods in the gang that they would be in without it.
//  - The PodGroups under a CompositePodGroup, or in a Koordinator gang group, are one gang.
// Objects may come in any order: a pod or group is passed on again when one that it depends on changes. For that it
// keeps a copy of each group, and of each pod that has links.
class GangLinker {
 public:
  explicit GangLinker(std::function<void(Object)> pass_on) : pass_on_(std::move(pass_on)) {}

  void Set(Object object);
  // The caller tells the engine of the removal itself.
  void Remove(const ObjectRef& ref);

 private:
  struct Tracked {
    Pod pod;  // As it was read.
    std::set<std::string> depends_on;
    std::shared_ptr<const Group> deleted_owner;  // Its terms hold until the pod is collected.
  };

  void SetPod(Pod pod);
  void ForgetPod(const std::string& key);
  Pod Link(const std::string& key, Tracked& tracked);
  void FollowGroup(Pod& pod, std::set<std::string>& depends_on) const;
  void FollowOwner(Pod& pod, const Group* deleted_owner, std::set<std::string>& depends_on) const;
  int SizeOfLabelledGang(const ObjectRef& gang, const Group& owner) const;

  // Null `group` removes it.
  void Replace(const ObjectRef& ref, const Group* group);
  Group Linked(const Group& group) const;
  void PassOnAncestors(const ObjectRef& parent);
  void RelinkPods(const std::string& key);

  std::function<void(Object)> pass_on_;
  GroupFamily family_;
  // These hold ObjectRef::Key.
  std::map<std::string, Tracked> pods_;
  std::map<std::string, std::set<std::string>> dependent_pods_;
  std::map<std::string, std::set<std::string>> owners_of_gang_;
};

}  // namespace muster
