#include "engine/queues/queue_specs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>
#include <vector>

namespace muster {
namespace {

bool IsMusterQueue(const Queue& queue) { return queue.ref.kind.starts_with("muster.dev/"); }

// For each resource that the parent guarantees, the first that its children's guarantees together exceed.
std::optional<std::pair<std::string, int64_t>> Excess(const Queue& parent, const std::vector<const Queue*>& children) {
  Resources promised;
  for (const Queue* child : children) promised.Add(child->guarantee);
  for (const auto& [resource, amount] : parent.guarantee) {
    if (promised.Get(resource) > amount) return std::pair(resource, promised.Get(resource));
  }
  return std::nullopt;
}

}  // namespace

std::string QueueName(const Queue& queue) { return queue.ref.Path(); }

bool QueueSpecs::Set(Queue queue) {
  Queue& stored = objects_[queue.ref.Key()];
  if (stored == queue) return false;
  stored = std::move(queue);
  return true;
}

bool QueueSpecs::Remove(const ObjectRef& ref) { return objects_.erase(ref.Key()) > 0; }

void QueueSpecs::Resolve() {
  problems_.clear();
  Specs specs = Wanted();
  // Each round puts at least one queue back to how it was, and the tree that was is valid.
  while (RejectOrphans(specs) || RejectCycles(specs) || RejectExcess(specs)) {
  }
  in_force_ = std::move(specs);
}

QueueSpecs::Specs QueueSpecs::Wanted() {
  Specs specs;
  for (const auto& [key, queue] : objects_) {
    const auto [at, is_new] = specs.try_emplace(QueueName(queue), queue);
    if (is_new) continue;
    const Queue hidden = IsMusterQueue(queue) ? std::exchange(at->second, queue) : queue;
    problems_[hidden.ref.Key()] = {"Hidden", fmt::format("the {} of the same name is in force", at->second.ref.kind)};
  }
  for (const auto& [key, queue] : objects_) {
    if (!queue.problem.empty() && !problems_.contains(key))
      Reject(specs, QueueName(queue), {"Malformed", queue.problem});
  }
  specs.try_emplace(std::string(kDefaultQueue), Queue{.ref = {.name = std::string(kDefaultQueue)}});
  return specs;
}

bool QueueSpecs::RejectOrphans(Specs& specs) {
  for (const auto& [name, queue] : specs) {
    if (queue.parent.empty() || specs.contains(queue.parent)) continue;
    const std::string parent = queue.parent;
    Problem problem{"MissingParent", fmt::format("its parent \"{}\" does not exist, or is not valid", parent)};
    if (IsChanged(queue)) {
      Reject(specs, std::string(name), std::move(problem));
      return true;
    }
    // The parent was deleted. Its limits stay for as long as it has children.
    for (const auto& [other_name, other] : specs) {
      if (other.parent == parent) problems_.try_emplace(other.ref.Key(), problem);
    }
    specs.emplace(parent, in_force_.at(parent));
    return true;
  }
  return false;
}

bool QueueSpecs::RejectCycles(Specs& specs) {
  for (const auto& [name, queue] : specs) {
    std::vector<std::string> path = {name};
    for (std::string up = queue.parent; !up.empty() && path.size() <= specs.size(); up = specs.at(up).parent) {
      path.push_back(up);
      if (up == name) break;
    }
    if (path.size() == 1 || path.back() != path.front()) continue;
    const Problem problem{"Cycle", fmt::format("its parents form a cycle: {}", fmt::join(path, " -> "))};
    path.pop_back();
    for (const std::string& member : path) {
      if (IsChanged(specs.at(member))) Reject(specs, member, problem);
    }
    return true;
  }
  return false;
}

bool QueueSpecs::RejectExcess(Specs& specs) {
  std::map<std::string, std::vector<const Queue*>> families;
  for (const auto& [name, queue] : specs) {
    if (!queue.parent.empty()) families[queue.parent].push_back(&queue);
  }
  for (const auto& [name, children] : families) {
    const Queue& parent = specs.at(name);
    const auto excess = Excess(parent, children);
    if (!excess) continue;
    const auto& [resource, promised] = *excess;
    // The blame goes to the newest child that changed, else to the parent.
    const Queue* blamed = nullptr;
    for (const Queue* child : children) {
      if (!IsChanged(*child) || child->guarantee.Get(resource) == 0) continue;
      if (!blamed || child->created >= blamed->created) blamed = child;
    }
    const auto amount = [&resource](int64_t value) { return FormatAmount(resource, value); };
    const int64_t has = parent.guarantee.Get(resource);
    std::string message = fmt::format("it guarantees {} {}, but its children guarantee {} between them", amount(has),
                                      resource, amount(promised));
    if (blamed) {
      const int64_t own = blamed->guarantee.Get(resource);
      message = fmt::format(
          "it guarantees {} {}, but its parent \"{}\" has {} left ({}, less {} for its other children). Lower this "
          "guarantee, or raise that of \"{}\" to {}",
          amount(own), resource, name, amount(std::max<int64_t>(has - promised + own, 0)), amount(has),
          amount(promised - own), name, amount(promised));
    }
    Reject(specs, blamed ? QueueName(*blamed) : name, {"GuaranteeAboveParent", std::move(message)});
    return true;
  }
  return false;
}

bool QueueSpecs::IsChanged(const Queue& queue) const {
  const auto before = in_force_.find(QueueName(queue));
  return before == in_force_.end() || before->second != queue;
}

void QueueSpecs::Reject(Specs& specs, const std::string& name, Problem problem) {
  const auto before = in_force_.find(name);
  problem.message += before == in_force_.end() ? "." : ". The previous spec stays in force.";
  problems_.try_emplace(specs.at(name).ref.Key(), std::move(problem));
  if (before != in_force_.end()) {
    specs[name] = before->second;
  } else if (name == kDefaultQueue) {
    specs[name] = {.ref = {.name = name}};
  } else {
    specs.erase(name);
  }
}

const QueueSpecs::Problem* QueueSpecs::ProblemOf(const ObjectRef& ref) const {
  const auto found = problems_.find(ref.Key());
  return found == problems_.end() ? nullptr : &found->second;
}

const QueueSpecs::Problem* QueueSpecs::ProblemOfName(const std::string& name) const {
  for (const auto& [key, problem] : problems_) {
    const auto object = objects_.find(key);
    if (object != objects_.end() && QueueName(object->second) == name) return &problem;
  }
  return nullptr;
}

}  // namespace muster
