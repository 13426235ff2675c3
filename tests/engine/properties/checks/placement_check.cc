#include <fmt/format.h>

#include <algorithm>

#include "tests/engine/properties/checks/check.h"
#include "tests/engine/properties/reference/gang_rules.h"
#include "tests/engine/properties/reference/pods.h"
#include "tests/engine/properties/reference/queue_rules.h"
#include "tests/engine/properties/reference/time_rules.h"

namespace muster::properties {
namespace {

// Each volume claim that is not bound must get a volume that the node reaches and that no other claim was given.
std::string WhyWrongVolumes(const Belief& belief, const Pod& pod, const std::vector<Place>& others) {
  const ClusterState& seen = belief.seen();
  const Bind& bind = *belief.BindOf(pod);
  for (const ClaimUse& use : RelationsOf(pod).volume_claims) {
    if (!seen.Find<VolumeClaim>(use.name)->volume_name.empty()) continue;
    // A generated pod has one volume claim at most.
    if (bind.grants.volumes.size() != 1) return "it got no volume for " + use.name;
    const VolumeGrant& grant = bind.grants.volumes[0];
    const auto* volume = seen.Find<Volume>(grant.volume.name);
    if (!volume || !volume->node_affinity->Matches(bind.node, seen.Find<Node>(bind.node)->labels))
      return "it cannot reach " + grant.volume.name;
    const auto has_it = [&](const Place& other) {
      const Bind* theirs = belief.BindOf(*other.pod);
      return theirs && !theirs->grants.volumes.empty() && theirs->grants.volumes[0].volume == grant.volume;
    };
    if (volume->available ? std::ranges::any_of(others, has_it) : volume->claim.name != use.name)
      return grant.volume.name + " belongs to another claim";
  }
  return {};
}

std::string WhyNotThere(const Belief& belief, const Pod& pod, std::vector<Place> others) {
  const ClusterState& seen = belief.seen();
  const Place place = belief.PlaceOf(pod);
  std::erase_if(others, [&](const Place& other) { return other.pod == &pod; });
  std::string why = WhyNodeRefuses(seen, pod, place.node);
  if (why.empty()) why = WhyWrongGpus(seen, place);
  if (why.empty()) why = WhyNoRoom(seen, place, others);
  if (why.empty()) why = WhyWrongVolumes(belief, pod, others);
  if (why.empty() && !belief.IsLeaving(pod))
    why = GangRules(seen, pod).WhyTooFar(place, belief.GangNamed(GangOf(pod)).staying);
  return why;
}

// What a reservation's owner draws was judged when it was booked.
std::string WhyUnfairlyProtected(const Belief& belief, const Pod& pod) {
  const auto owns = [&](const Reservation* reservation) { return Owns(*reservation, pod); };
  if (IsPreemptible(belief.seen(), pod) || std::ranges::any_of(belief.seen().All<Reservation>(), owns)) return {};
  return WhyOnOthersGuarantees(belief.seen(), pod, belief.StayingPlaces());
}

class PlacementCheck final : public Check {
 public:
  void After(const Turn& turn, Journal& journal) override {
    if (turn.started.empty()) return;
    const std::vector<Place> places = turn.belief.Places();
    for (const Pod* pod : turn.started) {
      const std::string bound = fmt::format("{} was bound to {}", pod->ref.name, turn.belief.BindOf(*pod)->node);
      if (!IsOurs(*pod) || !pod->node_name.empty()) journal.Fail("1 not ours to bind", bound);
      if (!pod->problem.empty()) journal.Fail("7 bound though not understood", bound);
      if (const std::string why = WhyNotThere(turn.belief, *pod, places); !why.empty())
        journal.Fail("1 invalid place", bound + ", but " + why);
      if (const std::string why = WhyOverLimit(turn.belief.seen(), *pod, places); !why.empty())
        journal.Fail("1 queue limit", bound + ", but " + why);
      if (const std::string why = WhyOverClassLimit(turn.belief.seen(), turn.belief.PlaceOf(*pod), places);
          !why.empty())
        journal.Fail("1 class limit", bound + ", but " + why);
      if (const std::string why = WhyUnfairlyProtected(turn.belief, *pod); !why.empty())
        journal.Fail("1 protected on others' guarantees", bound + ", but " + why);
    }
  }
};

}  // namespace

std::unique_ptr<Check> MakePlacementCheck() { return std::make_unique<PlacementCheck>(); }

}  // namespace muster::properties
