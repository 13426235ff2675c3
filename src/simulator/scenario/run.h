#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "simulator/controllers.h"
#include "simulator/world.h"

namespace muster {

class ScenarioRun;

// Adds a line to `failures` for each way in which the world is not as expected.
using Expectation = std::function<void(ScenarioRun& run, std::vector<std::string>& failures)>;

// A scenario in progress: the world, its controllers, and what has been seen to happen. It learns of binds and
// evictions only by watching pods, so it judges a real cluster as it does a simulated one.
class ScenarioRun {
 public:
  explicit ScenarioRun(World& world) : world_(world), controllers_(world) {}

  World& world() { return world_; }
  void Apply(const std::string& manifest);
  void Patch(const ObjectRef& object, const std::string& patch);
  void Delete(const ObjectRef& object) { controllers_.Delete(object); }
  // Lets the controllers act, and takes note of what has changed.
  void Observe();
  void Wait(Duration duration);
  // Waits for things to settle, and for as long as the world's patience for the expectation to be met.
  void Expect(const Expectation& expectation);
  // Checked at every change from now on.
  void Always(Expectation expectation) { invariants_.push_back(std::move(expectation)); }

  // `Kind/name` of an object that was applied, or the name of a pod. Throws if there was no such object.
  ObjectRef Resolve(const std::string& name) const;
  // The `namespace/name` of each pod. A name that ends in `*` gives all pods seen so far that start with the rest.
  std::vector<std::string> PodPaths(const std::vector<std::string>& names) const;

  // Of pods, by `namespace/name`, whichever UID they had.
  const std::multiset<std::string>& evicted() const { return evicted_; }
  const std::set<std::string>& ever_bound() const { return ever_bound_; }
  const std::set<std::string>& seen() const { return seen_; }

  std::vector<std::string> failures;

 private:
  void RunUntil(Time time);

  World& world_;
  Controllers controllers_;
  JsonParser parser_;
  std::map<std::string, ObjectRef> applied_;
  std::vector<Expectation> invariants_;

  std::set<std::string> seen_;
  std::set<std::string> ever_bound_;
  std::map<std::string, std::string> staying_;  // By UID, the pods that have not been seen to leave.
  std::set<std::string> left_;                  // UIDs.
  std::multiset<std::string> evicted_;
};

}  // namespace muster
