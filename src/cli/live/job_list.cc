#include "cli/live/job_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <span>
#include <stdexcept>
#include <utility>

#include "cli/live/cluster_copy.h"
#include "cli/live/job_names.h"
#include "cli/live/podless_jobs.h"
#include "cli/live/standing.h"
#include "formats/table.h"

namespace muster {
namespace {

// What a list needs of the copy, beside what the engine or the Standing says.
class JobRows {
 public:
  JobRows(const ClusterCopy& copy, const LabelSelector& selector, const Accelerators& accelerators)
      : podless_(PodlessJobs(copy, accelerators)), selects_all_(selector.requirements.empty()) {
    for (const auto& [key, group] : copy.GroupsByKey()) {
      if (group->status) owners_of_pod_groups_[key] = group->links.parent.Key();
    }
    if (selects_all_) return;
    for (const auto& [key, extras] : copy.workloads) {
      if (selector.Matches(extras.labels)) selected_.insert(key);
    }
    for (const Object& object : copy.objects) {
      const auto* pod = std::get_if<Pod>(&object);
      if (pod == nullptr) continue;
      const bool by_owner = (pod->job && selected_.contains(pod->job->Key())) ||
                            (pod->membership && selected_.contains(pod->membership->group.Key()));
      if (by_owner || selector.Matches(pod->labels)) selected_.insert(TitleOfGang(*pod));
    }
  }

  std::vector<PodlessJob>& podless() { return podless_; }

  std::vector<JobView> With(std::vector<JobView> jobs, const std::string& ns) && {
    std::map<std::string, PodlessJob*> unlisted;
    for (PodlessJob& job : podless_) unlisted[job.view.object.Key()] = &job;
    // A PodGroup that awaits admission is why its workload has no pods, unless that is suspended.
    for (JobView& job : unlisted.empty() ? std::span<JobView>() : jobs) {
      const auto owner = owners_of_pod_groups_.find(job.object.Key());
      const auto workload = owner == owners_of_pod_groups_.end() ? unlisted.end() : unlisted.find(owner->second);
      if (workload == unlisted.end()) continue;
      if (selected_.contains(workload->first)) selected_.insert(job.gang.title);
      job.gpus = workload->second->view.gpus;
      if (workload->second->suspended) job = workload->second->view;
      unlisted.erase(workload);
    }
    for (const auto& [key, job] : unlisted) jobs.push_back(std::move(job->view));
    std::erase_if(jobs, [&](const JobView& job) {
      const bool selected = selects_all_ || selected_.contains(job.gang.title) ||
                            (job.gang.bound + job.gang.waiting == 0 && selected_.contains(job.object.Key()));
      return !selected || (!ns.empty() && job.object.ns != ns);
    });
    return jobs;
  }

