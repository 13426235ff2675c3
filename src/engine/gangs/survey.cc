#include "engine/gangs/survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "engine/gangs/binding.h"
#include "engine/gangs/picker.h"
#include "engine/gangs/terms.h"

namespace muster {
namespace {

constexpr Duration kStrandedRetry = std::chrono::seconds(30);
// A controller creates a job's pods a few at a time.
constexpr Duration kQuietMembership = std::chrono::seconds(2);

// By age, then with `worker-2` before `worker-10`.
bool ComesBefore(const Member* a, const Member* b) {
  return std::forward_as_tuple(a->pod.created, a->pod.ref.name.size(), a->pod.ref.name) <
         std::forward_as_tuple(b->pod.created, b->pod.ref.name.size(), b->pod.ref.name);
}

void SetBound(Cluster& cluster, Gang& gang, int bound, Rank rank) {
  std::map<int32_t, int>& by_priority = cluster.bound_gangs_by_priority;
  if (bound > 0) ++by_priority[rank.priority];
  if (gang.bound > 0 && --by_priority[gang.rank.priority] == 0) by_priority.erase(gang.rank.priority);
  gang.bound = bound;
  gang.rank = rank;
}

class Surveyor {
 public:
  Surveyor(Cluster& cluster, Gang& gang) : cluster_(cluster), gang_(gang), now_(cluster.now) {}

  void Run() {
    cluster_.waitlist.Leave(gang_);
    cluster_.timers.erase({std::exchange(gang_.timer, kNever), gang_.rank.serial});
    if (!std::ranges::is_sorted(gang_.members, ComesBefore)) std::ranges::sort(gang_.members, ComesBefore);
    const Cover before = CoverOf(gang_);
    gang_.terms = TermsOf(gang_, cluster_);
    ApplyGroupDemands();
    Count();
    Remember();
    FindWait();
    ReviewHold();
    PostUsage();
    TrackPartial();
    if (InLine()) Enlist();
    if (before.running && gang_.bound > 0) NoteChangeOfCover(before, CoverOf(gang_));
  }

 private:
  // What keeps a gang's pods from being evicted.
  struct Cover {
    bool running = false;
    bool preemptible = true;
    bool exempt = false;
    int32_t priority = 0;
    int min_members = 0;
    const QueueNode* queue = nullptr;
  };

  static Cover CoverOf(const Gang& gang) {
    const Terms& terms = gang.terms;
    return {gang.bound > 0, terms.preemptible, terms.exempt, gang.rank.priority, terms.min_members, gang.queue};
  }

  void NoteChangeOfCover(const Cover& before, const Cover& after) {
    if (after.preemptible != before.preemptible) {
      // They count what their preemptible owners draw as pinned.
      for (auto& [name, booking] : cluster_.bookings) booking.stale = true;
    }
    const bool has_spare = after.min_members < before.min_members && gang_.counted > after.min_members;
    if ((after.preemptible && !before.preemptible) || (before.exempt && !after.exempt) || has_spare ||
        after.priority < before.priority || after.queue != before.queue) {
      cluster_.alarms.Happened(Topic::kVictims);
    }
  }

  // A PodGroup's annotations count for its pods.
  void ApplyGroupDemands() {
    if (!gang_.group) return;
    const Wishes& wishes = gang_.wishes();
    std::pair<const Demands*, bool> declared;
    ShapeRef shape;
    for (Member* member : gang_.members) {
      if (!member->ours) continue;
      const bool plain = wishes.needs.empty() && wishes.prefers.empty() && !wishes.gpu_share;
      if (plain && member->entry.shape->demands == member->pod.demands) continue;
      const bool has_claims = member->pod.relations && !member->pod.relations->device_claims.empty();
      if (const std::pair own(member->pod.demands.get(), has_claims); std::exchange(declared, own) != own) {
        Demands demands = *member->pod.demands;
        if (demands.needs.empty()) demands.needs = wishes.needs;
        if (demands.prefers.empty()) demands.prefers = wishes.prefers;
        const bool has_gpus = has_claims || demands.direct_gpus.count > 0 || demands.requests.Get(kGpu) > 0;
        if (wishes.gpu_share && !has_gpus) {
          demands.direct_gpus = *wishes.gpu_share;
          if (demands.gpu_variable == GpuVariable::kUnused) demands.gpu_variable = GpuVariable::kMissing;
        }
        shape = cluster_.ledger.shapes().Intern(std::move(demands));
      }
      cluster_.roster.Reshape(*member, shape);
    }
  }

