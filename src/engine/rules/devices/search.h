#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/rules/devices/fitness.h"
#include "engine/rules/devices/inventory.h"
#include "engine/rules/devices/selections.h"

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
    std::string_view refusal;
    std::vector<DevicePick> picks;      // In order of request.
    int fallbacks = 0;                  // Better options that were passed over.
    int last_resorts = 0;               // Picks of a Suspect GPU, or of a device that is still being released.
    int slack = 0;                      // Room, in thousandths of a device, in what the picks break into.
    int copies = 0;                     // At most how often the node could serve the options chosen.
    std::optional<DevicePick> failure;  // The device on which a selector failed, which ended the search.
  };
  // How the links between the node's GPUs count.
  struct Links {
    const GpuNode* gpus = nullptr;  // Needed for either of these.
    bool best = false;              // Each request gets the best-linked GPUs, which takes longer.
    bool required = false;          // NVLinks must connect the GPUs of each request.
  };

  DeviceSearch(DeviceInventory& inventory, const DeviceFitness& fitness) : inventory_(inventory), fitness_(fitness) {}

  // Valid until the next call.
  const Result& Run(NodeId node, const std::vector<const DeviceWant*>& wants, const Links& links);

 private:
  struct Candidate {
    DeviceInventory::Use use;
    bool last_resort = false;
    int rivals = 0;  // Later requests that match it too.
    int room = 0;
    Nanos memory = 0;
    size_t position = 0;
  };
  // The request being served, at one depth of the search.
  struct Level {
    const DeviceWant* want = nullptr;
    const DeviceOption* option = nullptr;
    std::vector<Candidate> candidates;  // Best first.
  };

  bool Plausible();
  bool MeetsFailure(const DeviceWant& want, const DeviceOption& option);
  size_t Gather(size_t depth, const DeviceOption& option);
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
  void Blame(std::string_view refusal);

  DeviceInventory& inventory_;
  const DeviceFitness& fitness_;
  NodeId node_{};
  Links links_;
  std::vector<Level> levels_;
  int steps_left_ = 0;
  Result result_;
};

}  // namespace muster
