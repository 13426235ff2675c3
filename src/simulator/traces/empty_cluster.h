#pragma once

#include <set>
#include <string>
#include <vector>

#include "simulator/traces/notes.h"
#include "simulator/traces/trace.h"

namespace muster {

// What a trace's nodes could hold with nothing on them. The nodes must outlive this.
class EmptyCluster {
 public:
  explicit EmptyCluster(const std::vector<TraceNode>& nodes);

  // Why the job can never run; empty if it can. Costs O(nodes).
  std::string Objection(const TraceJob& job) const;
  // The same, if the reason is that no node has any of its models.
  std::string ModelObjection(const TraceJob& job) const;
  // Notes the models that jobs name and no node has.
  void NoteMissingModels(const std::vector<TraceJob>& jobs, const TraceNotes& note) const;

 private:
  std::string LackOf(const std::vector<std::string>& models) const;

  const std::vector<TraceNode>& nodes_;
  std::set<std::string> models_;
};

}  // namespace muster
