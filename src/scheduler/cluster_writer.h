#pragma once

#include <string>
#include <vector>

#include "scheduler/executor.h"
#include "scheduler/node_requester.h"
#include "scheduler/pod_writer.h"
#include "scheduler/reporter.h"
#include "scheduler/suspender.h"
#include "scheduler/usage_writer.h"
#include "scheduler/withholder.h"

namespace muster {

// Carries out decisions through the API server: binds and evictions first, reports when there is room.
class ClusterWriter : public Executor {
 public:
  ClusterWriter(WriteAccess access, Answers answers, SchedulerMetrics& metrics, ReporterOptions options);

  void Execute(std::vector<Decision> decisions) override;
  Backlog backlog() const override;

 private:
  void Carry(Bind bind);
  void Carry(Evict evict);
  void Carry(Suspend suspend);
  void Carry(const Resume& resume);
  void Carry(const AnnounceStop& announcement);
  void Carry(const MarkBackfill& mark);
  void Carry(const SaveHistory& save);
  void Carry(SaveUsage save) { usage_.Save(std::move(save.record)); }
  void Carry(const ExpireUsage& expiry) { usage_.Expire(expiry.record); }
  void Carry(const LogJob& log);
  void Carry(const ReportWaiting& report);
  void Carry(const Nominate& nominate);
  void Carry(const ReportGroup& report);
  void Carry(const ReportQueue& report);
  void Carry(const ReportReservation& report);
  void Carry(const MarkHeld& mark);
  void Carry(Withhold withhold) { withholder_.Start(std::move(withhold)); }
  void Carry(const RequestNodes& ask) { node_requester_.Create(*ask.request); }
  void Carry(const WithdrawNodeRequest& withdrawal) { node_requester_.Delete(withdrawal.name); }
  void Carry(const MarkScaleUpFailure& mark);
  void Carry(const MarkForAutoscaler& mark);
  void Carry(Notice notice);
  void BindEnded(const Bind& bind, BindOutcome outcome, const std::string& detail, double seconds);
  void EvictionEnded(const Evict& evict, EvictionOutcome outcome, bool evicted);

  void SuspensionEnded(const Suspend& suspend, SuspensionOutcome outcome, bool changed);

  const WriteAccess access_;
  const Answers answers_;
  SchedulerMetrics& metrics_;
  Complaints complaints_;
  ReportWriter reporter_;
  PodWriter pods_;
  Suspender suspender_{access_, std::bind_front(&ClusterWriter::SuspensionEnded, this)};
  Withholder withholder_{access_};
  UsageWriter usage_{access_};
  NodeRequester node_requester_{access_, answers_.node_request_refused};
};

}  // namespace muster
