#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "objects/kinds.h"
#include "simulator/world.h"

namespace muster {

// Plays the workload controllers and operators in a world: creates pods when their operator would, and creates again,
// under the same name, an unfinished pod that has a controller and is gone.
class Controllers {
 public:
  explicit Controllers(World& world) : world_(world) {}

  // Applies the object and takes charge of its pods, or of the workloads that it makes. Returns its name.
  ObjectRef Submit(const Json& object);
  // Deletes the object and its pods for good.
  void Delete(const ObjectRef& object);
  bool WasDeleted(const std::string& pod_uid) const { return deleted_uids_.contains(pod_uid); }

  // Creates the pods that are due, and returns whether there were any. Costs O(pods in its charge).
  bool Reconcile();
  // The `namespace/name` of each pod that is not yet due, and what it waits for.
  std::vector<std::pair<std::string, std::string>> Withheld();

 private:
  struct Child {
    ObjectRef ref;
    ExpandedPod manifest;
    bool retired = false;  // Finished or deleted, so not to be created again.
  };
  struct Owner {
    ObjectRef ref;  // Of the workload, or of the pod itself if it was submitted alone.
    std::vector<Child> children;
    ObjectRef parent;  // The workload that made it, if any.
  };

  void Derive(const ObjectRef& ref, const std::vector<std::string>& workloads);
  void Adopt(const ObjectRef& ref, std::vector<ExpandedPod> pods);
  std::vector<const Child*> DueChildren(Owner& owner);
  bool CreateDue(Owner& owner);
  void DeletePod(const ObjectRef& pod);
  bool IsSuspended(const Owner& owner);
  // Empty if nothing holds them back.
  std::string AwaitedAdmission(const Owner& owner);
  static std::string AwaitedPod(const Child& child, const PodsByPath& pods);

  World& world_;
  JsonParser parser_;
  std::vector<Owner> owners_;                              // In the order of submission.
  std::map<std::string, size_t> places_;                   // In `owners_`, by ObjectRef::Key.
  std::map<std::string, std::vector<ObjectRef>> derived_;  // The workloads that each workload has made.
  Blueprints blueprints_;
  std::set<std::string> volcano_groups_;
  std::set<std::string> deleted_uids_;
};

}  // namespace muster