  void Count() {
    int bound = 0;
    gang_.counted = 0;
    for (Member* member : gang_.members) {
      if (member->placed && member->since == kNever)
        member->since = std::min(member->pod.scheduled.value_or(now_), now_);
      if (member->binding == Member::Binding::kUnsure) BindAgainWhenDue(*member);
      if (member->bound()) first_bound_ = std::min(first_bound_, member->since);
      bound += member->bound() ? 1 : 0;
      gang_.counted += member->counts() ? 1 : 0;
      pending_ += member->pending() ? 1 : 0;
      any_ours_ |= member->ours;
    }
    SetBound(cluster_, gang_, bound, RankOf(gang_, cluster_.priority_classes));
  }

  void BindAgainWhenDue(Member& member) {
    if (now_ < member.rebind_at) return SurveyAt(cluster_, gang_, member.rebind_at);
    SendBind(cluster_, member);
  }

  void Remember() {
    const GroupStatus* status = gang_.spec() && gang_.spec()->status ? &*gang_.spec()->status : nullptr;
    if (gang_.admitted_at == kNever && (gang_.bound > 0 || (status && status->phase != GroupPhase::kPending))) {
      gang_.admitted_at = now_;
    }
    if (gang_.bound == 0) gang_.history_known = gang_.was_whole = gang_.ran_whole = false;
    if (gang_.bound == 0 || !gang_.terms.known) return;
    const auto reaches_minimum = [&](auto counts) {
      return std::ranges::count_if(gang_.members, counts) >= gang_.terms.min_members;
    };
    gang_.was_whole |= reaches_minimum([](const Member* m) { return m->counts() && !m->bind_unsettled(); });
    gang_.ran_whole |=
        reaches_minimum([](const Member* m) { return m->counts() && m->pod.phase != PodPhase::kPending; });
    if (!std::exchange(gang_.history_known, true)) {
      // A PodGroup is already Running while places are held for its late members.
      const bool awaits_late = now_ < LateDeadline() && !LateMembersOf(gang_).empty();
      gang_.was_whole |= (status && status->phase == GroupPhase::kRunning && !awaits_late) || LostMembersSinceStart();
    }
  }

  // For a partial gang found at start-up. Nothing is bound until the whole minimum exists, so had its start been cut
  // short, the members that missed out would be as old as the first bind.
  bool LostMembersSinceStart() const {
    Time start = kNever;
    for (const Member* member : gang_.members) {
      if (member->bound()) start = std::min(start, member->pod.scheduled.value_or(kNever));
    }
    if (start == kNever || !LateMembersOf(gang_).empty()) return false;
    return std::ranges::none_of(gang_.members, [&](const Member* member) {
      return member->pod.rejected_by_kubelet || (member->pending() && member->pod.created <= start);
    });
  }

  Time LateDeadline() const {
    return first_bound_ == kNever ? kNever : first_bound_ + cluster_.settings.holds.late_members_timeout;
  }

