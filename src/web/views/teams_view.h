#pragma once

#include <boost/json/object.hpp>
#include <map>
#include <string>
#include <vector>

#include "engine/explain/views.h"
#include "web/cluster_notes.h"
#include "web/dashboard.h"
#include "web/query.h"

namespace muster {

class TeamsView {
 public:
  explicit TeamsView(const Sight& sight);
  void Arrange();

  // The queues, and the GPU time of the last `days` by queue and by user, for the names that match `filter`.
  boost::json::object Page(const Query& query) const;

 private:
  Day today_;
  std::vector<std::string> gpu_resources_;  // Those that some queue has to do with.
  std::vector<QueueView> queues_;
  std::map<Day, DayOfUsage> usage_;
};

}  // namespace muster
