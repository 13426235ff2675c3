#include "tests/engine/properties/generators/puzzles.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tests/engine/builders.h"
#include "tests/engine/properties/generators/hardware.h"
#include "tests/engine/properties/generators/job_parts.h"

namespace muster::properties {
namespace {

class PuzzleMaker {
 public:
  PuzzleMaker(ApiServer& api, Dice& dice, Twist twist, bool outranks) : api_(api), dice_(dice), outranks_(outranks) {
    twists_ = {twist};
    while (twist == Twist::kSeveral && twists_.size() < 4)
      twists_.insert(static_cast<Twist>(dice.Between(1, static_cast<int>(Twist::kGangVictims))));
    route_ = Has(Twist::kClaims) ? GpuRoute::kDra : GpuRoute::kDevicePlugin;
  }

  Job Make() {
    // Then each member needs many victims, and the search for them is long.
    crowded_ = outranks_ && twists_.size() == 1 && !Has(Twist::kUnequal) && !Has(Twist::kSubgroups) &&
               !Has(Twist::kTree) && dice_.Chance(15);
    const int count = crowded_ ? dice_.Between(5, 8) : dice_.Between(2, OnePerNode() ? 6 : 4);
    for (int i = 0; i < count; ++i) {
      machines_.push_back(
          {fmt::format("n{}", i), fmt::format("r{}", i % 2), crowded_ ? 8 : dice_.OneOf({4, 4, 8}), route_});
      AddMachine(api_, machines_.back());
      reachable_ += machines_.back().gpus;
    }
    const int to_fill = reachable_ * (outranks_ ? dice_.Between(70, 100) : dice_.Between(10, 50)) / 100;
    const int most_gpus = crowded_ || dice_.Chance(20) ? 1 : 4;
    for (int i = 0; filled_ < to_fill && i < 80; ++i) RunJob(fmt::format("v{}", i), dice_.Between(1, most_gpus));
    return MakeGang();
  }

 private:
  bool Has(Twist twist) const { return twists_.contains(twist); }
  bool OnePerNode() const { return Has(Twist::kHostPorts) || Has(Twist::kAntiAffinity); }

  // Starts the members that find room. Its minimum is all of those, or for an elastic gang some.
  void RunJob(const std::string& name, int gpus) {
    const int size = Has(Twist::kGangVictims) ? dice_.Between(1, 4) : 1;
    Job job = PlainJob(name, size, size);
    // The lowest tenth outrank the gang, and the highest tenth may not be evicted by anyone.
    const int standing = crowded_ && dice_.Chance(90) ? 50 : dice_.Below(100);
    std::vector<Place> places = PlacesIn(api_.state());
    const size_t first = places.size();
    for (Pod& pod : job.pods) {
      pod.priority = standing < 10 ? 100 : standing % 3;
      if (standing >= 95) pod.scheduler_name = "default-scheduler";
      if (standing >= 90 && standing < 95) Amend(pod.wishes, [](Wishes& wishes) { wishes.preemptible = false; });
      if (Has(Twist::kHostPorts) && dice_.Chance(15)) AddHostPort(pod, 80);
      AskForGpus(api_, pod, {.route = route_, .count = gpus});
      if (std::optional<Place> place = RandomPlace(pod, gpus, places)) places.push_back(*place);
    }
    const int running = static_cast<int>(places.size() - first);
    if (running == 0) return;
    const int min_members = dice_.Chance(70) ? running : dice_.Between(1, running);
    for (Pod& pod : job.pods) pod.membership = size > 1 ? InGang(name, min_members) : nullptr;
    for (size_t i = first; i < places.size(); ++i) api_.CreateRunningPod(places[i]);
    filled_ += running * gpus;
    if (!outranks_ || standing < 10 || standing >= 90) reachable_ -= running * gpus;
  }

