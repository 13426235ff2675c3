#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/base/ids.h"
#include "engine/base/work_meter.h"
#include "engine/devices/inventory.h"

namespace muster {

// The devices that pass a list of selectors.
struct Selection {
  std::string problem;        // Why a selector cannot be run at all.
  std::vector<bool> matches;  // By device. With a problem, as far as the other selectors go.
  std::map<DeviceIndex, std::shared_ptr<const std::string>> failures;
  // What there is among the matches.
  bool matches_any = false;
  bool any_gpu = false;
  int64_t largest_slice = 0;  // Of the MIG slices, in thousandths of a GPU.
  bool any_other = false;     // Than whole GPUs.
  bool any_remote = false;    // That several nodes can use.
  bool any_shareable = false;
  uint64_t version = 0;  // Of the inventory.

  bool Has(DeviceIndex device) const { return matches[Index(device)]; }
  bool faulty() const { return !problem.empty() || !failures.empty(); }
  bool FailsOn(DeviceIndex device) const { return failures.contains(device) || (!problem.empty() && Has(device)); }
};

// Evaluates each selector once for each device, and again only when that device changes. Selectors that have not been
// asked for lately are forgotten.
class Selections {
 public:
  Selections(const DeviceInventory& inventory, WorkMeter& work) : inventory_(inventory), work_(work) {}

  // A device meets the selectors in order, those of the class first, and stops at one that fails it.
  std::shared_ptr<const Selection> Select(const std::vector<std::string>& of_class,
                                          const std::vector<std::string>& of_request);

  // The same, but null if the work runs out. What was evaluated until then is kept, so a later call gets further.
  std::shared_ptr<const Selection> TrySelect(const std::vector<std::string>& of_class,
                                             const std::vector<std::string>& of_request);

  // How many different selections have matched the device. One that few match is no loss to the others.
  int Demand(DeviceIndex device) const { return Index(device) < demand_.size() ? demand_[Index(device)] : 0; }
  uint64_t demand_version() const { return demand_version_; }

 private:
  class Verdicts;

  template <typename Key, typename T>
  class Recent {
   public:
    // Null for a new key.
    std::shared_ptr<T>& operator[](const Key& key);

   private:
    struct Item {
      std::shared_ptr<T> value;
      uint64_t asked_at = 0;
    };
    std::map<Key, Item> items_;
    uint64_t clock_ = 0;
  };

  void Summarise(Selection& selection);

  const DeviceInventory& inventory_;
  WorkMeter& work_;
  std::vector<int> demand_;
  uint64_t demand_of_inventory_ = 0;
  uint64_t demand_version_ = 0;
  Recent<std::string, Verdicts> verdicts_;
  Recent<std::vector<std::string>, Selection> selections_;
};

}  // namespace muster