  void FindWait() {
    Wait wait;
    wait.late = LateMembersOf(gang_);
    for (LateMembers& late : wait.late) late.pod.demands = cluster_.gpu_classes.Foresee(late.pod.demands);
    awaits_late_ = !wait.late.empty();
    // Late members that are past due, or that came once, are placed as they come.
    const bool waived = awaits_late_ && (now_ >= LateDeadline() || (gang_.was_whole && !HoldsForLate()));
    if (!gang_.members.empty() && (pending_ == 0 && (!awaits_late_ || waived || gang_.bound == 0 || !any_ours_))) {
      gang_.wait.reset();
      ChooseOwnQueue({});
      return;
    }
    FindBookings(wait);
    wait.blocker = DefinitionProblem(gang_);
    if (std::string refusal = ChooseOwnQueue(wait.bookings); wait.blocker.empty()) wait.blocker = std::move(refusal);
    if (wait.blocker.empty()) PickRequired(wait);
    if (gang_.terms.open_ended) AwaitQuiet(wait);
    if (waived) wait.late.clear();
    const bool completes = !wait.required.empty() || !wait.late.empty();
    wait.stage = !completes && !wait.lacks_members ? Stage::kElastic
                 : gang_.bound > 0                 ? Stage::kRepair
                                                   : Stage::kMinimum;
    const bool may_admit =
        gang_.members.empty() ? gang_.spec() && cluster_.roster.AnswersTo(gang_.spec()->admitted_by) : any_ours_;
    wait.asks_admission =
        wait.lacks_members && may_admit && gang_.admitted_at == kNever && gang_.spec() && gang_.spec()->status;
    if (gang_.group && gang_.counted == 0) wait.min_resources = MinResourcesBeyondPods(wait);
    if (!gang_.wait) gang_.wait = std::make_unique<Wait>();
    *gang_.wait = std::move(wait);
  }

  void AwaitQuiet(Wait& wait) {
    for (const Member* member : gang_.members) {
      if (member->serial < gang_.next_member) continue;
      // The API server's clock is trusted only for pods that came before this scheduler did.
      gang_.grew_at = std::max(gang_.grew_at, cluster_.resumed ? now_ : std::min(member->pod.created, now_));
    }
    gang_.next_member = cluster_.roster.next_serial();
    if (gang_.bound > 0 || !wait.blocker.empty() || now_ >= gang_.grew_at + kQuietMembership) return;
    wait.blocker =
        fmt::format("states no minimum, so it waits until no member has come for {}", FormatDuration(kQuietMembership));
    wait.lacks_members = true;
    wait.required.clear();
    SurveyAt(cluster_, gang_, gang_.grew_at + kQuietMembership);
  }

  // The rest is checked with the pods themselves, for which room can be made.
  Quota MinResourcesBeyondPods(const Wait& wait) const {
    const Group* group = gang_.spec() && !gang_.spec()->min_resources.empty() ? gang_.spec() : gang_.workload_spec();
    if (!group || group->min_resources.empty()) return {};
    ResourceNames& names = cluster_.ledger.shapes().resources();
    Resources late;
    for (const LateMembers& role : wait.late) late.Add(role.pod.demands->requests, role.missing);
    Quota pods = wait.lacks_members ? Quota{} : Quota::Of(late, names);
    for (const Member* member : wait.required) pods.Add(member->entry, cluster_.ledger);
    Quota beyond;
    for (const auto& [resource, amount] : Quota::Of(group->min_resources, names)) {
      if (amount > pods.Find(resource).value_or(0)) beyond.Add(resource, amount);
    }
    return beyond;
  }

  void PickRequired(Wait& wait) const {
    std::vector<Member*> candidates = PlaceableMembers(gang_);
    if (!gang_.group) {
      wait.required = std::move(candidates);
    } else {
      Picker picker(gang_, wait.late, std::move(candidates));
      wait.blocker = picker.PickMinimum();
      // Late members follow a member that has started, so there must be one to start.
      if (wait.blocker.empty() && gang_.bound == 0 && picker.picked().empty() && !wait.late.empty())
        wait.blocker = "has no member that can start";
      wait.lacks_members = !wait.blocker.empty();
      if (!wait.lacks_members) wait.required = picker.picked();
    }
    for (const Member* member : wait.required) wait.since = std::max(wait.since, member->pod.created);
    wait.since = std::min(wait.since, now_);
    if (wait.lacks_members) wait.blocker += WhyNotPlaceable();
  }

