#include "engine/engine.h"

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>

#include "engine/accounts/accountant.h"
#include "engine/apply/applier.h"
#include "engine/base/reason.h"
#include "engine/base/shape.h"
#include "engine/base/work_meter.h"
#include "engine/explain/explanation.h"
#include "engine/explain/inspector.h"
#include "engine/explain/reporter.h"
#include "engine/facts.h"
#include "engine/gangs/cache.h"
#include "engine/gangs/class_limits.h"
#include "engine/gangs/cluster.h"
#include "engine/gangs/events.h"
#include "engine/gangs/gang.h"
#include "engine/gangs/member.h"
#include "engine/gangs/run_time.h"
#include "engine/gangs/sync.h"
#include "engine/ledger/allocation.h"
#include "engine/ledger/capacity.h"
#include "engine/ledger/holds.h"
#include "engine/ledger/ledger.h"
#include "engine/placement/group_request.h"
#include "engine/policies/backfill.h"
#include "engine/policies/device_conflict.h"
#include "engine/policies/plan.h"
#include "engine/policies/replacement.h"
#include "engine/policies/reservations/lending.h"
#include "engine/policies/reservations/reservations.h"
#include "engine/policies/shared/forecast.h"
#include "engine/policies/shared/gang_view.h"
#include "engine/provisioner.h"
#include "engine/queue/queueing_hint.h"
#include "engine/queue/scheduling_queue.h"
#include "engine/queue/sleepers.h"
#include "engine/quota/queue_tree.h"
#include "engine/rescheduler.h"
#include "engine/turn.h"

namespace muster {

// The loop: take in facts, sync the gangs that they touched, give turns, report.
class Engine::Core {
 public:
  Core(Settings settings, Plugins plugins)
      : cluster_(std::move(settings), std::move(plugins.scorer)),
        turns_(cluster_, queue_, forecaster_, applier_, std::move(plugins.ordering)) {}

  void Configure(Settings settings) {
    if (settings.scheduler_names != cluster_.settings.scheduler_names) accountant_.NamesChanged();
    facts_.Configure(std::move(settings));
    rescheduler_.SettingsChanged();
  }

  void Foretell(const std::vector<std::shared_ptr<const Demands>>& pods) {
    std::vector<ShapeRef> shapes;
    shapes.reserve(pods.size());
    for (const auto& demands : pods) shapes.push_back(cluster_.ledger.shapes().Intern(demands));
    cluster_.placer.packing().Foretell(shapes);
  }

  void Take(Object&& object, bool present) {
    if (auto* record = std::get_if<UsageRecord>(&object)) return accountant_.Take(std::move(*record), present);
    rescheduler_.Screen(object, present);
    facts_.Take(std::move(object), present);
  }

  // Answers are acted on in Decide, which knows the time.
  struct Answer {
    ObjectRef about;
    std::variant<BindOutcome, EvictionOutcome, SuspensionOutcome> outcome;
    std::string detail;
  };
  void Note(Answer answer) { answers_.push_back(std::move(answer)); }
  DeviceConflicts& device_conflicts() { return rescheduler_.device_conflicts(); }

  std::vector<Decision> Decide(Time now) {
    cluster_.now = std::max(cluster_.now, now);
    const int64_t work_before = cluster_.work.spent();
    accountant_.Tick();
    CatchUp();
    accountant_.RecallShares();
    rescheduler_.ActOnHealth();
    Settle();
    sleepers_.Tick();
    if (cluster_.resumed || ResumeHolds()) {
      provisioner_.HoldNewNodes();
      Settle();
      Serve();
      const size_t decided = applier_.decisions().size();
      rescheduler_.RunStrategies();
      Settle();
      // A gang that pods are moved for has its turn at once, so that it is nominated before they are evicted.
      if (applier_.decisions().size() > decided) Serve(EquivalenceKey::Stage::kFirstClaim);
    }
    provisioner_.Run();
    Settle();
    reporter_.Report(blocked_);
    accountant_.SaveIfDue();
    cluster_.ledger.ForgetGoneNodes();
    cluster_.placer.rankings().Trim();
    last_work_ = cluster_.work.spent() - work_before;

    // A taint has to be asked for before the bind that it protects the rest of.
    std::vector<Decision>& decisions = applier_.decisions();
    const auto is_taint = [](const Decision& decision) { return std::holds_alternative<MarkHeld>(decision); };
    if (std::ranges::any_of(decisions, is_taint)) std::ranges::stable_partition(decisions, is_taint);
    return std::exchange(decisions, {});
  }

