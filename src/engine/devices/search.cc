#include "engine/devices/search.h"

#include <bit>
#include <boost/container_hash/hash.hpp>
#include <cstdint>
#include <limits>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <variant>

#include "engine/devices/consumption.h"
#include "engine/devices/link_choice.h"

namespace muster {
namespace {

constexpr int kMaxSteps = 20'000;
constexpr int kMaxDevicesPerClaim = 32;

size_t HashOf(const DeviceAttribute::Value& value) {
  if (const auto* number = std::get_if<int64_t>(&value)) return boost::hash_value(std::pair(1, *number));
  if (const auto* flag = std::get_if<bool>(&value)) return boost::hash_value(std::pair(2, *flag));
  const auto* text = std::get_if<std::string>(&value);
  return boost::hash_value(text ? *text : std::get<DeviceAttribute::Version>(value).text) + value.index();
}

size_t HashOf(std::span<const DeviceAttribute::Value> values) {
  size_t hash = 0;
  for (const DeviceAttribute::Value& value : values) boost::hash_combine(hash, HashOf(value));
  return hash;
}

bool ToleratesAll(const DeviceRequest& request, const std::vector<const Taint*>& taints) {
  return std::ranges::all_of(taints, [&](const Taint* taint) {
    return std::ranges::any_of(request.tolerations, [&](const Toleration& t) { return t.Tolerates(*taint); });
  });
}

}  // namespace

const DeviceSearch::Result& DeviceSearch::Run(NodeId node, const std::vector<const DeviceWant*>& wants,
                                              const Links& links) {
  node_ = node;
  links_ = links;
  wants_ = &wants;
  steps_left_ = kMaxSteps;
  dead_ends_.clear();
  fingerprints_.clear();
  result_.refusal = Obstacle::kNoMatchingDevice;
  result_.picks.clear();
  result_.failure.reset();
  result_.fallbacks = result_.last_resorts = result_.slack = result_.scarcity = 0;
  result_.copies = std::numeric_limits<int>::max();
  levels_.resize(wants.size());
  for (size_t depth = 0; depth < wants.size(); ++depth) levels_[depth].want = wants[depth];
  if ((wants.size() == 1 || Plausible()) && Serve(0)) result_.refusal = {};
  return result_;
}

// Spares the search from trying every set for one request when a later one is hopeless, or all cannot fit together.
bool DeviceSearch::Plausible() {
  std::set<DeviceIndex> offered;
  size_t needed = 0;
  for (size_t depth = 0; depth < levels_.size(); ++depth) {
    std::optional<size_t> least;
    for (const DeviceOption& option : levels_[depth].want->options) {
      if (!least && MeetsFailure(*levels_[depth].want, option)) return false;
      size_t count = Gather(depth, option);
      if (count == 0) continue;
      for (const Candidate& candidate : levels_[depth].candidates) {
        offered.insert(candidate.use.device);
        if (candidate.use.shared || option.request->admin_access) count = 0;
      }
      least = std::min(least.value_or(count), count);
    }
    if (!least) return false;
    needed += *least;
  }
  if (needed > offered.size()) Blame(Obstacle::kDevicesInUse);
  return needed <= offered.size();
}

// Like kube-scheduler, it does not ask a selector about a device that the request could not have anyway.
bool DeviceSearch::MeetsFailure(const DeviceWant& want, const DeviceOption& option) {
  if (!option.selection->faulty()) return false;
  const bool sees_taken = option.request->all || option.request->admin_access;
  for (const DeviceGroup* group : inventory_.GroupsOn(node_)) {
    if (!group->pool_complete) continue;
    for (const DeviceIndex device : group->devices) {
      if (!option.selection->FailsOn(device) || (inventory_[device].owners > 0 && !sees_taken)) continue;
      result_.failure = {&want, &option, {device}};
      Blame(Obstacle::kSelectorFails);
      return true;
    }
  }
  return false;
}

// Lists the level's candidates. Returns how many of them the option needs, or 0 if there are too few.
size_t DeviceSearch::Gather(size_t depth, const DeviceOption& option) {
  const DeviceRequest& request = *option.request;
  std::vector<Candidate>& candidates = levels_[depth].candidates;
  candidates.clear();
  size_t matching = 0;
  for (const DeviceGroup* group : inventory_.GroupsOn(node_)) {
    if (request.all && !group->pool_complete) {
      Blame(Obstacle::kPoolIncomplete);
      return 0;
    }
    work_.Spend(std::ssize(group->devices));
    for (const DeviceIndex device : group->devices) {
      if (!option.selection->Has(device)) continue;
      const Device& spec = *inventory_[device].spec;
      std::optional<NamedAmounts> consumed = Consumption(spec, request);
      if (!consumed) continue;
      if (const Obstacle bar = BarTo(*group, device); bar != Obstacle::kNone) {
        Blame(bar);
        if (request.all) return 0;
        continue;
      }
      ++matching;
      DeviceInventory::Use use{device, TakesAShare(spec, request), std::move(*consumed)};
      if (!Usable(request, use)) continue;
      const auto also_matches = [&](const Level& later) { return later.want->options[0].selection->Has(device); };
      const auto later = levels_.begin() + static_cast<ptrdiff_t>(depth) + 1;
      candidates.push_back(
          {.use = std::move(use),
           .last_resort = fitness_[device].health == GpuHealth::kSuspect || inventory_[device].leavers > 0,
           .rivals = static_cast<int>(std::count_if(later, levels_.end(), also_matches)),
           .room = inventory_.Room(device),
           .scarcity = ScarcityOf(device),
           .position = matching});
    }
  }
  const size_t count = request.all ? matching : request.count;
  if (count > 0 && count <= matching) Blame(Obstacle::kDevicesInUse);
  return count <= candidates.size() ? count : 0;
}

// What keeps the device from every claim on this node, even while it is free.
Obstacle DeviceSearch::BarTo(const DeviceGroup& group, DeviceIndex device) const {
  const DeviceState& state = inventory_[device];
  // The slices that are missing may hold its counters, or other devices that draw on them.
  if (!group.pool_complete) return Obstacle::kPoolIncomplete;
  if (state.spec->has_binding_conditions) return Obstacle::kBindingConditions;
  if (state.spec->has_compatibility_groups) return Obstacle::kCompatibilityGroups;
  const bool skips = !state.slice->skipped_node_operations.empty();
  return skips && !inventory_.CanSkipOperations(node_) ? Obstacle::kCannotSkipNodeOperations : Obstacle::kNone;
}

bool DeviceSearch::Usable(const DeviceRequest& request, const DeviceInventory::Use& use) {
  // Admin access is how a bad GPU gets diagnosed.
  if (!request.admin_access && !inventory_.Fits(use)) return false;
  if (!request.admin_access && fitness_[use.device].health == GpuHealth::kQuarantined) {
    Blame(Obstacle::kDevicesUnfit);
    return false;
  }
  if (ToleratesAll(request, fitness_[use.device].taints)) return true;
  Blame(Obstacle::kDevicesTainted);
  return false;
}

// Its index in the GpuNode, or -1.
int DeviceSearch::GpuOf(DeviceIndex device) const {
  const std::vector<Gpu>& gpus = links_.gpus->gpus;
  const auto gpu = std::ranges::find(gpus, GpuUuidOf(inventory_[device]), &Gpu::uuid);
  return gpu == gpus.end() ? -1 : static_cast<int>(gpu - gpus.begin());
}

// Empty if some are parts of one GPU, which have no links to choose between.
std::vector<int> DeviceSearch::WholeGpusOf(std::span<const Candidate> candidates) const {
  std::vector<int> gpus;
  for (const Candidate& candidate : candidates) {
    const int gpu = GpuOf(candidate.use.device);
    if (std::ranges::count(gpus, gpu) > 0) return {};
    if (gpu >= 0 && std::ranges::count(links_.gang.placed, gpu) == 0) gpus.push_back(gpu);
  }
  return gpus;
}

// Unset unless NVLink is required and the candidates are GPUs.
std::optional<int> DeviceSearch::NvlinkedSets(const Level& level, size_t count) const {
  if (!links_.required || count < 2) return std::nullopt;
  const std::vector<int> gpus = WholeGpusOf(level.candidates);
  return gpus.empty() ? std::nullopt : std::optional(CountNvlinkedSets(*links_.gpus, gpus, count));
}

// For several GPUs, links outrank all but health. For one, they only decide among equals.
void DeviceSearch::PutBestLinkedFirst(Level& level, size_t count) const {
  const Candidate& first = level.candidates[0];
  const auto end = std::ranges::find_if(level.candidates, [&](const Candidate& c) {
    return c.last_resort ||
           (count == 1 && links_.gang.empty() &&
            std::tie(c.rivals, c.room, c.scarcity) != std::tie(first.rivals, first.room, first.scarcity));
  });
  const std::span<Candidate> weighed(level.candidates.begin(), end);
  const std::vector<int> gpus = WholeGpusOf(weighed);
  if (gpus.size() < count) return;
  const std::vector<int> best = BestLinkedGpus(*links_.gpus, gpus, count, links_.gang);
  std::ranges::stable_partition(weighed,
                                [&](const Candidate& c) { return std::ranges::count(best, GpuOf(c.use.device)) > 0; });
}

// True too of devices that are not GPUs.
bool DeviceSearch::PicksAreNvlinked(const Level& level) const {
  std::vector<int> gpus;
  for (const DevicePick& pick : result_.picks) {
    if (pick.want != level.want) continue;
    if (const int gpu = GpuOf(pick.use.device); std::ranges::count(gpus, gpu) == 0) gpus.push_back(gpu);
  }
  if (std::ranges::count(gpus, -1) > 0) return gpus.size() == 1;
  // It may share a GPU with another member.
  std::erase_if(gpus, [this](int gpu) { return std::ranges::count(links_.gang.placed, gpu) > 0; });
  return JoinsByNvlink(*links_.gpus, gpus, links_.gang);
}

// For a level that has been served, with the picks of the earlier levels still taken.
int DeviceSearch::Copies(const Level& level, size_t count) const {
  const DeviceRequest& request = *level.option->request;
  size_t uses = 0;
  for (const Candidate& candidate : level.candidates)
    uses += candidate.use.shared ? inventory_.Copies(candidate.use) : 1;
  // The pod's other requests for the same devices draw on the same stock.
  size_t earlier = 0;
  for (size_t i = 0; result_.picks[i].want != level.want; ++i) {
    const DevicePick& pick = result_.picks[i];
    const DeviceRequest& other = *pick.option->request;
    const bool alike = pick.option->selection == level.option->selection && other.capacity == request.capacity;
    earlier += alike && pick.want->per_pod && !other.admin_access ? 1 : 0;
  }
  return static_cast<int>((uses + earlier) / (count + earlier));
}

bool DeviceSearch::Serve(size_t depth) {
  if (depth == levels_.size()) return true;
  const std::optional<size_t> state = StateAt(depth);
  if (state && !dead_ends_.insert(*state).second) return false;
  Level& level = levels_[depth];
  const auto rank = [this](const Candidate& c) {
    return std::tie(c.last_resort, c.rivals, c.room, c.scarcity, inventory_[c.use.device].memory, c.position);
  };
  for (const DeviceOption& option : level.want->options) {
    if (result_.failure || MeetsFailure(*level.want, option)) return false;
    level.option = &option;
    const size_t count = Gather(depth, option);
    if (count == 0) continue;
    std::ranges::sort(level.candidates, {}, rank);
    const std::optional<int> linked_sets = NvlinkedSets(level, count);
    if (linked_sets == 0) {
      Blame(Obstacle::kNotNvlinked);
      continue;
    }
    if (links_.best || linked_sets) PutBestLinkedFirst(level, count);
    if (!Choose(depth, 0, count)) continue;
    // Sharing a device that is already in use beats breaking into any node's idle ones.
    const int room = level.candidates[0].room;
    result_.slack += room < DeviceInventory::kUntouched ? room : room * static_cast<int>(level.candidates.size());
    if (!level.candidates[0].use.shared) result_.scarcity = std::max(result_.scarcity, level.candidates[0].scarcity);
    // Further pods could fall back on another option.
    if (level.want->per_pod && !option.request->admin_access && level.want->options.size() == 1) {
      result_.copies = std::min(result_.copies, Copies(level, count));
      if (linked_sets && !level.candidates[0].use.shared) result_.copies = std::min(result_.copies, *linked_sets);
    }
    result_.fallbacks += static_cast<int>(&option - level.want->options.data());
    return true;
  }
  return false;
}

// Takes `count` more of the level's candidates, from `first` on, and then serves the later levels.
bool DeviceSearch::Choose(size_t depth, size_t first, size_t count) {
  const Level& level = levels_[depth];
  if (count == 0) {
    if (!links_.required || PicksAreNvlinked(level)) return Serve(depth + 1);
    Blame(Obstacle::kNotNvlinked);
    return false;
  }
  const bool occupies = !level.option->request->admin_access;
  for (size_t i = first; i + count <= level.candidates.size() && !result_.failure; ++i) {
    work_.Spend(1 + std::ssize(result_.picks) / 4);
    if (--steps_left_ < 0) {
      Blame(Obstacle::kTooManyDeviceSets);
      return false;
    }
    const Candidate& candidate = level.candidates[i];
    if (occupies && !inventory_.Fits(candidate.use)) continue;
    if (!Allows(level, candidate.use)) {
      Blame(Obstacle::kNoDeviceCombination);
      continue;
    }
    result_.picks.push_back({level.want, level.option, candidate.use});
    if (occupies) inventory_.Take(candidate.use);
    const bool served = Choose(depth, i + 1, count - 1);
    if (occupies) inventory_.Release(candidate.use);
    if (served) {
      result_.last_resorts += candidate.last_resort ? 1 : 0;
      return true;
    }
    result_.picks.pop_back();
  }
  return false;
}

// Whether the device can join those already picked for the level's claim.
bool DeviceSearch::Allows(const Level& level, const DeviceInventory::Use& use) const {
  int picked = 0;
  for (const DevicePick& pick : result_.picks) {
    if (pick.want->claim != level.want->claim) continue;
    ++picked;
    if (pick.use.device == use.device && !use.shared) return false;
  }
  return picked < kMaxDevicesPerClaim &&
         std::ranges::all_of(level.option->constraints, [&](const auto* each) { return Meets(*each, use.device); });
}

// A single value counts as a list of one. To match, all the devices need a value in common; to be distinct, no two may
// have one.
bool DeviceSearch::Meets(const DeviceConstraint& constraint, DeviceIndex device) const {
  const auto values_of = [&](DeviceIndex of) { return inventory_[of].spec->Values(constraint.attribute); };
  const auto suits_the_picks = [&](const DeviceAttribute::Value& value) {
    return std::ranges::all_of(result_.picks, [&](const DevicePick& pick) {
      return std::ranges::count(pick.option->constraints, &constraint) == 0 ||
             (std::ranges::count(values_of(pick.use.device), value) > 0) != constraint.distinct;
    });
  };
  const std::span<const DeviceAttribute::Value> values = values_of(device);
  if (values.size() > 1) work_.Spend(std::ssize(values) * std::ssize(result_.picks) / 4);
  return constraint.distinct ? !values.empty() && std::ranges::all_of(values, suits_the_picks)
                             : std::ranges::any_of(values, suits_the_picks);
}

// A pod that could have any GPU should leave those that choosier claims match, and then the large ones.
int DeviceSearch::ScarcityOf(DeviceIndex device) const {
  const auto gibibytes =
      static_cast<uint64_t>(std::clamp<Nanos>(inventory_[device].memory / kNanosPerUnit >> 30, 0, 1023));
  // Four steps to each doubling tell 16, 24, 40, 48 and 80 GiB apart.
  const int doublings = static_cast<int>(std::bit_width(gibibytes));
  const int size = doublings < 3 ? static_cast<int>(gibibytes)
                                 : 4 * (doublings - 3) + static_cast<int>(gibibytes >> (doublings - 3));
  return std::min(selections_.Demand(device), 7) * 64 + size;
}

// All that the search reads of a device, apart from what has been taken of it.
size_t DeviceSearch::Fingerprint(DeviceIndex device, const std::vector<const DeviceWant*>& wants) const {
  const DeviceState& state = inventory_[device];
  const DeviceFitness::Marks& marks = fitness_[device];
  // A device with a story of its own is like no other.
  const bool plain = !state.spec->shareable && state.counters.empty() && marks.taints.empty() &&
                     marks.health == GpuHealth::kHealthy && !state.spec->has_binding_conditions &&
                     !state.spec->has_compatibility_groups && state.slice->skipped_node_operations.empty();
  size_t hash = boost::hash_value(std::tuple(plain ? 0 : Index(device) + 1, ScarcityOf(device), state.leavers > 0));
  for (const DeviceCapacity& capacity : state.spec->capacity)
    boost::hash_combine(hash, std::pair(capacity.name, static_cast<uint64_t>(capacity.total)));
  for (const DeviceWant* want : wants) {
    for (const DeviceOption& option : want->options) {
      boost::hash_combine(hash, option.selection->Has(device));
      if (!option.selection->Has(device)) continue;
      for (const DeviceConstraint* constraint : option.constraints)
        boost::hash_combine(hash, HashOf(state.spec->Values(constraint->attribute)));
    }
  }
  return hash;
}

size_t DeviceSearch::Fingerprint(NodeId node, const std::vector<const DeviceWant*>& wants) const {
  size_t hash = inventory_.CanSkipOperations(node) ? 1 : 0;
  for (const DeviceGroup* group : inventory_.GroupsOn(node)) {
    boost::hash_combine(hash, group->pool_complete);
    work_.Spend(std::ssize(group->devices) * (2 + std::ssize(wants) / 2));
    for (const DeviceIndex device : group->devices) {
      const DeviceState& state = inventory_[device];
      boost::hash_combine(
          hash, std::tuple(Fingerprint(device, wants), state.owners > 0, state.sharers, inventory_.Room(device)));
      for (const auto& [name, amount] : state.consumed) boost::hash_combine(hash, static_cast<uint64_t>(amount));
    }
  }
  return hash;
}

// Where no constraint ties the requests before `depth` to those from it on, the rest of the search depends only on the
// kinds of device that have been picked, not on who has which. That makes eight GPU and NIC pairs a few dozen states
// rather than millions of orders.
std::optional<size_t> DeviceSearch::StateAt(size_t depth) {
  if (depth < 2 || depth + 1 == levels_.size() || links_.required) return std::nullopt;
  size_t state = boost::hash_value(depth);
  for (const DevicePick& pick : result_.picks) {
    if (pick.use.shared || pick.option->request->admin_access) return std::nullopt;
    for (const Level& later : std::span(levels_).subspan(depth)) {
      for (const DeviceOption& option : later.want->options) {
        if (std::ranges::find_first_of(option.constraints, pick.option->constraints) != option.constraints.end())
          return std::nullopt;
      }
    }
    const auto [known, is_new] = fingerprints_.try_emplace(pick.use.device);
    if (is_new) known->second = Fingerprint(pick.use.device, *wants_);
    state += known->second;
  }
  return state;
}

}  // namespace muster
