#include "engine/explain/reporter.h"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "engine/base/work_meter.h"
#include "engine/explain/explanation.h"
#include "engine/explain/scale_up.h"
#include "engine/explain/wording.h"
#include "engine/gangs/gang_request.h"
#include "engine/gangs/run_time.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/holds.h"
#include "engine/placement/group_request.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kGatherFor = 1s;
constexpr Duration kRestPerClass = 2ms;
constexpr Duration kRestPerWrite = 20ms;

bool IsAsleep(const Gang& gang) {
  return gang.equivalents && gang.equivalents->state == EquivalenceClass::State::kAsleep;
}

}  // namespace

void Reporter::Note(Gang& gang) {
  // Most gangs that have just joined an active class are about to be placed, and there will be nothing to say.
  const bool has_status = gang.definition() && gang.definition()->status;
  if (has_status || (gang.wait && (!gang.equivalents || gang.equivalents->message)))
    fresh_.emplace(gang.rank.serial, &gang);
}

void Reporter::Note(const EquivalenceClass& equivalents) {
  if (passed_over_.erase(equivalents.serial) > 0 || !equivalents.message) due_.push_back(equivalents.serial);
}

void Reporter::Forget(Gang& gang) {
  fresh_.erase(gang.rank.serial);
  deferred_.erase(gang.rank.serial);
}

void Reporter::Report(bool stalled) {
  statuses_.ReportTaints();
  if (cluster_.now >= HistoryDue()) SaveHistory();
  // While gangs are still being placed, reasons would be out of date at once.
  const bool busy = queue_.any_active() && !stalled;
  busy_since_ = busy ? std::min(busy_since_, cluster_.now) : kNever;
  if (busy && cluster_.now < busy_since_ + kGatherFor) return;
  if (busy) busy_since_ = cluster_.now;

  if (cluster_.now >= sweep_at_ && !std::exchange(sweeping_, true)) {
    swept_changes_ = cluster_.events.changes();
    sweep_writes_ = 0;
    passed_over_.clear();
    for (const auto& [serial, equivalents] : queue_.classes()) due_.push_back(serial);
  }
  const WorkMeter::Limit limit(cluster_.work, cluster_.settings.work_per_decide / 2 + 1);
  const size_t before = decisions_.size();
  ReportFresh();
  ExplainDue();
  if (sweeping_ && due_.empty() && fresh_.empty()) statuses_.ReportQueues();
  sweep_writes_ += static_cast<int64_t>(decisions_.size() - before);
  if (sweeping_ && due_.empty() && fresh_.empty()) EndSweep();

  const bool anything_to_say = !queue_.empty() || !cluster_.ledger.queues().specs().objects().empty();
  if (sweep_at_ == kNever && ((swept_changes_ != cluster_.events.changes() && anything_to_say) || !deferred_.empty()))
    sweep_at_ = std::max(cluster_.now + kGatherFor, rest_until_);
}

Time Reporter::NextWake() const {
  const bool unfinished = !fresh_.empty() || !due_.empty();
  if (busy_since_ != kNever && (unfinished || sweep_at_ != kNever))
    return std::min(busy_since_ + kGatherFor, HistoryDue());
  return unfinished ? cluster_.now : std::min(sweep_at_, HistoryDue());
}

Time Reporter::HistoryDue() const {
  if (cluster_.history.has_pressing_news()) return cluster_.now;
  return cluster_.history.has_news() ? history_saved_ + std::max<Duration>(interval_, 1min) : kNever;
}

void Reporter::SaveHistory() {
  history_saved_ = cluster_.now;
  decisions_.emplace_back(muster::SaveHistory{cluster_.history.Save(HistoryNameFor(cluster_.settings))});
}

void Reporter::ExplainDue() {
  while (!due_.empty() && !cluster_.work.exhausted()) {
    const auto found = queue_.classes().find(due_.front());
    if (found != queue_.classes().end() && found->second->state == EquivalenceClass::State::kAsleep) {
      // Its devices may have changed since its turn. What is found out about them before the work runs out is kept.
      const Gang& gang = found->second->head();
      if (!std::ranges::all_of(gang.wait->required, [&](const Member* m) {
            return cluster_.placer.rankings().Prepare(m->allocation.shape);
          }))
        return;
      Explain(*found->second);
    } else if (found != queue_.classes().end() && !found->second->gangs.empty()) {
      passed_over_.insert(found->first);
    }
    due_.pop_front();
    ReportFresh();
  }
}

void Reporter::ReportFresh() {
  while (!fresh_.empty() && !cluster_.work.exhausted()) {
    Gang& gang = *fresh_.extract(fresh_.begin()).mapped();
    cluster_.work.Spend(4 + 4 * std::ssize(gang.members));
    if (gang.phase == GangPhase::kBlocked && gang.wait->blocker && !gang.members.empty()) {
      deferred_.emplace(gang.rank.serial, &gang);
    } else {
      ReportGang(gang);
    }
  }
}