  Time NextWake() const {
    const bool has_news =
        facts_.upheaval() || !answers_.empty() || cluster_.cache.has_touched() || cluster_.ledger.has_openings();
    const bool has_work = (!cluster_.resumed && (to_resume_ || MayServe())) || cluster_.cache.has_unread_claims() ||
                          (MayServe() && (queue_.any_active() || queue_.any_paused()));
    if (has_news || has_work) return cluster_.now;
    return std::min({cluster_.cache.NextWake(), sleepers_.NextWake(), applier_.NextWake(),
                     std::max(cluster_.calendar.NextWake(), cluster_.now), rescheduler_.NextWake(),
                     reporter_.NextWake(), accountant_.NextWake(), provisioner_.NextWake()});
  }

  std::vector<Decision> SaveAccounts(Time now) {
    cluster_.now = std::max(cluster_.now, now);
    accountant_.SaveIfBusy();
    return std::exchange(applier_.decisions(), {});
  }

  Accountant& accountant() { return accountant_; }
  void SetReasonInterval(Duration interval) {
    reporter_.set_interval(interval);
    provisioner_.set_interval(interval);
  }
  int64_t last_work() const { return last_work_; }
  Inspector Inspect() { return Inspector(cluster_, rescheduler_.gpu_reports()); }

 private:
  void CatchUp() {
    for (const auto& [about, outcome, detail] : answers_) {
      if (const auto* bind = std::get_if<BindOutcome>(&outcome)) applier_.binder().Answered(about, *bind, detail);
      if (const auto* eviction = std::get_if<EvictionOutcome>(&outcome)) applier_.evictor().Answered(about, *eviction);
      if (const auto* suspension = std::get_if<SuspensionOutcome>(&outcome))
        applier_.evictor().Answered(about, *suspension);
    }
    answers_.clear();
    cluster_.cache.Tick(cluster_.now);
    rescheduler_.ApplyCap();
    facts_.CatchUp();
    cluster_.placer.packing().Learn();
    rescheduler_.KeepMoves();
    if (facts_.TakeUpheaval()) StartAfresh();
    Settle();
    applier_.Tick();
    Settle();
  }

  void StartAfresh() {
    for (Gang& gang : cluster_.cache.gangs()) queue_.Leave(gang);
    queue_.Sweep(wake_, /*all=*/true);
    // A turn at a quota is a turn in the tree as it was. Kept places are held again in the new one.
    for (Gang& gang : cluster_.cache.gangs()) {
      if (gang.hold && (gang.hold->short_queue || gang.HoldAwaits(Hold::Awaits::kReplacements)))
        applier_.Apply({.ended = {gang.hold}});
    }
    cluster_.ledger.queues().Rebuild();
    FindLimitedClasses(cluster_);
    applier_.QueuesChanged();
    cluster_.cache.TouchAll();
    cluster_.calendar.MarkAllStale();
    Settle();
    cluster_.ledger.queues().Purge();
  }

  // Follows every change through to the gangs that it could help.
  void Settle() {
    do {
      SyncTouched();
      if (!cluster_.calendar.empty()) KeepReservations(cluster_, forecaster_, reservation_hooks_);
      if (cluster_.ledger.has_openings()) Open(cluster_.ledger.TakeOpenings());
    } while (cluster_.cache.has_touched() || cluster_.ledger.has_openings());
    for (const QueueNode* queue : cluster_.ledger.queues().TakeEased()) sleepers_.Eased(*queue);
    const std::bitset<kEvents> events = cluster_.events.Take();
    for (size_t event = 0; events.any() && event < kEvents; ++event) {
      if (events[event]) sleepers_.Happened(static_cast<Event>(event));
    }
    sleepers_.PassOnRoom();
  }

  void SyncTouched() {
    while (cluster_.cache.has_touched()) {
      cluster_.cache.TakeTouched(touched_);
      for (Gang* gang : touched_) {
        gang->touched = false;
        queue_.Leave(*gang);
        Cache::IsSpent(*gang) ? Retire(*gang) : Requeue(*gang);
      }
      touched_.clear();
      queue_.Sweep(wake_);
    }
  }

  void Requeue(Gang& gang) {
    Sync(cluster_, gang);
    accountant_.Follow(gang);
    applier_.Follow(gang);
    turns_.Review(gang);
    if (!gang.queued()) return reporter_.Note(gang);
    EquivalenceClass& equivalents = queue_.Join(gang, EquivalenceKey::Of(gang, cluster_.now));
    reporter_.Note(gang);
    const bool may_backfill =
        gang.queued_runtime && (!cluster_.ledger.holds().empty() || equivalents.runtimes.size() == 1);
    if (equivalents.key.only || &equivalents.head() == &gang || may_backfill) sleepers_.Wake(equivalents);
  }

