#pragma once

#include <boost/json/object.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/explain/dashboard_views.h"
#include "web/cluster_notes.h"
#include "web/dashboard.h"
#include "web/filter.h"
#include "web/journal.h"
#include "web/query.h"

namespace muster {

// Every job: those that wait, in their order, then those that run, are suspended, and are gone.
class JobListView {
 public:
  explicit JobListView(const Sight& sight);
  void Arrange();

  // One page of those that match `filter` and `state`, in `queue` or below it.
  boost::json::object Page(const Query& query) const;
  std::optional<StartRange> StartOf(const std::string& title) const;

 private:
  // Has a view, a suspension, or only a story.
  struct Row {
    std::string_view title;
    std::string_view group;  // `waiting`, `running`, `suspended` or `gone`.
    std::string_view queue;
    std::string_view user;
    const JobView* view = nullptr;
    const JobFacts* facts = nullptr;
    const SuspendedJob* suspended = nullptr;
    const JobStory* story = nullptr;
  };

  static bool Matches(const Row& row, const TextFilter& filter);
  static boost::json::object AsJson(const Row& row);

  std::vector<QueueView> queues_;
  std::vector<JobView> views_;
  std::vector<JobFacts> facts_;
  std::vector<SuspendedJob> suspended_;
  std::vector<std::shared_ptr<const JobStory>> stories_;
  std::vector<Row> rows_;  // They point into the four above.
};

// What becomes of a job that has no pods any more: `preempted`, `evicted`, JobStory::ending, or `gone`.
std::string LastStateOf(const JobStory& story);
// Those that both the list and a job's page show.
void PutFacts(boost::json::object& json, const JobFacts& facts);

}  // namespace muster