  std::optional<Place> RandomPlace(const Pod& pod, int gpus, const std::vector<Place>& others) {
    Place place{&pod, dice_.Pick(machines_).name};
    if (route_ == GpuRoute::kDra) {
      std::vector<NamedGpu> free = NamedGpusOn(api_.state(), place.node, route_);
      std::erase_if(free, [&](const NamedGpu& gpu) { return MilliTaken(others, gpu.uuid) > 0; });
      if (std::ssize(free) < gpus) return std::nullopt;
      while (std::ssize(free) > gpus) free.erase(free.begin() + dice_.Below(std::ssize(free)));
      for (const NamedGpu& gpu : free) place.gpus.push_back(gpu.uuid);
    }
    if (!WhyNoRoom(api_.state(), place, others).empty()) return std::nullopt;
    return place;
  }

  int GangSize() {
    const int nodes = static_cast<int>(machines_.size());
    if (Has(Twist::kTree)) return OnePerNode() || twists_.size() > 1 ? dice_.OneOf({4, 4, 6}) : dice_.OneOf({4, 6, 8});
    if (Has(Twist::kSubgroups)) return OnePerNode() || dice_.Chance(60) ? 4 : 6;
    if (crowded_) return Has(Twist::kTopology) ? nodes / 2 : nodes - dice_.Below(2);
    if (OnePerNode()) return dice_.Between(2, std::max(Has(Twist::kTopology) ? (nodes + 1) / 2 : nodes, 2));
    return Has(Twist::kUnequal) ? dice_.Between(3, 6) : dice_.Between(2, 8);
  }

  Job MakeGang() {
    const int size = GangSize();
    const int min_members = dice_.Chance(85) ? size : size - 1;
    Job job = PlainJob("g", size, min_members);
    const int wanted = reachable_ * dice_.Between(55, 105) / (Has(Twist::kTopology) ? 180 : 100);
    const int each = std::clamp(wanted / size, 1, OnePerNode() && !crowded_ ? 4 : 8);
    const bool large = Has(Twist::kClaims) && !crowded_ && dice_.Chance(30);
    for (Pod& pod : job.pods) {
      pod.priority = outranks_ ? 10 : 0;
      GpuAsk ask{.route = route_, .count = each};
      if (Has(Twist::kUnequal)) {
        ask.count = std::clamp(each + dice_.Between(-2, 2), 1, 8);
        if (dice_.Chance(25)) pod.demands = Asking(0, 1000 * dice_.OneOf({30, 50}));
      }
      // Only half of the devices are large, and only some members ask for them.
      if (large && dice_.Chance(50)) ask = {.route = route_, .count = (ask.count + 1) / 2, .large = true};
      AskForGpus(api_, pod, ask);
      if (Has(Twist::kHostPorts)) AddHostPort(pod, 80);
      if (Has(Twist::kAntiAffinity)) Shun(pod, kGangLabel, job.name);
      if (Has(Twist::kTopology)) RequireOneRack(pod);
    }
    if (Has(Twist::kTree)) {
      AddPodGroup(job, size);
      AddRandomTree(job, dice_, /*parts_share_a_node=*/!OnePerNode());
    } else if (Has(Twist::kSubgroups)) {
      const int subgroup_size = size == 6 ? dice_.Between(2, 3) : 2;
      const int min_subgroups = size / subgroup_size - (min_members < size ? 1 : 0);
      AddPodGroup(job, subgroup_size * min_subgroups);
      AddSubgroups(job, subgroup_size, min_subgroups, OnePerNode() || dice_.Chance(60) ? kRackLabel : kHostLabel);
    }
    return job;
  }

  ApiServer& api_;
  Dice& dice_;
  bool outranks_;
  bool crowded_ = false;
  std::set<Twist> twists_;
  GpuRoute route_;
  std::vector<Machine> machines_;
  int filled_ = 0;
  int reachable_ = 0;  // GPUs that are free, or that the gang may take.
};

}  // namespace

Job SetUpPuzzle(ApiServer& api, Dice& dice, Twist twist, bool outranks) {
  return PuzzleMaker(api, dice, twist, outranks).Make();
}

}  // namespace muster::properties
