#include "engine/rules/devices/selections.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "cel/selector.h"

namespace muster {

// What one selector says of each device.
class Selections::Verdicts {
 public:
  explicit Verdicts(const std::string& source) : selector_(source), problem_(selector_.problem()) {}

  // Takes out of `selection` the devices that this selector does not match.
  void Narrow(const DeviceInventory& inventory, Selection& selection) {
    ForgetChanged(inventory);
    for (size_t i = 0; i < inventory.size() && problem_.empty(); ++i) {
      if (!selection.matches[i]) continue;
      const auto device = DeviceIndex(i);
      if (states_[i] == State::kUnknown) states_[i] = Evaluate(device, inventory[device]);
      selection.matches[i] = states_[i] == State::kMatch;
      if (states_[i] == State::kError) selection.failures.emplace(device, errors_[device]);
    }
    if (selection.problem.empty()) selection.problem = problem_;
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

  State Evaluate(DeviceIndex index, const DeviceState& device) {
    DeviceSelector::Verdict verdict = selector_.Evaluate(device.slice->driver, *device.spec);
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
  Entry& entry = entries_[key];
  entry.asked_at = ++clock_;
  if (entries_.size() > kMaxEntries) {
    entries_.erase(std::ranges::min_element(entries_, {}, [](const auto& other) { return other.second.asked_at; }));
  }
  return entry.value;
}

std::shared_ptr<const Selection> Selections::Select(const std::vector<std::string>& of_class,
                                                    const std::vector<std::string>& of_request) {
  std::vector<std::string> sources = of_class;
  sources.insert(sources.end(), of_request.begin(), of_request.end());
  std::shared_ptr<Selection>& selection = selections_[sources];
  if (selection && selection->version == inventory_.version()) return selection;

  selection = std::make_shared<Selection>(Selection{.version = inventory_.version()});
  for (size_t i = 0; i < inventory_.size(); ++i)
    selection->matches.push_back(inventory_[DeviceIndex(i)].spec != nullptr);
  for (const std::string& source : sources) Apply(source, *selection);
  selection->matches_any =
      std::find(selection->matches.begin(), selection->matches.end(), true) != selection->matches.end();
  return selection;
}

void Selections::Apply(const std::string& source, Selection& selection) {
  std::shared_ptr<Verdicts>& verdicts = verdicts_[source];
  if (!verdicts) verdicts = std::make_shared<Verdicts>(source);
  verdicts->Narrow(inventory_, selection);
}

}  // namespace muster