  std::string WhyNotPlaceable() const {
    const auto gated =
        std::ranges::count_if(gang_.members, [](const Member* m) { return m->pending() && m->pod.gated; });
    const auto broken =
        std::ranges::find_if(gang_.members, [](const Member* m) { return m->pending() && !m->pod.problem.empty(); });
    if (broken != gang_.members.end())
      return fmt::format("; {} cannot be scheduled: {}", (*broken)->pod.ref.name, (*broken)->pod.problem);
    return gated == 0 ? "" : fmt::format("; {} more {} scheduling gates", gated, gated == 1 ? "has" : "have");
  }

  // A gang draws on a reservation if those of its members that use devices own it; a launcher need not.
  void FindBookings(Wait& wait) const {
    for (auto& [name, booking] : cluster_.bookings) {
      if (!booking.active) continue;
      const auto owns = [&booking](const Member* member) { return member->pending() && booking.IsOwner(member->pod); };
      const auto intrudes = [&](const Member* member) {
        return member->pending() && UsesDevices(member->entry) && !owns(member);
      };
      if (std::ranges::any_of(gang_.members, owns) && std::ranges::none_of(gang_.members, intrudes))
        wait.bookings.push_back(&booking);
    }
  }

  // Returns why the queue will not have it.
  std::string ChooseOwnQueue(const std::vector<Booking*>& bookings) {
    std::string wanted = gang_.wishes().queue;
    if (wanted.empty() || wanted == kDefaultQueue) {
      // What an owner draws stays charged to the reservation's queue.
      for (const auto& [name, booking] : cluster_.bookings) {
        const auto draws = [&booking](const Member* member) {
          return member->draws_on_reservation && booking.IsOwner(member->pod);
        };
        if (std::ranges::count(bookings, &booking) > 0 || std::ranges::any_of(gang_.members, draws))
          wanted = booking.spec.queue;
      }
    }
    const std::string& ns = gang_.group ? gang_.group->ref.ns : gang_.members[0]->pod.ref.ns;
    QueueChoice choice = ChooseQueue(cluster_, ns, wanted, gang_.wishes().queue_is_hint);
    queue_ = choice.queue;
    // Its guarantee is not known, so nobody can tell that it has borrowed.
    gang_.terms.exempt |= choice.invalid;
    // A gang that has begun is completed even if its queue has since closed.
    return gang_.partial() ? "" : std::move(choice.refusal);
  }

  bool HoldsForLate() const { return gang_.hold && gang_.hold->kind == Hold::Kind::kLateMembers; }

  void ReviewHold() {
    Hold* hold = gang_.hold;
    if (!hold) return;
    const bool after_start = hold->kind == Hold::Kind::kLateMembers || hold->kind == Hold::Kind::kRepair;
    const bool expired = now_ >= hold->expires;
    if (expired) NoteExpiry(*hold);
    const bool wanted = gang_.wait && (gang_.wait->stage != Stage::kElastic || hold->kind == Hold::Kind::kPreemption) &&
                        (after_start ? gang_.bound > 0 : gang_.wait->blocker.empty());
    if (expired || !wanted) return cluster_.holds.End(*hold, now_);
    cluster_.holds.MoveTo(*hold, queue_, now_);
    SurveyAt(cluster_, gang_, hold->expires);
  }

