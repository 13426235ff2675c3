#include "simulator/scenario/run.h"

#include <fmt/format.h>

#include <cctype>
#include <stdexcept>
#include <utility>

#include "simulator/scenario/names.h"
#include "simulator/scenario/shorthand.h"

namespace muster {

void ScenarioRun::Apply(const std::string& manifest) {
  const Json object = parser_.Parse(ResolveTimes(manifest, world_.Now()));
  const ObjectRef ref = controllers_.Submit(object);
  applied_[fmt::format("{}/{}", object["kind"].String(), ref.name)] = ref;
}

void ScenarioRun::Patch(const ObjectRef& object, const std::string& patch) {
  world_.Patch(object, parser_.Parse(ResolveTimes(patch, world_.Now())));
}

void ScenarioRun::Observe() {
  std::map<std::string, std::string> leaving = std::exchange(staying_, {});
  for (const auto& [path, pod] : world_.Pods()) {
    seen_.insert(path);
    if (!pod.node_name.empty()) ever_bound_.insert(path);
    if (pod.terminating) {
      leaving[pod.ref.uid] = path;
    } else {
      staying_[pod.ref.uid] = path;
      leaving.erase(pod.ref.uid);
    }
  }
  for (const auto& [uid, path] : leaving) {
    if (left_.insert(uid).second && !controllers_.WasDeleted(uid)) evicted_.insert(path);
  }
  if (controllers_.Reconcile()) return Observe();
  if (!failures.empty()) return;
  for (const Expectation& invariant : invariants_) invariant(*this, failures);
  for (std::string& failure : failures) failure.insert(0, "an earlier `always` was broken: ");
}

void ScenarioRun::RunUntil(Time time) {
  for (bool more = true; more; Observe()) more = world_.Step(time);
}

void ScenarioRun::Wait(Duration duration) {
  const World::Pace pace = world_.pace();
  RunUntil(world_.Now() + (duration > pace.longest_wait ? pace.settle : duration));
}

void ScenarioRun::Expect(const Expectation& expectation) {
  constexpr Duration kLookEvery{100};
  const World::Pace pace = world_.pace();
  RunUntil(world_.Now() + pace.settle);
  for (const Time deadline = world_.Now() + pace.patience; failures.empty(); RunUntil(world_.Now() + kLookEvery)) {
    std::vector<std::string> unmet;
    expectation(*this, unmet);
    if (!unmet.empty() && world_.Now() < deadline) continue;
    failures = std::move(unmet);
    return;
  }
}

ObjectRef ScenarioRun::Resolve(const std::string& name) const {
  if (std::isupper(static_cast<unsigned char>(name.front())) == 0) {
    const std::string path = PodPath(name);
    return {.kind = "Pod", .ns = path.substr(0, path.find('/')), .name = path.substr(path.find('/') + 1)};
  }
  const auto found = applied_.find(name);
  if (found == applied_.end()) throw std::runtime_error("no earlier step applies " + name);
  return found->second;
}

std::vector<std::string> ScenarioRun::PodPaths(const std::vector<std::string>& names) const {
  std::vector<std::string> paths;
  for (const std::string& name : names) {
    const std::string path = PodPath(name);
    const size_t before = paths.size();
    if (path.ends_with('*')) {
      const std::string prefix = path.substr(0, path.size() - 1);
      for (auto it = seen_.lower_bound(prefix); it != seen_.end() && it->starts_with(prefix); ++it)
        paths.push_back(*it);
    }
    // A pattern that matches nothing stays, as a pod that does not exist.
    if (paths.size() == before) paths.push_back(path);
  }
  return paths;
}

}  // namespace muster
