#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/base/amounts.h"
#include "engine/base/ids.h"
#include "engine/explain/inspector.h"
#include "engine/explain/remedies.h"
#include "engine/explain/views.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/gang.h"
#include "engine/quota/queue_specs.h"
#include "engine/quota/queue_tree.h"
#include "engine/quota/quota.h"
#include "model/queue.h"

namespace muster {
namespace {

// `strays` are booked under the default queue for want of their own.
QueueView ViewOfQueue(const QueueNode& queue, const std::vector<const Gang*>& strays, const ResourceNames& names) {
  auto total = queue.total;
  for (const Gang* gang : strays) {
    if (!queue.Covers(*gang->queue)) continue;
    total.waiting_gangs -= gang->usage.waiting_gangs;
    for (const auto& [account, resource, amount] : gang->usage.postings) {
      if (account == Account::kWaiting) total.accounts[Index(account)].Add(resource, -amount);
    }
  }
  QueueView view{.name = queue.name,
                 .parent = queue.parent->parent ? queue.parent->name : "",
                 .weight = queue.spec.weight,
                 .running_gangs = total.running_gangs,
                 .waiting_gangs = total.waiting_gangs};
  for (const QueueNode* up = &queue; up; up = up->parent) view.closed |= up->spec.closed;
  const auto in_units = [&](ResourceId resource, int64_t amount) {
    return static_cast<double>(amount) / static_cast<double>(resource == kCpuId ? 1000 : QuotaScale(resource, names));
  };
  const auto add = [&](Account account, double QueueAmounts::* field) {
    const Amounts& amounts = total.accounts[Index(account)];
    for (size_t i = 0; i < amounts.size(); ++i) {
      const auto resource = static_cast<ResourceId>(i);
      if (amounts[resource] > 0) view.resources[names.name(resource)].*field += in_units(resource, amounts[resource]);
    }
  };
  add(Account::kUsed, &QueueAmounts::used);
  add(Account::kLeaving, &QueueAmounts::used);
  add(Account::kPromised, &QueueAmounts::promised);
  add(Account::kWaiting, &QueueAmounts::waiting);
  for (const auto& [id, amount] : queue.guarantee) view.resources[names.name(id)].guarantee = in_units(id, amount);
  for (const auto& [id, amount] : queue.limit) view.resources[names.name(id)].limit = in_units(id, amount);
  return view;
}

std::set<const QueueNode*> QueuesUsedBy(Cluster& cluster, const std::string& ns) {
  std::set<const QueueNode*> used;
  for (const Gang& gang : cluster.cache.gangs()) {
    if (gang.members.empty() || !gang.members[0]->ours || gang.members[0]->pod.ref.ns != ns) continue;
    if (LacksQueue(gang)) continue;
    for (const QueueNode* up = gang.queue; up; up = up->parent) used.insert(up);
  }
  return used;
}

}  // namespace

std::vector<QueueView> Inspector::Queues(const std::string& ns) const {
  QueueTree& queues = cluster_.ledger.queues();
  std::set<std::string> names = {std::string(kDefaultQueue)};
  for (const auto& [key, spec] : queues.specs().objects()) names.insert(QueueName(spec));
  const std::set<const QueueNode*> used = ns.empty() ? std::set<const QueueNode*>() : QueuesUsedBy(cluster_, ns);
  std::vector<const Gang*> strays;
  for (const Gang& gang : cluster_.cache.gangs()) {
    if (LacksQueue(gang)) strays.push_back(&gang);
  }

  std::map<std::vector<std::string>, QueueView> by_path;
  for (const std::string& name : names) {
    const QueueNode* queue = queues.Find(name);
    if (!ns.empty() && !used.contains(queue)) continue;
    std::vector<std::string> path = {name};
    for (const QueueNode* up = queue ? queue->parent : nullptr; up && up->parent; up = up->parent)
      path.insert(path.begin(), up->name);
    QueueView& view = by_path[path] =
        queue ? ViewOfQueue(*queue, strays, cluster_.ledger.resources()) : QueueView{name};
    view.depth = static_cast<int>(path.size()) - 1;
    const QueueSpecs::Problem* problem =
        queue ? queues.specs().ProblemOf(queue->spec.ref) : queues.specs().ProblemOfName(name);
    if (problem) view.problem = problem->message;
  }
  std::vector<QueueView> views;
  views.reserve(by_path.size());
  for (auto& [path, view] : by_path) views.push_back(std::move(view));
  return views;
}

}  // namespace muster
