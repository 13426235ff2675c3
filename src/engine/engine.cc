#include "engine/engine.h"

#include <algorithm>
#include <functional>
#include <type_traits>

#include "engine/cluster.h"
#include "engine/gangs/binding.h"
#include "engine/gangs/survey.h"
#include "engine/holds/keeping.h"
#include "engine/holds/reservations.h"
#include "engine/inspect/inspector.h"
#include "engine/reports/reporter.h"
#include "engine/rescheduling/rescheduler.h"
#include "engine/waiting/turn.h"

namespace muster {

class Engine::Core {
 public:
  explicit Core(Settings settings) : cluster_(std::move(settings)) {}

  void Configure(Settings settings) {
    cluster_.settings = std::move(settings);
    cluster_.topology.SettingsChanged();
    cluster_.packing.SettingsChanged();
    cluster_.ledger.Reconsider();
    cluster_.roster.Reassign();
    rescheduler_.SettingsChanged();
    Upheave();
  }

  void Foretell(const std::vector<std::shared_ptr<const Demands>>& pods) {
    std::vector<ShapeRef> shapes;
    shapes.reserve(pods.size());
    for (const auto& demands : pods) shapes.push_back(cluster_.ledger.shapes().Intern(demands));
    cluster_.packing.Foretell(shapes);
  }

  // `present` is false for an object that is gone.
  void Take(Object&& object, bool present) {
    rescheduler_.Screen(object, present);
    Deliver(std::move(object), present);
  }

  void Deliver(Object&& object, bool present) {
    const bool for_rules = !std::holds_alternative<Pod>(object) && !std::holds_alternative<Node>(object) &&
                           !std::holds_alternative<Group>(object);
    for (const std::unique_ptr<Rule>& rule : cluster_.ledger.rules()) {
      if (for_rules && (present ? rule->Set(object) : rule->Forget(object))) Happened(Topic::kObjects);
    }
    cluster_.ledger.claimed_gpus().Take(object, present);
    std::visit([&](auto& value) { Absorb(std::move(value), present); }, object);
  }

  // Answers are acted on in Decide, which knows the time.
  void Answer(std::function<void(Cluster&)> answer) { answers_.push_back(std::move(answer)); }

  std::vector<Decision> Decide(Time now) {
    cluster_.now = std::max(cluster_.now, now);
    for (const std::function<void(Cluster&)>& answer : std::exchange(answers_, {})) answer(cluster_);
    cluster_.evictor.Retry(cluster_.now);
    while (!cluster_.timers.empty() && cluster_.timers.begin()->first.first <= cluster_.now) {
      Gang& gang = *cluster_.timers.extract(cluster_.timers.begin()).mapped();
      gang.timer = kNever;
      cluster_.roster.Touch(gang);
    }
    cluster_.ledger.TakeSupplies();
    cluster_.packing.Learn();
    rescheduler_.Prepare();
    if (std::exchange(upheaval_, false)) StartAfresh();
    Settle();
    rescheduler_.ActOnHealth();
    Settle();
    cluster_.alarms.Tick(cluster_.now);
    if (!cluster_.resumed) ResumeHolds();
    Serve();
    rescheduler_.RunStrategies();
    Settle();
    reporter_.Report();
    cluster_.ledger.ForgetGoneNodes();
    // A taint has to be asked for before the bind that it protects the rest of.
    std::ranges::stable_partition(cluster_.decisions,
                                  [](const Decision& d) { return std::holds_alternative<MarkHeld>(d); });
    return std::exchange(cluster_.decisions, {});
  }

  Time NextWake() const {
    if (upheaval_ || !answers_.empty() || cluster_.roster.has_touched() || cluster_.ledger.has_openings() || CanServe())
      return cluster_.now;
    return std::min({cluster_.timers.empty() ? kNever : cluster_.timers.begin()->first.first,
                     cluster_.alarms.NextWake(), cluster_.evictor.NextWake(), NextReservationWake(cluster_),
                     rescheduler_.NextWake(), reporter_.NextWake()});
  }

  Inspector Inspect() { return Inspector(cluster_); }

 private:
  // In nodes and entries looked at: some milliseconds.
  static constexpr int64_t kWorkPerDecide = 4'000'000;
  static constexpr int64_t kWorkPerTurn = 1'000;

