#pragma once

#include <boost/json/object.hpp>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/explain/dashboard_views.h"
#include "web/cluster_notes.h"
#include "web/dashboard.h"
#include "web/journal.h"
#include "web/query.h"

namespace muster {

// All that is known of one job, found by its own name, its workload's, or that of any pod that it has or had.
class JobPageView {
 public:
  JobPageView(const Sight& sight, const std::string& name);
  void Arrange();

  // Its title, if it is in line and so may have an estimated start.
  std::optional<std::string> InLineAs() const;
  // With one page of its pods. For a name that means no job or several, only `candidates`.
  boost::json::object Page(const Query& query) const;

 private:
  std::set<std::string> titles_;  // That the name could mean. The rest is filled in only if there is one.
  std::optional<JobFacts> facts_;
  std::optional<GangDetails> details_;
  std::vector<PodPlace> places_;
  std::optional<SuspendedJob> suspended_;
  std::shared_ptr<const JobStory> story_;
};

}  // namespace muster
