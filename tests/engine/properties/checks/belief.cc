#include "tests/engine/properties/checks/belief.h"

#include <algorithm>

#include "tests/engine/properties/reference/pods.h"
#include "tests/engine/properties/reference/time_rules.h"

namespace muster::properties {
namespace {

// By then the leader has either sent a refused eviction again or given it up.
constexpr Duration kDoubtLasts = std::chrono::seconds(10);

}  // namespace

std::vector<const Pod*> Belief::Gang::Counted() const {
  std::vector<const Pod*> counted = succeeded;
  for (const Place& place : staying) counted.push_back(place.pod);
  return counted;
}

void Belief::Take(const Fact& fact) {
  NoteUpsets(fact);
  seen_.Take(fact);
  if (fact.gone && std::holds_alternative<Pod>(*fact.object)) {
    binds_.erase(RefOf(*fact.object).uid);
    evictions_.erase(RefOf(*fact.object).uid);
    notices_.erase(RefOf(*fact.object).uid);
    requeued_.erase(RefOf(*fact.object).uid);
  }
  if (const auto* history = std::get_if<History>(fact.object.get())) NoteHistory(*history);
}

void Belief::NoteHistory(const History& history) {
  for (const History::Runs& runs : history.runs) runs_learnt_ = std::max(runs_learnt_, runs.lengths.size());
}

// It needs three runs, and saves what it learns at most once a minute.
bool Belief::MayGuess(Time now) const { return runs_learnt_ >= 3 || now < history_saved_ + std::chrono::minutes(1); }

void Belief::NoteUpsets(const Fact& fact) {
  const Object& object = *fact.object;
  const std::string& name = RefOf(object).name;
  if (const auto* pod = std::get_if<Pod>(&object)) {
    const Pod* old = seen_.Find<Pod>(name);
    if (fact.gone || !old || pod->terminating || pod->finished()) ++upsets_by_gang_[GangOf(*pod)];
    if (old && IsPlaced(*old) && (fact.gone || pod->finished())) leaving_.emplace(GangOf(*old), PlaceOf(*old).node);
    if (!fact.gone && !IsOurs(*pod) && !pod->node_name.empty()) ++upsets_;
  } else if (const auto* node = std::get_if<Node>(&object)) {
    const auto* old = seen_.Find<Node>(name);
    if (fact.gone || !old || old->cordoned != node->cordoned || old->taints != node->taints) ++upsets_;
  } else if (const auto* group = std::get_if<Group>(&object)) {
    const auto* old = seen_.Find<Group>(name);
    if (fact.gone || (old ? old->lifecycle : Lifecycle{}) != group->lifecycle)
      ++upsets_by_gang_[name.substr(0, name.find('-'))];
  } else if (std::holds_alternative<ResourceClaim>(object)) {
    // A claim's name starts with that of its gang.
    if (fact.gone) ++upsets_by_gang_[name.substr(0, name.find('-'))];
  } else if (std::holds_alternative<Reservation>(object)) {
    if (fact.gone || !seen_.Find<Reservation>(name)) ++upsets_;
  } else if (!std::holds_alternative<DisruptionBudget>(object) && !std::holds_alternative<History>(object)) {
    ++upsets_;
  }
}

int Belief::UpsetsOf(const std::string& gang) const { return upsets_ + OwnUpsetsOf(gang); }

int Belief::OwnUpsetsOf(const std::string& gang) const {
  const auto own = upsets_by_gang_.find(gang);
  return own == upsets_by_gang_.end() ? 0 : own->second;
}

int Belief::RefusedBindsOf(const std::string& gang) const { return static_cast<int>(refused_binds_.count(gang)); }

bool Belief::Decided(const Bind& bind, Time now) {
  const Pod* pod = seen_.FindPod(bind.pod);
  if (const Bind* sent = pod ? BindOf(*pod) : nullptr; sent && sent->node == bind.node) return false;
  binds_.insert_or_assign(bind.pod.uid, SentBind{bind, now});
  return true;
}

bool Belief::Decided(const Evict& evict) {
  const auto sent = evictions_.find(evict.pod.uid);
  // One that takes the place of a suspension may add a warning.
  const bool repeats = sent != evictions_.end() && evict.message.starts_with(sent->second.message);
  evictions_.insert_or_assign(evict.pod.uid, SentEviction{evict.message});
  if (const Pod* pod = seen_.FindPod(evict.pod)) ++upsets_by_gang_[GangOf(*pod)];
  return !repeats;
}

void Belief::Answered(const Bind& bind, BindOutcome outcome) {
  const auto sent = binds_.find(bind.pod.uid);
  if (sent == binds_.end()) return;
  sent->second.accepted |= outcome == BindOutcome::kBound;
  if (outcome != BindOutcome::kRefused) return;
  binds_.erase(sent);
  const std::string gang = GangOf(*seen_.FindPod(bind.pod));
  ++upsets_by_gang_[gang];
  refused_binds_.insert(gang);
}

void Belief::Answered(const Evict& evict, EvictionOutcome outcome) {
  const auto sent = evictions_.find(evict.pod.uid);
  if (sent != evictions_.end()) sent->second.refused = outcome == EvictionOutcome::kRefused;
}

void Belief::Answered(const Suspend& suspend, SuspensionOutcome outcome) {
  for (const Evict& evict : suspend.pods)
    Answered(evict, outcome == SuspensionOutcome::kRefused ? EvictionOutcome::kRefused : EvictionOutcome::kUnknown);
}

void Belief::Reported(const Decision& decision, Time now) {
  if (const auto* stop = std::get_if<AnnounceStop>(&decision)) {
    stop->at == kNever ? void(notices_.erase(stop->pod.uid)) : void(notices_[stop->pod.uid] = stop->at);
    ++upsets_;
  } else if (const auto* report = std::get_if<ReportReservation>(&decision)) {
    statuses_[report->reservation.name] = report->status;
  } else if (const auto* save = std::get_if<SaveHistory>(&decision)) {
    NoteHistory(save->history);
    history_saved_ = now;
  }
}

const ReservationStatus& Belief::StatusOf(const Reservation& reservation) const {
  const auto reported = statuses_.find(reservation.ref.name);
  return reported == statuses_.end() ? reservation.status : reported->second;
}

void Belief::Tick(Time now) {
  std::map<std::string, Time> running_since;
  for (const Pod* pod : seen_.All<Pod>()) {
    if (!IsPlaced(*pod)) continue;
    const std::string gang = GangOf(*pod);
    Time& since = running_since.try_emplace(gang, RunningSince(gang)).first->second;
    since = std::min(since, BoundAt(*pod));
    const Lifecycle* job = pod->job ? LifecycleOf(seen_, gang) : nullptr;
    if (job && job->requeued && job->suspended) requeued_.insert(pod->ref.uid);
  }
  running_since_ = std::move(running_since);
  just_left_ = std::exchange(leaving_, {});
  for (auto& [uid, eviction] : evictions_) {
    if (!eviction.refused || eviction.given_up) continue;
    eviction.doubt_ends = std::min(eviction.doubt_ends, now + kDoubtLasts);
    last_refusal_ = now;
    eviction.given_up = now >= eviction.doubt_ends;
    ++upsets_;
  }
}

const Bind* Belief::BindOf(const Pod& pod) const {
  const auto sent = binds_.find(pod.ref.uid);
  return sent == binds_.end() ? nullptr : &sent->second.bind;
}

bool Belief::IsPlaced(const Pod& pod) const { return !pod.finished() && (!pod.node_name.empty() || BindOf(pod)); }

bool Belief::IsConfirmed(const Pod& pod) const {
  return IsPlaced(pod) && (!pod.node_name.empty() || binds_.at(pod.ref.uid).accepted);
}

bool Belief::IsLeaving(const Pod& pod) const { return IsSurelyLeaving(pod) || IsInDoubt(pod); }

bool Belief::IsSurelyLeaving(const Pod& pod) const {
  const auto sent = evictions_.find(pod.ref.uid);
  return pod.terminating || (sent != evictions_.end() && !sent->second.refused);
}

bool Belief::IsInDoubt(const Pod& pod) const {
  const auto sent = evictions_.find(pod.ref.uid);
  return !IsSurelyLeaving(pod) && (MayBeStopping(pod) || (sent != evictions_.end() && !sent->second.given_up));
}

bool Belief::AnyInDoubt() const {
  return std::ranges::any_of(seen_.All<Pod>(), [this](const Pod* pod) { return IsPlaced(*pod) && IsInDoubt(*pod); });
}

Time Belief::NoticeEnds(const Pod& pod) const {
  const auto sent = notices_.find(pod.ref.uid);
  return sent == notices_.end() ? pod.stop_at : sent->second;
}

Time Belief::BoundAt(const Pod& pod) const { return BindOf(pod) ? binds_.at(pod.ref.uid).decided : *pod.scheduled; }

Time Belief::RunningSince(const std::string& gang) const {
  const auto since = running_since_.find(gang);
  return since == running_since_.end() ? kNever : since->second;
}

Time Belief::DeclaredEnd(const Pod& pod) const {
  const std::optional<Duration> runtime = RuntimeOf(seen_, pod);
  return runtime ? std::min(BoundAt(pod) + *runtime, pod.promised_end) : kNever;
}

Place Belief::PlaceOf(const Pod& pod) const {
  // The watch of claims may be ahead of that of pods, and show that this pod has given up its devices.
  const Bind* bind = BindOf(pod);
  if (bind && GpuAskOf(seen_, pod).known) return {&pod, bind->node, GpusOf(bind->grants)};
  return {&pod, bind ? bind->node : pod.node_name, GpusOf(seen_, pod)};
}

std::vector<Place> Belief::Places() const {
  std::vector<Place> places;
  for (const Pod* pod : seen_.All<Pod>()) {
    if (IsPlaced(*pod)) places.push_back(PlaceOf(*pod));
  }
  return places;
}

std::vector<Place> Belief::StayingPlaces() const {
  std::vector<Place> places = Places();
  std::erase_if(places, [this](const Place& place) { return IsLeaving(*place.pod); });
  return places;
}

Belief::Gang Belief::GangNamed(const std::string& name) const {
  Gang gang;
  for (const Pod* pod : seen_.All<Pod>()) {
    if (!pod->ref.name.starts_with(name) || GangOf(*pod) != name) continue;
    gang.members.push_back(pod);
    if (pod->phase == PodPhase::kSucceeded) gang.succeeded.push_back(pod);
    if (pod->finished() || IsLeaving(*pod)) continue;
    if (IsPlaced(*pod)) {
      gang.staying.push_back(PlaceOf(*pod));
    } else if (pod->problem.empty()) {
      gang.waiting.push_back(pod);
    }
  }
  return gang;
}

}  // namespace muster::properties