  void Absorb(Pod&& pod, bool present) {
    if (present ? cluster_.roster.SetPod(std::move(pod)) : cluster_.roster.RemovePod(pod.ref)) ++cluster_.changes;
  }
  void Absorb(Node node, bool present) {
    const std::string name = node.ref.name;
    cluster_.ledger.SetNode(name, present ? std::optional(std::move(node)) : std::nullopt);
    cluster_.queues.NoteNode(cluster_.ledger.NodeNamed(name));
  }
  void Absorb(GpuNode inventory, bool present) {
    const std::string name = inventory.ref.name;
    cluster_.ledger.SetInventory(name, present ? std::optional(std::move(inventory)) : std::nullopt);
  }
  void Absorb(ResourceClass gpu_class, bool present) {
    present ? cluster_.gpu_classes.Set(std::move(gpu_class)) : cluster_.gpu_classes.Remove(gpu_class.ref.name);
    Upheave();
  }
  void Absorb(HyperNode part, bool present) {
    if (present ? cluster_.topology.Set(std::move(part)) : cluster_.topology.Remove(part.ref.name)) Upheave();
  }
  void Absorb(Group group, bool present) {
    present ? cluster_.roster.SetGroup(std::move(group)) : cluster_.roster.RemoveGroup(group.ref);
  }
  void Absorb(Queue queue, bool present) {
    if (present ? cluster_.queues.specs().Set(std::move(queue)) : cluster_.queues.specs().Remove(queue.ref)) Upheave();
  }
  void Absorb(Reservation reservation, bool present) {
    present ? SetReservation(cluster_, std::move(reservation)) : RemoveReservation(cluster_, reservation.ref);
  }
  void Absorb(DisruptionBudget budget, bool present) {
    present ? cluster_.evictor.SetBudget(std::move(budget)) : cluster_.evictor.RemoveBudget(budget.ref);
    Happened(Topic::kBudgets);
  }
  void Absorb(const PriorityClass& priority_class, bool present) {
    cluster_.priority_classes.erase(priority_class.ref.name);
    if (present) cluster_.priority_classes.emplace(priority_class.ref.name, priority_class);
    Upheave();
  }
  void Absorb(const Namespace& ns, bool present) {
    const std::string queue = present ? ns.default_queue : "";
    if (std::exchange(cluster_.namespace_queues[ns.ref.name], queue) != queue) Upheave();
    if (queue.empty()) cluster_.namespace_queues.erase(ns.ref.name);
  }
  // The other kinds concern only the rules.
  template <typename T>
  void Absorb(const T& /*object*/, bool /*present*/) {}

  void Happened(Topic topic) {
    ++cluster_.changes;
    cluster_.alarms.Happened(topic);
  }

  // For the rare changes that can bear on every gang.
  void Upheave() {
    ++cluster_.changes;
    upheaval_ = true;
  }

  void StartAfresh() {
    for (Gang& gang : cluster_.roster.gangs()) cluster_.waitlist.Leave(gang);
    DropEmptyLines();
    // A turn at a quota is a turn in the tree as it was.
    for (Gang& gang : cluster_.roster.gangs()) {
      if (gang.hold && gang.hold->short_queue) cluster_.holds.End(*gang.hold, cluster_.now);
    }
    cluster_.queues.Rebuild();
    rescheduler_.moves().QueuesChanged();
    cluster_.roster.TouchAll();
    for (auto& [name, booking] : cluster_.bookings) booking.stale = true;
    Settle();
    cluster_.queues.Purge();
  }

  void DropEmptyLines() {
    cluster_.waitlist.Sweep([this](Line& line) { cluster_.alarms.Wake(line); });
  }

  // Follows every change through to the lines that it could help.
  void Settle() {
    do {
      SurveyTouched();
      KeepReservations(cluster_);
      if (cluster_.ledger.has_openings()) Open(cluster_.ledger.TakeOpenings());
    } while (cluster_.roster.has_touched() || cluster_.ledger.has_openings());
    for (const QueueNode* queue : cluster_.queues.TakeEased()) cluster_.alarms.Eased(*queue);
    if (cluster_.roster.TakeArrivals()) Happened(Topic::kArrival);
    if (cluster_.holds.TakeStarvationEnded()) Happened(Topic::kStarvationEnded);
  }

  void SurveyTouched() {
    while (cluster_.roster.has_touched()) {
      for (Gang* gang : cluster_.roster.TakeTouched()) {
        gang->touched = false;
        if (!Roster::IsSpent(*gang)) {
          rescheduler_.moves().Match(*gang);
          Survey(cluster_, *gang);
          reporter_.Note(*gang);
          continue;
        }
        Dismiss(cluster_, *gang);
        reporter_.Forget(*gang);
        cluster_.roster.Retire(*gang);
      }
      DropEmptyLines();
    }
  }