void Reporter::EndSweep() {
  rest_until_ = cluster_.now + interval_ +
                kRestPerClass * std::ranges::count_if(queue_.classes(),
                                                      [](const auto& item) { return !item.second->gangs.empty(); }) +
                kRestPerWrite * sweep_writes_;
  for (const auto& [serial, gang] : std::exchange(deferred_, {})) ReportGang(*gang);
  sweeping_ = false;
  sweep_at_ = kNever;
}

void Reporter::Explain(EquivalenceClass& equivalents) {
  // Members above the minimum each have a reason of their own.
  const bool spares = equivalents.head().phase == GangPhase::kGrowing;
  cluster_.work.Spend(40);
  WaitingMessage message = spares ? WaitingMessage{} : ExplainWait(cluster_, equivalents.head());
  cluster_.placer.rankings().Trim();
  if (equivalents.message == message && !spares) return;
  equivalents.message = std::move(message);
  for (Gang* gang : equivalents.gangs) fresh_.emplace(gang->rank.serial, gang);
}

void Reporter::ReportGang(Gang& gang) {
  WaitingMessage message;
  if (gang.equivalents && gang.equivalents->message && !gang.equivalents->message->text.empty()) {
    message = *gang.equivalents->message;
  } else if (gang.wait && gang.wait->blocker) {
    message = {gang.wait->blocker->code, DescribeBlocker(*gang.wait->blocker)};
  }
  if (!message.text.empty()) message.text = gang.Subject() + ' ' + message.text;
  TellOfScaleUp(cluster_, gang, message);
  if (gang.wait) ReportMembers(gang, message);
  ReportNominations(gang);
  if (gang.definition() && gang.definition()->status) statuses_.ReportGroupStatus(gang, message.text);
}

WaitingMessage Reporter::ExplainSpare(Gang& gang, MemberPicker& picker, Member& member) {
  const std::string opening = gang.Subject() + " has its minimum; ";
  if (gang.HoldAwaits(Hold::Awaits::kVictims))
    return {ReasonCode::kWaitingForVictims, opening + "capacity is held for further members while pods terminate"};
  picker.Reset();
  if (!picker.Pick(member))
    return {ReasonCode::kNotEnoughMembers, opening + "this further member waits for the rest of its subgroup"};
  WaitingMessage message = ExplainRequest(cluster_, gang, SpareRequest(cluster_, gang, picker.picked()));
  message.text = opening + "this further member " + message.text;
  return message;
}

void Reporter::ReportMembers(Gang& gang, const WaitingMessage& message) {
  constexpr size_t kMostExplained = 32;
  std::optional<MemberPicker> picker;
  if (gang.phase == GangPhase::kGrowing && IsAsleep(gang))
    picker.emplace(gang, gang.wait->late, PlaceableMembers(gang));
  std::vector<std::pair<const Member*, WaitingMessage>> explained;
  const auto spare_message = [&](Member& member) -> WaitingMessage {
    const auto alike = [&](const auto& other) {
      return other.first->part == member.part && AskAlike(other.first->allocation, member.allocation);
    };
    if (const auto known = std::ranges::find_if(explained, alike); known != explained.end()) return known->second;
    if (explained.size() < kMostExplained)
      return explained.emplace_back(&member, ExplainSpare(gang, *picker, member)).second;
    return {ReasonCode::kInsufficientCapacity,
            gang.Subject() + " has its minimum; this further member has no place, and nor have those before it"};
  };
  const bool by_pods = AsksByItsPods(cluster_, gang);
  for (Member* member : gang.members) {
    // The API server speaks for a gated pod.
    if (!member->pending() || member->pod.gated) continue;
    const std::string& problem = member->pod.problem;
    WaitingMessage own = !problem.empty()
                             ? WaitingMessage{ReasonCode::kPodInvalid, "pod cannot be scheduled: " + problem}
                         : picker ? spare_message(*member)
                                  : message;
    if (own.text.empty()) continue;
    member->reported = true;
    member->pod.waiting_code = own.code;
    const bool unschedulable = by_pods && NodeCouldHelp(*member, own);
    if (own.text == member->pod.waiting_message && unschedulable == member->pod.unschedulable) continue;
    member->pod.unschedulable = unschedulable;
    member->pod.waiting_message = own.text;
    decisions_.emplace_back(ReportWaiting{member->pod.ref, std::move(own.text), own.code, unschedulable});
  }
}

void Reporter::ReportNominations(Gang& gang) {
  if (gang.equivalents && !IsAsleep(gang)) return;
  std::map<std::string_view, NodeId> nominated;
  if (gang.HoldAwaits(Hold::Awaits::kVictims)) {
    for (const Placeholder& place : gang.hold->places) nominated.emplace(place.pod.ref.uid, place.allocation.node);
  }
  for (Member* member : gang.members) {
    if (!member->pending()) continue;
    const auto place = nominated.find(member->pod.ref.uid);
    const std::string node = place == nominated.end() ? "" : cluster_.ledger.nodes().name(place->second);
    if (node == member->pod.nominated_node) continue;
    member->reported = true;
    member->pod.nominated_node = node;
    decisions_.emplace_back(Nominate{member->pod.ref, node});
  }
}

}  // namespace muster
