#include "tests/engine/properties/checks/belief.h"

#include <algorithm>

#include "tests/engine/properties/reference/pods.h"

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
  }
}

void Belief::NoteUpsets(const Fact& fact) {
  const Object& object = *fact.object;
  const std::string& name = RefOf(object).name;
  if (const auto* pod = std::get_if<Pod>(&object)) {
    const Pod* old = seen_.Find<Pod>(name);
    if (fact.gone || !old || pod->terminating || pod->finished()) ++upsets_by_gang_[GangOf(*pod)];
    if (!fact.gone && !IsOurs(*pod) && !pod->node_name.empty()) ++upsets_;
  } else if (const auto* node = std::get_if<Node>(&object)) {
    const auto* old = seen_.Find<Node>(name);
    if (fact.gone || !old || old->cordoned != node->cordoned || old->taints != node->taints) ++upsets_;
  } else if (std::holds_alternative<Group>(object)) {
    if (fact.gone) ++upsets_by_gang_[name];
  } else if (std::holds_alternative<ResourceClaim>(object)) {
    // A claim's name starts with that of its gang.
    if (fact.gone) ++upsets_by_gang_[name.substr(0, name.find('-'))];
  } else if (std::holds_alternative<Reservation>(object)) {
    if (fact.gone || !seen_.Find<Reservation>(name)) ++upsets_;
  } else if (!std::holds_alternative<DisruptionBudget>(object)) {
    ++upsets_;
  }
}

int Belief::UpsetsOf(const std::string& gang) const {
  const auto own = upsets_by_gang_.find(gang);
  return upsets_ + (own == upsets_by_gang_.end() ? 0 : own->second);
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
  const bool repeats = sent != evictions_.end() && sent->second.message == evict.message;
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

void Belief::Tick(Time now) {
  for (auto& [uid, eviction] : evictions_) {
    if (!eviction.refused || eviction.given_up) continue;
    eviction.doubt_ends = std::min(eviction.doubt_ends, now + kDoubtLasts);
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

bool Belief::IsLeaving(const Pod& pod) const {
  const auto sent = evictions_.find(pod.ref.uid);
  return pod.terminating || (sent != evictions_.end() && !sent->second.given_up);
}

bool Belief::IsInDoubt(const Pod& pod) const {
  return !pod.terminating && IsLeaving(pod) && evictions_.at(pod.ref.uid).refused;
}

bool Belief::AnyInDoubt() const {
  return std::ranges::any_of(evictions_, [](const auto& sent) { return sent.second.refused && !sent.second.given_up; });
}

Time Belief::DeclaredEnd(const Pod& pod) const {
  const std::optional<Duration> runtime = WishesOf(pod).max_runtime;
  if (!runtime) return kNever;
  return (BindOf(pod) ? binds_.at(pod.ref.uid).decided : *pod.scheduled) + *runtime;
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
