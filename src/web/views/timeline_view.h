#pragma once

#include <boost/json/object.hpp>
#include <vector>

#include "engine/explain/dashboard_views.h"
#include "web/dashboard.h"
#include "web/query.h"

namespace muster {

class TimelineView {
 public:
  explicit TimelineView(const Sight& sight);
  void Arrange();

  // One page of the rows that match `filter`.
  boost::json::object Page(const Query& query) const;

 private:
  std::vector<TimelineRow> rows_;
};

}  // namespace muster
