#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/explain/dashboard_views.h"
#include "model/decision.h"
#include "web/snapshot.h"

namespace muster {

class Inspector;

struct JobEvent {
  Time at;
  std::string kind;  // `Waiting`, `Bound`, `Resumed`, `Ended`, or the reason of an eviction or of a Kubernetes event.
  std::string message;
  int pods = 0;  // That were bound or stopped.
  bool stops = false;
  std::vector<std::string> nodes;  // The first few that pods were bound to.
  ReasonCode code = ReasonCode::kNone;
};

struct JobStory {
  std::string title;
  std::string workload;
  std::string queue;
  std::string user;
  std::set<std::string> pods;  // Paths, of the first few hundred.
  std::vector<JobEvent> events;
  std::string ending;  // `succeeded`, `failed`, `stopped`, `ended` or `deleted`; empty until then.
  bool was_stopped = false;

  // Null if Muster has never stopped any of it.
  const JobEvent* LastStop() const;
};

// What has happened to each job since this process began to lead, also once its pods are gone. Memory is bounded: it
// keeps the jobs that were last heard of, and apart from them those that were last stopped. Engine thread only.
class JobJournal {
 public:
  explicit JobJournal(size_t most_of_each = 5000) : most_of_each_(most_of_each) {}

  // A bind or an eviction is entered only once its answer says that it was made, under the time of the decision.
  void Decided(const std::vector<Decision>& decisions, const Inspector& inspector, Time now);
  void BindEnded(const ObjectRef& pod, BindOutcome outcome);
  void EvictionEnded(const ObjectRef& pod, EvictionOutcome outcome);
  void SuspensionEnded(const ObjectRef& job, SuspensionOutcome outcome);

  // A story that has been handed out does not change, so any thread may read it.
  std::vector<std::shared_ptr<const JobStory>> Stories(const std::function<bool(const JobStory&)>& wanted) const;
  // The last 100, latest first.
  std::vector<PastEviction> RecentEvictions() const { return {evictions_.begin(), evictions_.end()}; }

 private:
  struct Entry {
    std::shared_ptr<JobStory> story;
    mutable bool handed_out = false;
  };
  using Shelf = std::list<Entry>;  // The one that was last heard of comes first.
  struct Binding {
    JobIdentity job;
    std::string node;
    Time at;
  };
  struct Stopping {
    JobIdentity job;
    Evict evict;
    Time at;
  };

  JobStory& StoryOf(const JobIdentity& job, bool stops = false);
  void Enter(const Stopping& stopping);
  void EnterByOwner(const ObjectRef& owner, const JobEvent& event, const std::string& ending = {});

  size_t most_of_each_;
  Shelf ordinary_;
  Shelf stopped_;
  boost::unordered_flat_map<std::string, Shelf::iterator> by_title_;
  boost::unordered_flat_map<std::string, std::string> titles_by_workload_;
  // These two await their answers, by the UID of the pod or of the job that is suspended.
  boost::unordered_flat_map<std::string, Binding> binds_;
  boost::unordered_flat_map<std::string, std::vector<Stopping>> stops_;
  std::deque<PastEviction> evictions_;
};

}  // namespace muster
