#pragma once

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/obstacle.h"
#include "engine/base/work_meter.h"
#include "engine/devices/fitness.h"
#include "engine/devices/inventory.h"
#include "engine/devices/link_choice.h"
#include "engine/devices/selections.h"
#include "model/claims.h"
#include "model/gpu.h"

namespace muster {

// One way to serve a request.
struct DeviceOption {
  const DeviceRequest* request = nullptr;
  const DeviceClass* device_class = nullptr;
  std::shared_ptr<const Selection> selection;
  std::vector<const DeviceConstraint*> constraints;  // Those of its claim that apply to it.
};

// A request of a claim that has no devices yet.
struct DeviceWant {
  const ResourceClaim* claim = nullptr;
  bool per_pod = true;                // Else further pods may name the same claim, and take nothing more.
  std::vector<DeviceOption> options;  // Best first.
};

struct DevicePick {
  const DeviceWant* want = nullptr;
  const DeviceOption* option = nullptr;
  DeviceInventory::Use use;
};

// Finds devices on one node for all of a pod's requests, backtracking for a bounded number of steps. It takes devices
// from the inventory as it goes and leaves it as it was. Reuse one: it keeps its buffers.
class DeviceSearch {
 public:
  struct Result {
    Obstacle refusal = Obstacle::kNone;
    std::vector<DevicePick> picks;      // In order of request.
    int fallbacks = 0;                  // Better options that were passed over.
    int last_resorts = 0;               // Picks of a Suspect GPU, or of a device that is still being released.
    int slack = 0;                      // Room, in thousandths of a device, in what the picks break into.
    int scarcity = 0;                   // How much other claims could miss the picks: see ScarcityOf.
    int copies = 0;                     // At most how often the node could serve the requests.
    std::optional<DevicePick> failure;  // The device on which a selector failed, which ended the search.
  };
  // How the links between the node's GPUs count.
  struct Links {
    const GpuNode* gpus = nullptr;  // Needed for either of these.
    bool best = false;              // Each request gets the best-linked GPUs, which takes longer.
    bool required = false;          // NVLinks must connect the GPUs of each request, and those of the gang.
    GangGpus gang;
  };

  DeviceSearch(DeviceInventory& inventory, const DeviceFitness& fitness, const Selections& selections, WorkMeter& work)
      : inventory_(inventory), fitness_(fitness), selections_(selections), work_(work) {}

  // Valid until the next call.
  const Result& Run(NodeId node, const std::vector<const DeviceWant*>& wants, const Links& links);

  // Equal for nodes on which Run, with no links, would fare the same.
  size_t Fingerprint(NodeId node, const std::vector<const DeviceWant*>& wants) const;

 private:
  struct Candidate {
    DeviceInventory::Use use;
    bool last_resort = false;
    int rivals = 0;  // Later requests that match it too.
    int room = 0;
    int scarcity = 0;
    size_t position = 0;
  };
  // The request being served, at one depth of the search.
  struct Level {
    const DeviceWant* want = nullptr;
    const DeviceOption* option = nullptr;
    std::vector<Candidate> candidates;  // Best first.
  };

  int ScarcityOf(DeviceIndex device) const;
  size_t Fingerprint(DeviceIndex device, const std::vector<const DeviceWant*>& wants) const;
  std::optional<size_t> StateAt(size_t depth);
  bool Plausible();
  bool MeetsFailure(const DeviceWant& want, const DeviceOption& option);
  size_t Gather(size_t depth, const DeviceOption& option);
  Obstacle BarTo(const DeviceGroup& group, DeviceIndex device) const;
  bool Usable(const DeviceRequest& request, const DeviceInventory::Use& use);
  int GpuOf(DeviceIndex device) const;
  std::vector<int> WholeGpusOf(std::span<const Candidate> candidates) const;
  std::optional<int> NvlinkedSets(const Level& level, size_t count) const;
  void PutBestLinkedFirst(Level& level, size_t count) const;
  bool PicksAreNvlinked(const Level& level) const;
  int Copies(const Level& level, size_t count) const;
  bool Serve(size_t depth);
  bool Choose(size_t depth, size_t first, size_t count);
  bool Allows(const Level& level, const DeviceInventory::Use& use) const;
  bool Meets(const DeviceConstraint& constraint, DeviceIndex device) const;
  void Blame(Obstacle refusal) { result_.refusal = std::max(result_.refusal, refusal); }

  DeviceInventory& inventory_;
  const DeviceFitness& fitness_;
  const Selections& selections_;
  WorkMeter& work_;
  const std::vector<const DeviceWant*>* wants_ = nullptr;
  boost::unordered_flat_set<size_t> dead_ends_;  // By StateAt.
  boost::unordered_flat_map<DeviceIndex, size_t> fingerprints_;
  NodeId node_{};
  Links links_;
  std::vector<Level> levels_;
  int steps_left_ = 0;
  Result result_;
};

}  // namespace muster
