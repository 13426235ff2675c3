#include <map>
#include <string>
#include <utility>

#include "tests/engine/properties/checks/check.h"
#include "tests/engine/properties/reference/pods.h"
#include "tests/engine/properties/world/describe.h"

namespace muster::properties {
namespace {

// The last report of one type about each object.
template <typename Value>
class LastReports {
 public:
  bool Repeats(const ObjectRef& about, const Value& value) {
    const auto [last, is_first] = by_uid_.try_emplace(about.uid, value);
    return !is_first && std::exchange(last->second, value) == value;
  }

 private:
  std::map<std::string, Value> by_uid_;
};

class ReportCheck final : public Check {
 public:
  void After(const Turn& turn, Journal& journal) override {
    for (const Decision& decision : turn.decisions) {
      if (Repeats(decision)) journal.Fail("6 repeated write", Describe(decision));
      const auto* waiting = std::get_if<ReportWaiting>(&decision);
      if (!waiting) continue;
      const Pod* pod = turn.belief.seen().FindPod(waiting->pod);
      if (!pod || !IsOurs(*pod) || !pod->node_name.empty())
        journal.Fail("5 reason for a pod that is not waiting for Muster", Describe(decision));
    }
  }

 private:
  bool Repeats(const Decision& decision) {
    if (const auto* report = std::get_if<ReportWaiting>(&decision))
      return reasons_.Repeats(report->pod, report->message + (report->unschedulable ? " Unschedulable" : ""));
    if (const auto* report = std::get_if<Nominate>(&decision)) return nominations_.Repeats(report->pod, report->node);
    if (const auto* report = std::get_if<ReportGroup>(&decision)) return groups_.Repeats(report->group, report->status);
    if (const auto* report = std::get_if<ReportQueue>(&decision)) return queues_.Repeats(report->queue, report->status);
    const auto* report = std::get_if<ReportReservation>(&decision);
    return report && reservations_.Repeats(report->reservation, report->status);
  }

  LastReports<std::string> reasons_;
  LastReports<std::string> nominations_;
  LastReports<GroupStatus> groups_;
  LastReports<QueueStatus> queues_;
  LastReports<ReservationStatus> reservations_;
};

}  // namespace

std::unique_ptr<Check> MakeReportCheck() { return std::make_unique<ReportCheck>(); }

}  // namespace muster::properties
