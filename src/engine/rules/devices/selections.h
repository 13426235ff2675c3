#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/rules/devices/inventory.h"

namespace muster {

// The devices that pass a list of selectors.
struct Selection {
  std::string problem;        // Why a selector cannot be run at all.
  std::vector<bool> matches;  // By device. With a problem, as far as the other selectors go.
  std::map<DeviceIndex, std::shared_ptr<const std::string>> failures;
  bool matches_any = false;
  uint64_t version = 0;  // Of the inventory.

  bool Has(DeviceIndex device) const { return matches[Index(device)]; }
  bool faulty() const { return !problem.empty() || !failures.empty(); }
  bool FailsOn(DeviceIndex device) const { return failures.contains(device) || (!problem.empty() && Has(device)); }
};

// Evaluates each selector once for each device, and again only when that device changes. Selectors that have not been
// asked for lately are forgotten.
class Selections {
 public:
  explicit Selections(const DeviceInventory& inventory) : inventory_(inventory) {}

  // A device meets the selectors in order, those of the class first, and stops at one that fails it.
  std::shared_ptr<const Selection> Select(const std::vector<std::string>& of_class,
                                          const std::vector<std::string>& of_request);

 private:
  class Verdicts;

  template <typename Key, typename T>
  class Recent {
   public:
    // Null for a new key.
    std::shared_ptr<T>& operator[](const Key& key);

   private:
    struct Entry {
      std::shared_ptr<T> value;
      uint64_t asked_at = 0;
    };
    std::map<Key, Entry> entries_;
    uint64_t clock_ = 0;
  };

  void Apply(const std::string& source, Selection& selection);

  const DeviceInventory& inventory_;
  Recent<std::string, Verdicts> verdicts_;
  Recent<std::vector<std::string>, Selection> selections_;
};

}  // namespace muster