  void Retire(Gang& gang) {
    if (gang.hold) applier_.Apply({.ended = {gang.hold}});
    NoteEndOfRun(cluster_, gang);
    accountant_.Follow(gang);
    cluster_.long_broken.erase(gang.rank.serial);
    reporter_.Forget(gang);
    provisioner_.Forget(gang);
    cluster_.cache.Retire(gang, cluster_.now);
  }

  void Open(const std::vector<Opening>& openings) {
    cluster_.events.CountChange();
    blocked_ = false;
    std::vector<std::pair<Gang*, bool>> holders;  // With whether a node of theirs has changed in itself.
    for (const Opening& opening : openings) {
      if (!opening.shape) reporter_.NoteNode(opening.node);
      const NodeState& node = cluster_.ledger.state(opening.node);
      for (const Allocation* other :
           std::span(node.allocations).first(node.held_allocations > 0 ? node.allocations.size() : 0)) {
        if (Gang* gang = other->hold ? GangOf(*other->hold) : nullptr) holders.emplace_back(gang, !opening.shape);
      }
    }
    std::ranges::sort(holders, {}, [](const auto& item) { return std::pair(item.first->rank.serial, !item.second); });
    for (size_t i = 0; i < holders.size(); ++i) {
      const auto [gang, disturbed] = holders[i];
      if (i > 0 && holders[i - 1].first == gang) continue;
      if (gang->equivalents) sleepers_.Wake(*gang->equivalents);
      if (disturbed && !HoldStands(cluster_, *gang->hold)) applier_.Apply({.ended = {gang->hold}});
    }
    const uint64_t news = cluster_.cache.departures() + cluster_.ledger.nodes().layout_version();
    if (std::exchange(seen_departures_, news) != news) cluster_.events.Raise(Event::kDeparture);
    // A node that has come, or is in service again, may have a place for a gang that could get no hold.
    if (std::exchange(seen_specs_, cluster_.ledger.spec_changes()) != cluster_.ledger.spec_changes())
      cluster_.events.Raise(Event::kRoomForHolds);
    const WorkMeter::Limit limit(cluster_.work, cluster_.settings.work_per_decide / 4);
    sleepers_.Opened(openings);
  }

  // Holds are stored nowhere. Each policy makes its own again from what the API server shows, before anything else can
  // take their capacity. Gangs that are partly bound need no help: their turn comes first. True once all is done.
  bool ResumeHolds() {
    if (!to_resume_) {
      Serve(EquivalenceKey::Stage::kFirstClaim);
      if (const EquivalenceClass* next = Next(); next && next->key.stage == EquivalenceKey::Stage::kFirstClaim)
        return false;
      std::vector<Gang*> heads;
      for (const auto& [serial, equivalents] : queue_.classes()) {
        if (!equivalents->gangs.empty() && !equivalents->head().members.empty()) heads.push_back(&equivalents->head());
      }
      std::ranges::sort(heads, EquivalenceClass::ByRank{});
      to_resume_.emplace();
      for (const Gang* gang : heads) to_resume_->push_back(gang->members[0]->pod.ref);
    }
    for (const int64_t until = cluster_.work.spent() + cluster_.settings.work_per_decide; !to_resume_->empty();
         to_resume_->pop_front()) {
      if (cluster_.work.spent() >= until) return false;
      const Member* member = cluster_.cache.Find(to_resume_->front());
      if (member && member->gang && member->gang->equivalents) turns_.Resume(*member->gang);
      Settle();
    }
    for (Gang& gang : cluster_.cache.gangs()) InferVacancies(cluster_, gang);
    // Only now may a reservation look for places that it did not have.
    cluster_.resumed = true;
    cluster_.calendar.MarkAllStale();
    Settle();
    provisioner_.Resume();
    return true;
  }

  bool MayServe() const { return !blocked_ && !applier_.binder().saturated(); }
  EquivalenceClass* Next() { return MayServe() ? queue_.Next(cluster_.ledger.queues().root(), cluster_.now) : nullptr; }

  // One paused search goes on, and then the active gangs have their turns, so a long search delays only its own gang.
  void Serve(EquivalenceKey::Stage up_to = EquivalenceKey::Stage::kSpares) {
    const int64_t budget = cluster_.settings.work_per_decide;
    // Once a search has been paused, those after it only get enough to show whether they are long too.
    const int64_t brief = budget / 16 + 1;
    bool paused = false;
    if (EquivalenceClass* unfinished = MayServe() ? queue_.Unpause() : nullptr) paused = !GiveTurn(*unfinished, budget);
    for (int64_t until = cluster_.work.spent() + budget; cluster_.work.spent() < until;) {
      EquivalenceClass* next = Next();
      if (!next || next->key.stage > up_to) return;
      if (GiveTurn(*next, paused ? brief : budget) || std::exchange(paused, true)) continue;
      until = cluster_.work.spent() + budget / 2;
    }
  }

