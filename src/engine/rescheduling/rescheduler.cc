#include "engine/rescheduling/rescheduler.h"

#include <algorithm>
#include <array>
#include <utility>
#include <variant>

namespace muster {
namespace {

struct StrategyKind {
  bool (*is_on)(const Rescheduling& settings);
  std::unique_ptr<Strategy> (*make)(Strategy::Context context);
};

template <auto Setting>
bool HasSetting(const Rescheduling& settings) {
  return (settings.*Setting).has_value();
}

// The most pressing first, as they share the rate limit.
constexpr std::array<StrategyKind, 4> kStrategies = {{
    {HasSetting<&Rescheduling::time_windows>, MakeTimeWindowsStrategy},
    {HasSetting<&Rescheduling::idle_gpus>, MakeIdleGpusStrategy},
    {HasSetting<&Rescheduling::defragment>, MakeDefragmentStrategy},
    {HasSetting<&Rescheduling::load>, MakeLoadStrategy},
}};

}  // namespace

Rescheduler::Rescheduler(Cluster& cluster, std::function<void(Object)> deliver)
    : cluster_(cluster), deliver_(std::move(deliver)), slots_(kStrategies.size()) {
  SettingsChanged();
}

void Rescheduler::SettingsChanged() {
  reports_.SettingsChanged();
  for (size_t i = 0; i < slots_.size(); ++i) {
    const bool on = kStrategies[i].is_on(cluster_.settings.rescheduling);
    slots_[i].due = on ? cluster_.now : kNever;
    if (!on || slots_[i].strategy) continue;
    std::unique_ptr<Strategy> strategy = kStrategies[i].make({cluster_, reports_, mover_});
    slots_[i].strategy = strategy.get();
    cluster_.ledger.AddRule(std::move(strategy));
  }
}

void Rescheduler::Screen(Object& object, bool present) {
  const ObjectRef& ref = RefOf(object);
  bool news = false;
  if (std::holds_alternative<Pod>(object)) {
    if (!present) mover_.Forget(ref);
  } else if (auto* node = std::get_if<Node>(&object)) {
    // A heartbeat is no change to the node.
    reports_.SetReadAt(ref.name, present ? std::exchange(node->gpus_read_at, std::nullopt) : std::nullopt);
    news = reports_.troubled().contains(ref.name);
  } else if (auto* gpus = std::get_if<GpuNode>(&object)) {
    if (present) *gpus = reports_.Set(*gpus).Tempered();
    if (!present) reports_.Remove(ref.name);
    news = true;
  } else if (std::holds_alternative<ResourceClaim>(object) || std::holds_alternative<DeviceTaintRule>(object)) {
    const auto* claim = std::get_if<ResourceClaim>(&object);
    if (claim && !(present && claim->allocation)) withholding_.NoteRelease(ref);
    news = withholding_.Note(ref, present) || !reports_.troubled().empty();
  }
  if (news) health_due_ = cluster_.now;
}

void Rescheduler::Prepare() {
  for (const GpuReports::Report* report : reports_.ApplyCap()) deliver_(report->Tempered());
  moves_.Keep();
}

void Rescheduler::ActOnHealth() {
  if (std::exchange(seen_changes_, cluster_.changes) == cluster_.changes && cluster_.now < health_due_) return;
  withholding_.Reconcile();
  health_due_ = quarantine_.Enforce();
  moves_.YieldToPriority();
}

void Rescheduler::RunStrategies() {
  for (Slot& slot : slots_) {
    if (cluster_.now < slot.due) continue;
    slot.due = std::min(slot.strategy->Look(), cluster_.now + cluster_.settings.rescheduling.interval);
  }
}

Time Rescheduler::NextWake() const {
  return std::min({health_due_, moves_.NextWake(), std::ranges::min(slots_, {}, &Slot::due).due});
}

}  // namespace muster
