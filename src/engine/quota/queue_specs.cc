#include "engine/quota/queue_specs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

namespace muster {
namespace {

// The children of each queue, by its name.
using Families = std::multimap<std::string, const Queue*>;

Families FamiliesOf(const std::map<std::string, Queue>& specs) {
  Families families;
  for (const auto& [name, queue] : specs) families.emplace(queue.parent, &queue);
  return families;
}

QueueSpecs::Problem MissingParent(const std::string& parent) {
  return {"MissingParent", fmt::format("its parent \"{}\" does not exist, or is not valid", parent)};
}

// Koordinator names a parent without its namespace. A quota whose parent is not there stands at the top.
void FindElasticParents(std::map<std::string, Queue>& specs) {
  std::map<std::string, std::string> by_name;
  for (const auto& [name, queue] : specs) {
    if (IsKoordinatorQuota(queue)) by_name.try_emplace(queue.ref.name, name);
  }
  for (auto& [name, queue] : specs) {
    if (const auto parent = by_name.find(queue.elastic_parent); parent != by_name.end()) queue.parent = parent->second;
  }
}

struct Pledge {
  const Queue* queue = nullptr;
  int64_t amount = 0;
};

// What the queues below `parent` guarantee of a resource. One that does not list it passes on its children's. Adds
// each that has a part in the sum to `pledges`, children first.
int64_t Pledged(const Families& families, const Queue& parent, const std::string& resource,
                std::vector<Pledge>& pledges) {
  int64_t sum = 0;
  for (auto [at, end] = families.equal_range(QueueName(parent)); at != end; ++at) {
    const std::optional<int64_t> listed = at->second->guarantee.Find(resource);
    const int64_t amount = listed ? *listed : Pledged(families, *at->second, resource, pledges);
    if (amount > 0) pledges.push_back({at->second, amount});
    sum = std::min(sum + amount, kMaxAmount);
  }
  return sum;
}

// Prefers one that states the guarantee to one that passes it on. Requires: there is one.
const Pledge& Newest(const std::vector<Pledge>& pledges, const std::string& resource) {
  return *std::ranges::max_element(pledges, {}, [&](const Pledge& pledge) {
    return std::tuple(pledge.queue->guarantee.Find(resource).has_value(), pledge.queue->created,
                      QueueName(*pledge.queue));
  });
}

}  // namespace

std::string QueueName(const Queue& queue) { return queue.ref.Path(); }

bool QueueSpecs::Set(Queue queue) {
  const std::shared_ptr<const Queue> recalled = std::exchange(queue.in_force, nullptr);
  if (recalled && in_force_.empty()) recalled_.insert_or_assign(queue.ref.Key(), *recalled);
  Queue& stored = objects_[queue.ref.Key()];
  if (stored == queue) return false;
  stored = std::move(queue);
  return true;
}

bool QueueSpecs::Remove(const ObjectRef& ref) {
  recalled_.erase(ref.Key());
  return objects_.erase(ref.Key()) > 0;
}

void QueueSpecs::Resolve() {
  if (!recalled_.empty()) Recall();
  problems_.clear();
  in_force_ = Valid(Wanted());
  NoteLimitsBelowGuarantees();
}

// Takes up the tree that the last leader had, so that a bad edit is blamed on the same queue as before. Statuses are
// written one by one, so that tree is checked too.
void QueueSpecs::Recall() {
  Specs specs;
  for (const auto& [key, queue] : std::exchange(recalled_, {})) specs.emplace(QueueName(queue), queue);
  for (const auto& [key, queue] : objects_) {
    if (!IsMusterQueue(queue) && queue.problem.empty()) specs.try_emplace(QueueName(queue), queue);
  }
  specs.try_emplace(std::string(kDefaultQueue), Queue{.ref = {.name = std::string(kDefaultQueue)}});
  in_force_ = Valid(std::move(specs));
}

QueueSpecs::Specs QueueSpecs::Valid(Specs specs) {
  // Each round puts at least one queue back to how it was, and the tree that was is valid.
  while (RejectOrphans(specs) || RejectCycles(specs) || RejectTooDeep(specs) || RejectExcess(specs)) {
  }
  return specs;
}

QueueSpecs::Specs QueueSpecs::Wanted() {
  Specs specs;
  for (const auto& [key, queue] : objects_) {
    const auto [at, is_new] = specs.try_emplace(QueueName(queue), queue);
    if (is_new) continue;
    const Queue hidden = IsMusterQueue(queue) ? std::exchange(at->second, queue) : queue;
    problems_[hidden.ref.Key()] = {"Hidden", fmt::format("the {} of the same name is in force", at->second.ref.kind)};
  }
  FindElasticParents(specs);
  for (const auto& [key, queue] : objects_) {
    if (!queue.problem.empty() && !problems_.contains(key))
      Reject(specs, QueueName(queue), {"Malformed", queue.problem});
  }
  specs.try_emplace(std::string(kDefaultQueue), Queue{.ref = {.name = std::string(kDefaultQueue)}});
  return specs;
}

bool QueueSpecs::RejectOrphans(Specs& specs) {
  // New queues that hang from a missing parent all go in one round, however long their chain.
  std::multimap<std::string, std::string> children;
  std::vector<std::string> missing;
  for (const auto& [name, queue] : specs) {
    if (queue.parent.empty() || in_force_.contains(name) || name == kDefaultQueue) continue;
    children.emplace(queue.parent, name);
    if (!specs.contains(queue.parent) && children.lower_bound(queue.parent)->second == name)
      missing.push_back(queue.parent);
  }
  for (size_t i = 0; i < missing.size(); ++i) {
    for (auto [at, end] = children.equal_range(missing[i]); at != end; ++at) {
      Reject(specs, at->second, MissingParent(at->first));
      missing.push_back(at->second);
    }
  }
  for (const auto& [name, queue] : specs) {
    if (queue.parent.empty() || specs.contains(queue.parent)) continue;
    const std::string parent = queue.parent;
    Problem problem = MissingParent(parent);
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
  std::map<std::string, const std::string*> reached_from;
  for (const auto& [name, queue] : specs) {
    // Each queue is visited once. A walk that meets its own trail has found a cycle.
    std::string up = name;
    while (!up.empty() && reached_from.try_emplace(up, &name).second) up = specs.at(up).parent;
    if (up.empty() || reached_from.at(up) != &name) continue;

    std::vector<std::string> path = {up};
    while (specs.at(path.back()).parent != up) path.push_back(specs.at(path.back()).parent);
    std::ranges::rotate(path, std::ranges::min_element(path));
    const auto shown = std::span(path).first(std::min<size_t>(path.size(), kMaxQueueDepth));
    const Problem problem{"Cycle", fmt::format("its parents form a cycle: {}{} -> {}", fmt::join(shown, " -> "),
                                               shown.size() < path.size() ? " -> ..." : "", path[0])};
    for (const std::string& member : path) {
      if (IsChanged(specs.at(member))) Reject(specs, member, problem);
    }
    return true;
  }
  return false;
}

// A chain of any length is refused in one round: each queue past the limit goes, or else a changed queue above it.
bool QueueSpecs::RejectTooDeep(Specs& specs) {
  std::set<std::string> blamed;
  for (const auto& [name, queue] : specs) {
    const Queue* changed = nullptr;
    int depth = 0;
    for (const Queue* up = &queue; up && (depth <= kMaxQueueDepth || !changed); ++depth) {
      if (!changed && IsChanged(*up)) changed = up;
      up = up->parent.empty() ? nullptr : &specs.at(up->parent);
    }
    if (depth > kMaxQueueDepth && changed) blamed.insert(QueueName(*changed));
  }
  for (const std::string& name : blamed)
    Reject(specs, name, {"TooDeep", fmt::format("queues may be nested at most {} deep", kMaxQueueDepth)});
  return !blamed.empty();
}

bool QueueSpecs::RejectExcess(Specs& specs) {
  const Families families = FamiliesOf(specs);
  for (const auto& [name, parent] : specs) {
    for (const auto& [resource, has] : parent.guarantee) {
      std::vector<Pledge> pledges;
      const int64_t promised = Pledged(families, parent, resource, pledges);
      if (promised <= has) continue;
      const auto amount = [&unit = resource](int64_t value) { return FormatAmount(unit, value); };
      // The blame goes to the newest queue below that changed, else to the parent.
      std::erase_if(pledges, [this](const Pledge& pledge) { return !IsChanged(*pledge.queue); });
      std::string blamed = name;
      std::string message = fmt::format("it guarantees {} {}, but its children guarantee {} between them", amount(has),
                                        resource, amount(promised));
      if (!pledges.empty()) {
        const auto& [queue, own] = Newest(pledges, resource);
        const bool direct = queue->parent == name;
        blamed = QueueName(*queue);
        message = fmt::format(
            "it guarantees {} {}, but its {} \"{}\" has {} left ({}, less {} for its other {}). Lower this "
            "guarantee, or raise that of \"{}\" to {}",
            amount(own), resource, direct ? "parent" : "ancestor", name,
            amount(std::max<int64_t>(has - promised + own, 0)), amount(has), amount(promised - own),
            direct ? "children" : "descendants", name, amount(promised));
      }
      Reject(specs, blamed, {"GuaranteeAboveParent", std::move(message)});
      return true;
    }
  }
  return false;
}

// Such a tree works, and to put a lowered limit back would be worse than to honour it.
void QueueSpecs::NoteLimitsBelowGuarantees() {
  const Families families = FamiliesOf(in_force_);
  for (const auto& [name, queue] : in_force_) {
    for (const auto& [resource, limit] : queue.limit) {
      std::vector<Pledge> pledges;
      int64_t promised = queue.guarantee.Get(resource);
      if (promised > limit) {
        pledges.push_back({&queue, promised});
      } else {
        promised = Pledged(families, queue, resource, pledges);
      }
      if (promised <= limit) continue;
      std::string message = fmt::format(
          "its guarantee cannot be met: queue \"{}\" has a limit of {} {} and guarantees of {}. The limit applies.",
          name, FormatAmount(resource, limit), resource, FormatAmount(resource, promised));
      problems_.try_emplace(Newest(pledges, resource).queue->ref.Key(),
                            Problem{"GuaranteeAboveLimit", std::move(message)});
    }
  }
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