 private:
  std::vector<PodlessJob> podless_;
  std::map<std::string, std::string> owners_of_pod_groups_;  // By key.
  bool selects_all_;
  std::set<std::string> selected_;  // The keys of objects, and the titles of gangs.
};

// A namespace whose only work has no pods uses its queues all the same.
std::vector<QueueView> QueuesFor(const Inspector& inspector, const std::vector<JobView>& jobs, const std::string& ns) {
  std::vector<QueueView> queues = inspector.Queues();
  if (ns.empty()) return queues;
  std::set<std::string> used;
  for (const QueueView& queue : inspector.Queues(ns)) used.insert(queue.name);
  for (const JobView& job : jobs) used.insert(job.gang.queue);
  for (const QueueView& queue : queues | std::views::reverse) {
    if (used.contains(queue.name)) used.insert(queue.parent);
  }
  std::erase_if(queues, [&](const QueueView& queue) { return !used.contains(queue.name); });
  return queues;
}

JobList ListFromCluster(ClusterCopy copy, LiveSettings live, const JobQuery& query) {
  JobRows rows(copy, query.selector, live.settings.accelerators);
  Settings settings = live.settings;
  settings.max_binds_in_flight = 0;  // What waits is to be counted as waiting, even if it fits.
  Engine engine = EngineOver(std::move(copy), std::move(settings));
  const Inspector inspector = engine.Inspect();
  std::erase_if(rows.podless(), [&](const PodlessJob& job) {
    return std::ranges::count(live.settings.scheduler_names, job.scheduler_name) == 0;
  });
  for (PodlessJob& job : rows.podless()) job.view.gang.queue = inspector.QueueOf(job.view.object.ns, job.wishes);
  JobList list{.jobs = std::move(rows).With(inspector.Jobs(query.detail), query.ns), .live = std::move(live)};
  list.queues = QueuesFor(inspector, list.jobs, query.ns);
  return list;
}

// For pods that the Standing does not have yet, or has no room for.
void CountPodIn(JobView& job, const Pod& pod, const Accelerators& accelerators) {
  if (job.gang.title.empty()) {
    job = {.gang = {.title = TitleOfGang(pod), .priority = pod.priority, .created = pod.created},
           .object = pod.membership ? pod.membership->group : pod.ref};
  }
  if (pod.wishes && job.user.empty()) job.user = pod.wishes->user;
  if (pod.wishes && job.gang.queue.empty()) job.gang.queue = pod.wishes->queue;
  if (pod.node_name.empty() && job.gang.reason.empty()) job.gang.reason = pod.waiting_message;
  job.gpus += static_cast<double>(accelerators.CountIn(pod.demands->requests));
  if (pod.demands->direct_or_named()) job.gpus += pod.demands->direct_gpus.count;
  if (!pod.terminating) ++(pod.node_name.empty() ? job.gang.waiting : job.gang.bound);
  using enum GangView::State;
  job.gang.state = job.gang.bound > 0 ? kRunning : job.gang.waiting > 0 ? kWaiting : kTerminating;
}

JobList ListFromStanding(ApiClient& client, const JobQuery& query) {
  const ClusterCopy copy = CopyCluster(client, query.own_ns);
  if (!copy.usable) throw std::runtime_error(Printable("you may not list pods in namespace " + query.own_ns));
  const Accelerators built_in;  // This user may not read the scheduler's settings.
  const std::optional<NamespaceStanding> fetched = FetchStanding(client, query.own_ns);
  const NamespaceStanding standing = fetched.value_or(NamespaceStanding{});
  const auto is_ours = [&](const std::string& scheduler) {
    return standing.time ? standing.scheduler_names.contains(scheduler) : scheduler != "default-scheduler";
  };
  std::map<std::string, JobView> by_pods;
  for (const Object& object : copy.objects) {
    const auto* pod = std::get_if<Pod>(&object);
    if (pod != nullptr && !pod->finished() && is_ours(pod->scheduler_name))
      CountPodIn(by_pods[TitleOfGang(*pod)], *pod, built_in);
  }
  const std::map<std::string, const Group*> groups = copy.GroupsByKey();
  std::vector<JobView> jobs;
  for (const JobView& job : standing.jobs) {
    const bool had_pods = job.gang.bound + job.gang.waiting > 0;
    if (by_pods.erase(job.gang.title) > 0 || (!had_pods && groups.contains(job.object.Key()))) jobs.push_back(job);
  }
  for (auto& [title, job] : by_pods) jobs.push_back(std::move(job));
  JobRows rows(copy, query.selector, built_in);
  std::erase_if(rows.podless(), [&](const PodlessJob& job) { return !is_ours(job.scheduler_name); });
  JobList list{.jobs = std::move(rows).With(std::move(jobs), query.own_ns)};
  if (fetched) list.queues = standing.queues;
  standing.Note();
  return list;
}

}  // namespace

JobList ListJobs(const LiveOptions& options, ApiClient& client, const JobQuery& query) {
  ClusterCopy copy = CopyCluster(client);
  if (!copy.usable && !query.own_ns.empty()) return ListFromStanding(client, query);
  copy.RequireUsable();
  return ListFromCluster(std::move(copy), FindSettings(options, client), query);
}

}  // namespace muster
