#include "engine/rescheduler.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <variant>

#include "engine/base/work_meter.h"

namespace muster {
namespace {

struct StrategyKind {
  bool (*is_on)(const Rescheduling& settings);
  std::unique_ptr<Strategy> (*make)(const Strategy::Context& context);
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

Rescheduler::Rescheduler(Cluster& cluster, Hooks hooks)
    : cluster_(cluster), hooks_(std::move(hooks)), slots_(kStrategies.size()) {
  SettingsChanged();
}

void Rescheduler::SettingsChanged() {
  reports_.SettingsChanged();
  for (size_t i = 0; i < slots_.size(); ++i) {
    const bool on = kStrategies[i].is_on(cluster_.settings.rescheduling);
    slots_[i].due = on ? cluster_.now : kNever;
    if (!on || slots_[i].strategy) continue;
    slots_[i].strategy = kStrategies[i].make({cluster_, reports_, mover_, hooks_.unplaced_gangs});
    cluster_.constraints.Consult(*slots_[i].strategy);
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
  } else if (const auto* reading = std::get_if<LoadReading>(&object)) {
    for (const Slot& slot : slots_) {
      if (slot.strategy) slot.strategy->Read(*reading, present);
    }
  } else if (auto* gpus = std::get_if<GpuNode>(&object)) {
    if (present) *gpus = reports_.Set(*gpus).Tempered();
    if (!present) reports_.Remove(ref.name);
    if (reports_.suspected().contains(ref.name)) suspects_.NoteNews();
    news = true;
  } else if (std::holds_alternative<ResourceClaim>(object) || std::holds_alternative<DeviceTaintRule>(object)) {
    const auto* claim = std::get_if<ResourceClaim>(&object);
    if (claim && !(present && claim->allocation)) withholding_.NoteRelease(ref);
    news = withholding_.Note(ref, present) || !reports_.troubled().empty();
  }
  if (news) health_due_ = cluster_.now;
}

void Rescheduler::ApplyCap() {
  for (const GpuReports::Report* report : reports_.ApplyCap()) hooks_.deliver(report->Tempered());
}

void Rescheduler::ActOnHealth() {
  conflicts_.Resolve(hooks_.apply);
  const uint64_t changes = cluster_.events.changes();
  if (std::exchange(seen_changes_, changes) == changes && cluster_.now < health_due_) return;
  withholding_.Reconcile();
  quarantine_.Assess();
  // Old moves get their places back once it is known which nodes to avoid, and before new ones look for any.
  if (!std::exchange(migrations_resumed_, true)) ResumeMigrations(cluster_, hooks_.apply);
  health_due_ = quarantine_.MovePods();
}

void Rescheduler::RunStrategies() {
  broken_gangs_.Look(hooks_.unplaced_gangs);
  suspects_.Look();
  for (Slot& slot : slots_) {
    if (cluster_.now < slot.due) continue;
    const WorkMeter::Limit limit(cluster_.work, cluster_.settings.work_per_decide);
    slot.due = std::min(slot.strategy->Look(), cluster_.now + cluster_.settings.rescheduling.interval);
  }
}

Time Rescheduler::NextWake() const {
  return std::min({health_due_, cluster_.migrations.NextWake(), conflicts_.NextWake(), suspects_.NextWake(),
                   broken_gangs_.NextWake(), std::ranges::min_element(slots_, {}, &Slot::due)->due});
}

}  // namespace muster