  void NoteExpiry(const Hold& hold) {
    // Others get a turn at the capacity before it is held again.
    gang_.starves_from = now_ + std::max<Duration>(cluster_.settings.holds.starvation_delay.value_or(Duration{0}),
                                                   std::chrono::minutes(1));
    gang_.lapsed_at = cluster_.roster.departures();
    const std::string_view cause = hold.kind == Hold::Kind::kLateMembers
                                       ? "the members that it was for were not created"
                                       : "the gang could not start";
    for (ObjectRef& ref : gang_.Representatives()) {
      cluster_.decisions.emplace_back(
          Notice{std::move(ref), true, "HoldExpired",
                 fmt::format("The hold of {} for {} expired after {}: {}",
                             hold.places.size() == 1 ? "1 place" : fmt::format("{} places", hold.places.size()),
                             gang_.Title(), FormatDuration(now_ - hold.since), cause)});
    }
  }

  void PostUsage() {
    Quota used;
    Quota leaving;
    Quota waiting;
    for (const Member* member : gang_.members) {
      if (!member->ours || !(member->placed || member->placeable())) continue;
      (member->bound() ? used : member->placed ? leaving : waiting).Add(member->entry, cluster_.ledger);
    }
    Usage usage{.running_gangs = used.empty() ? 0 : 1, .waiting_gangs = waiting.empty() ? 0 : 1};
    usage.Add(Account::kUsed, used);
    usage.Add(Account::kLeaving, leaving);
    usage.Add(Account::kWaiting, waiting);
    if (!gang_.terms.preemptible) usage.Add(Account::kPinned, used);
    usage.Add(Account::kPromised, AdmissionPromise());
    cluster_.queues.Repost(gang_.queue, gang_.usage, queue_, usage, now_);
    gang_.queue = queue_;
    gang_.usage = std::move(usage);
  }

  // An admitted group keeps its room in the queue while its operator creates its pods. Once they exist it competes
  // like any other, so one that fits no node takes nothing.
  Quota AdmissionPromise() {
    if (gang_.admitted_at == kNever || !gang_.wait || !gang_.wait->lacks_members || gang_.counted > 0 || !gang_.spec())
      return {};
    const bool ours = gang_.members.empty() ? cluster_.roster.AnswersTo(gang_.spec()->admitted_by) : any_ours_;
    const bool over = gang_.spec()->status && gang_.spec()->status->phase > GroupPhase::kAdmitted;
    const Time deadline = gang_.admitted_at + cluster_.settings.holds.late_members_timeout;
    if (!ours || over || now_ >= deadline) return {};
    SurveyAt(cluster_, gang_, deadline);
    return Quota::Of(gang_.spec()->min_resources, cluster_.ledger.shapes().resources());
  }

  void TrackPartial() {
    const bool lacks_others = gang_.wait && (gang_.wait->lacks_members || !gang_.wait->required.empty());
    const bool only_late = awaits_late_ && !lacks_others;
    const bool in_flight = std::ranges::any_of(gang_.members, &Member::bind_unsettled);
    if (!gang_.partial() || !gang_.terms.known || !any_ours_ || only_late) {
      // A retried bind that is refused again must not restart the clock.
      if (!in_flight) gang_.partial_since = kNever;
      return;
    }
    gang_.partial_since = std::min(gang_.partial_since, now_);
    if (now_ < gang_.partial_since + gang_.terms.timeout) {
      SurveyAt(cluster_, gang_, gang_.partial_since + gang_.terms.timeout);
    } else if (!InLine()) {
      EvictIfStranded(cluster_, gang_);
    }
  }

  bool InLine() const {
    const Wait* wait = gang_.wait.get();
    if (!wait) return false;
    if (!wait->blocker.empty()) return wait->asks_admission;
    if (wait->stage == Stage::kElastic) return std::ranges::any_of(gang_.members, &Member::placeable);
    return !wait->required.empty() || !HoldsForLate();
  }