  void Open(const std::vector<Opening>& openings) {
    ++cluster_.changes;
    for (const Opening& opening : openings) {
      if (opening.shape) continue;
      reporter_.NoteNode(opening.node);
      EndBrokenHolds(opening.node);
    }
    cluster_.alarms.Opened(openings);
    blocked_ = false;
  }

  void EndBrokenHolds(NodeId node) {
    std::vector<Gang*> holders;
    for (const Entry* entry : cluster_.ledger.state(node).entries) {
      if (entry->hold && entry->hold->gang && std::ranges::count(holders, entry->hold->gang) == 0)
        holders.push_back(entry->hold->gang);
    }
    for (Gang* gang : holders) {
      if (HoldStands(cluster_, *gang->hold)) continue;
      cluster_.holds.End(*gang->hold, cluster_.now);
      cluster_.roster.Touch(*gang);
    }
  }

  // Holds are stored nowhere, so they are worked out again before anything can take their capacity. Gangs that are
  // partly bound need no help: their turn comes first.
  void ResumeHolds() {
    Serve(/*up_to=*/Stage::kRepair);
    std::vector<Gang*> heads;
    for (const auto& [serial, line] : cluster_.waitlist.lines()) heads.push_back(&line->head());
    std::ranges::sort(heads, Line::ByRank{});
    for (Gang* gang : heads) {
      if (gang->line && !cluster_.settings.strict_fifo) ResumeHold(cluster_, *gang);
      Settle();
    }
    // Only now may a reservation look for places that it did not have.
    cluster_.resumed = true;
    for (auto& [name, booking] : cluster_.bookings) booking.stale = true;
    Settle();
  }

  bool CanServe() const {
    return cluster_.waitlist.any_awake() && !blocked_ &&
           cluster_.binds_in_flight < cluster_.settings.max_binds_in_flight;
  }

  void Serve(Stage up_to = Stage::kElastic) {
    const auto work = [this] {
      return cluster_.placer.seating().work() + static_cast<int64_t>(cluster_.ledger.version());
    };
    for (int64_t limit = work() + kWorkPerDecide; CanServe() && work() < limit; limit -= kWorkPerTurn) {
      Line& line = *cluster_.waitlist.Next(cluster_.queues.root(), cluster_.now);
      if (line.signature.stage > up_to) return;
      std::optional<Alarm> alarm = TakeTurn(cluster_, line);
      if (alarm && cluster_.settings.strict_fifo) {
        blocked_ = true;
      } else if (alarm) {
        cluster_.alarms.Sleep(line, std::move(*alarm));
        reporter_.Note(line);
      }
      Settle();
      cluster_.rankings.Trim();
    }
  }

  Cluster cluster_;
  Reporter reporter_{cluster_};
  Rescheduler rescheduler_{cluster_, [this](Object object) { Deliver(std::move(object), /*present=*/true); }};
  std::vector<std::function<void(Cluster&)>> answers_;
  bool upheaval_ = true;
  bool blocked_ = false;  // Under strict FIFO, by the first gang in line.
};

Engine::Engine(Settings settings) : core_(std::make_unique<Core>(std::move(settings))) {}
Engine::Engine(Engine&&) noexcept = default;
Engine& Engine::operator=(Engine&&) noexcept = default;
Engine::~Engine() = default;

void Engine::Configure(Settings settings) { core_->Configure(std::move(settings)); }

void Engine::Foretell(const std::vector<std::shared_ptr<const Demands>>& pods) { core_->Foretell(pods); }

void Engine::Set(Object object) { core_->Take(std::move(object), /*present=*/true); }

void Engine::Remove(Object object) { core_->Take(std::move(object), /*present=*/false); }

void Engine::BindEnded(const ObjectRef& pod, BindOutcome outcome, std::string_view detail) {
  core_->Answer(
      [pod, outcome, detail = std::string(detail)](Cluster& cluster) { BindAnswered(cluster, pod, outcome, detail); });
}

void Engine::EvictionEnded(const ObjectRef& pod, EvictionOutcome outcome) {
  core_->Answer([pod, outcome](Cluster& cluster) { cluster.evictor.Answered(pod, outcome, cluster.now); });
}

std::vector<Decision> Engine::Decide(Time now) { return core_->Decide(now); }

Time Engine::NextWake() const { return core_->NextWake(); }

Inspector Engine::Inspect() { return core_->Inspect(); }

}  // namespace muster
