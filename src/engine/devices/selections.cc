#include "engine/devices/selections.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <utility>

#include "cel/selector.h"
#include "engine/base/mig.h"

namespace muster {

// What one selector says of each device.
class Selections::Verdicts {
 public:
  explicit Verdicts(const std::string& source) : selector_(source), problem_(selector_.problem()) {}

  // Takes out of `selection` the devices that this selector does not match. False if the work ran out first.
  bool Narrow(const DeviceInventory& inventory, Selection& selection, WorkMeter& work) {
    work.SpendScan(4 * inventory.size());
    ForgetChanged(inventory);
    for (size_t i = 0; i < inventory.size() && problem_.empty(); ++i) {
      if (!selection.matches[i]) continue;
      const auto device = DeviceIndex(i);
      if (states_[i] == State::kUnknown) {
        if (work.exhausted()) return false;
        states_[i] = Evaluate(device, inventory[device], work);
      }
      selection.matches[i] = states_[i] == State::kMatch;
      if (states_[i] == State::kError) selection.failures.emplace(device, errors_[device]);
    }
    if (selection.problem.empty()) selection.problem = problem_;
    return true;
  }

 private:
  enum class State : uint8_t { kUnknown, kMatch, kMismatch, kError };

  // The limit on one evaluation would let a selector stall the scheduler for minutes on a large cluster.
  static constexpr int64_t kFirstAllowance = 2'000'000;
  static constexpr int64_t kAllowancePerDevice = 10'000;

  void ForgetChanged(const DeviceInventory& inventory) {
    states_.resize(inventory.size());
    for (size_t i = 0; i < states_.size(); ++i) {
      if (inventory[DeviceIndex(i)].changed_at > version_) states_[i] = State::kUnknown;
    }
    version_ = inventory.version();
  }

  State Evaluate(DeviceIndex index, const DeviceState& device, WorkMeter& work) {
    DeviceSelector::Verdict verdict = selector_.Evaluate(device.slice->driver, *device.spec);
    work.Spend(20 + 5 * std::ssize(device.spec->attributes) + verdict.cost);
    allowance_ += kAllowancePerDevice - verdict.cost;
    if (allowance_ < 0) problem_ = "it exceeds the cost limit over this many devices";
    if (verdict.error.empty()) return verdict.matches ? State::kMatch : State::kMismatch;
    errors_[index] = std::make_shared<const std::string>(std::move(verdict.error));
    return State::kError;
  }

  DeviceSelector selector_;
  std::string problem_;
  std::vector<State> states_;
  boost::unordered_flat_map<DeviceIndex, std::shared_ptr<const std::string>> errors_;
  uint64_t version_ = 0;
  int64_t allowance_ = kFirstAllowance;
};

template <typename Key, typename T>
std::shared_ptr<T>& Selections::Recent<Key, T>::operator[](const Key& key) {
  constexpr size_t kMaxEntries = 1024;
  Item& item = items_[key];
  item.asked_at = ++clock_;
  if (items_.size() > kMaxEntries) {
    items_.erase(std::ranges::min_element(items_, {}, [](const auto& other) { return other.second.asked_at; }));
  }
  return item.value;
}

std::shared_ptr<const Selection> Selections::Select(const std::vector<std::string>& of_class,
                                                    const std::vector<std::string>& of_request) {
  const WorkMeter::Limit unlimited(work_, INT32_MAX);
  return TrySelect(of_class, of_request);
}

std::shared_ptr<const Selection> Selections::TrySelect(const std::vector<std::string>& of_class,
                                                       const std::vector<std::string>& of_request) {
  std::vector<std::string> sources = of_class;
  sources.insert(sources.end(), of_request.begin(), of_request.end());
  std::shared_ptr<Selection>& known = selections_[sources];
  if (known && known->version == inventory_.version()) return known;
  if (work_.exhausted()) return nullptr;

  Selection selection{.version = inventory_.version()};
  for (size_t i = 0; i < inventory_.size(); ++i)
    selection.matches.push_back(inventory_[DeviceIndex(i)].spec != nullptr);
  for (const std::string& source : sources) {
    std::shared_ptr<Verdicts>& verdicts = verdicts_[source];
    if (!verdicts) {
      work_.Spend(20 * std::ssize(source));
      verdicts = std::make_shared<Verdicts>(source);
    }
    if (!verdicts->Narrow(inventory_, selection, work_)) return nullptr;
  }
  Summarise(selection);
  return known = std::make_shared<Selection>(std::move(selection));
}

void Selections::Summarise(Selection& selection) {
  if (std::exchange(demand_of_inventory_, selection.version) != selection.version) demand_.clear();
  demand_.resize(selection.matches.size());
  ++demand_version_;
  for (size_t i = 0; i < selection.matches.size(); ++i) {
    if (!selection.matches[i]) continue;
    const DeviceState& device = inventory_[DeviceIndex(i)];
    ++demand_[i];
    selection.matches_any = true;
    (device.spec->kind == Device::Kind::kGpu ? selection.any_gpu : selection.any_other) = true;
    selection.largest_slice = std::max(selection.largest_slice, MigSliceMilli(device.spec->name));
    selection.any_remote |= device.reach().node_name.empty();
    selection.any_shareable |= device.spec->shareable;
  }
}

}  // namespace muster