  void Enlist() {
    const Wait& wait = *gang_.wait;
    // What a gang evicted for must not go to another whose queue has its turn first.
    const bool has_evicted = gang_.hold && gang_.hold->kind == Hold::Kind::kPreemption;
    Signature signature{
        .stage = has_evicted ? Stage::kRepair : wait.stage, .queue = gang_.queue, .priority = gang_.rank.priority};
    const auto special = [](const Member* member) {
      return member->pod.relations || member->move_hold || !member->pod.nominated_node.empty();
    };
    if (wait.stage != Stage::kMinimum || wait.asks_admission || gang_.hold || gang_.singular ||
        gang_.not_before > now_ || gang_.lapsed_at || gang_.starves_from > now_ || !wait.late.empty() ||
        !wait.min_resources.empty() || !gang_.terms.subgroups.empty() || std::ssize(wait.required) != pending_ ||
        std::ranges::any_of(wait.required, special)) {
      signature.only = &gang_;
    } else {
      std::vector<Seat> seats;
      seats.reserve(wait.required.size());
      for (Member* member : wait.required) seats.push_back({&member->entry});
      signature.preemptible = gang_.terms.preemptible;
      signature.may_preempt = gang_.terms.may_preempt;
      signature.shapes = CountShapes(seats);
      signature.topology = gang_.wishes().topology;
      signature.bookings = wait.bookings;
    }
    Line& line = cluster_.waitlist.Join(gang_, std::move(signature));
    const bool may_backfill = gang_.wishes().max_runtime && !cluster_.holds.all().empty();
    if (line.signature.only || &line.head() == &gang_ || may_backfill) cluster_.alarms.Wake(line);
  }

  Cluster& cluster_;
  Gang& gang_;
  Time now_;
  QueueNode* queue_ = nullptr;
  Time first_bound_ = kNever;
  int pending_ = 0;
  bool any_ours_ = false;
  bool awaits_late_ = false;
};

// An earlier leader began to evict the gang and died. What is left of it only wastes its GPUs.
void FinishEviction(Cluster& cluster, Gang& gang) {
  constexpr Duration kMarkLasts = std::chrono::minutes(10);
  const auto spared = [&](const Member* member) {
    return member->bound() && (!member->pod.doomed || *member->pod.doomed + kMarkLasts < cluster.now);
  };
  if (!gang.partial() || std::ranges::any_of(gang.members, spared)) return;
  const std::string message = fmt::format("The eviction of {} was cut short, and is being finished", gang.Title());
  if (!cluster.evictor.EvictWhole(gang, "GangEviction", message, cluster.now)) {
    SurveyAt(cluster, gang, cluster.now + kStrandedRetry);
  }
}

}  // namespace

void Survey(Cluster& cluster, Gang& gang) {
  Surveyor(cluster, gang).Run();
  FinishEviction(cluster, gang);
}

void Dismiss(Cluster& cluster, Gang& gang) {
  cluster.waitlist.Leave(gang);
  cluster.timers.erase({gang.timer, gang.rank.serial});
  if (gang.hold) cluster.holds.End(*gang.hold, cluster.now);
  cluster.queues.Repost(gang.queue, gang.usage, nullptr, {}, cluster.now);
  SetBound(cluster, gang, 0, gang.rank);
}

void SurveyAt(Cluster& cluster, Gang& gang, Time time) {
  if (time >= gang.timer) return;
  cluster.timers.erase({std::exchange(gang.timer, time), gang.rank.serial});
  cluster.timers.emplace(std::pair(time, gang.rank.serial), &gang);
}

void EvictIfStranded(Cluster& cluster, Gang& gang) {
  if (gang.was_whole || !gang.partial() || cluster.now < gang.partial_since + gang.terms.timeout) return;
  const std::string message = fmt::format("{} had only {} of the {} members that it needs after {}", gang.Title(),
                                          gang.counted, gang.terms.min_members, FormatDuration(gang.terms.timeout));
  if (!cluster.evictor.EvictWhole(gang, "GangTimeout", message, cluster.now)) {
    SurveyAt(cluster, gang, cluster.now + kStrandedRetry);
  }
}

}  // namespace muster