  // False if the turn was paused.
  bool GiveTurn(EquivalenceClass& equivalents, int64_t work) {
    Turns::Outcome outcome = turns_.Take(equivalents, work);
    const bool paused = std::holds_alternative<Turns::Paused>(outcome);
    blocked_ = std::holds_alternative<Turns::HoldsUpOthers>(outcome);
    if (paused) queue_.SetState(equivalents, EquivalenceClass::State::kPaused);
    if (auto* hint = std::get_if<QueueingHint>(&outcome)) {
      sleepers_.Sleep(equivalents, std::move(*hint));
      reporter_.Note(equivalents);
    }
    Settle();
    cluster_.placer.rankings().Trim();
    return !paused;
  }

  std::vector<Gang*> UnplacedGangs() const {
    std::vector<Gang*> gangs;
    for (const auto& [serial, equivalents] : queue_.classes()) {
      if (equivalents->state == EquivalenceClass::State::kAsleep) gangs.push_back(&equivalents->head());
    }
    return gangs;
  }

  Cluster cluster_;
  Applier applier_{cluster_};
  const PlanSink apply_ = [this](Plan plan) { return applier_.Apply(std::move(plan)); };
  Facts facts_{cluster_, apply_};
  SchedulingQueue queue_{cluster_.ledger.queues()};
  Sleepers sleepers_{cluster_, queue_};
  const std::function<void(EquivalenceClass&)> wake_ = [this](EquivalenceClass& each) { sleepers_.Wake(each); };
  Forecaster forecaster_{cluster_};
  Lending lending_{cluster_};
  Turns turns_;
  const ReservationHooks reservation_hooks_{apply_,

                                            [this](const Reason& reason, const GroupRequest& group) {
                                              return "reservation " + Explain(cluster_, reason, group).text;
                                            }};
  Rescheduler rescheduler_{cluster_,
                           {apply_, [this](Object object) { facts_.Take(std::move(object), /*present=*/true); },
                            [this] { return UnplacedGangs(); }}};
  Reporter reporter_{cluster_, queue_, applier_.decisions()};
  Provisioner provisioner_{cluster_, queue_, apply_, [this](Gang& gang) { reporter_.Note(gang); }};
  Accountant accountant_{cluster_, applier_.decisions()};

  std::vector<Answer> answers_;
  std::vector<Gang*> touched_;
  std::optional<std::deque<ObjectRef>> to_resume_;  // A pod of each gang that may have had a hold.
  bool blocked_ = false;                            // By a gang that holds up the others, until capacity comes back.
  uint64_t seen_departures_ = 0;
  uint64_t seen_specs_ = 0;
  int64_t last_work_ = 0;
};

Engine::Engine(Settings settings, Plugins plugins)
    : core_(std::make_unique<Core>(std::move(settings), std::move(plugins))) {}
Engine::Engine(Engine&&) noexcept = default;
Engine& Engine::operator=(Engine&&) noexcept = default;
Engine::~Engine() = default;

void Engine::Configure(Settings settings) { core_->Configure(std::move(settings)); }
void Engine::Foretell(const std::vector<std::shared_ptr<const Demands>>& pods) { core_->Foretell(pods); }
void Engine::Set(Object object) { core_->Take(std::move(object), /*present=*/true); }
void Engine::Remove(Object object) { core_->Take(std::move(object), /*present=*/false); }
void Engine::BindEnded(const ObjectRef& pod, BindOutcome outcome, std::string_view detail) {
  core_->Note({pod, outcome, std::string(detail)});
}
void Engine::EvictionEnded(const ObjectRef& pod, EvictionOutcome outcome) { core_->Note({pod, outcome}); }
void Engine::SuspensionEnded(const ObjectRef& job, SuspensionOutcome outcome) { core_->Note({job, outcome}); }

void Engine::DeviceConflict(const ObjectRef& pod, const DeviceId& device, const ObjectRef& rival) {
  core_->device_conflicts().Add(pod, device, rival);
}
std::vector<Decision> Engine::Decide(Time now) { return core_->Decide(now); }
void Engine::KeepAccounts() { core_->accountant().Enable(); }
std::vector<Decision> Engine::SaveAccounts(Time now) { return core_->SaveAccounts(now); }
UsageTotals Engine::Totals() { return core_->accountant().Totals(); }
Time Engine::NextWake() const { return core_->NextWake(); }
int64_t Engine::WorkOfLastDecide() const { return core_->last_work(); }
void Engine::SetReasonInterval(Duration interval) { core_->SetReasonInterval(interval); }

Inspector Engine::Inspect() { return core_->Inspect(); }

}  // namespace muster
