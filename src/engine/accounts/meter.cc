#include "engine/accounts/meter.h"

#include <algorithm>
#include <optional>
#include <variant>

#include "engine/gangs/sync.h"

namespace muster {
namespace {

constexpr size_t kMostSeries = 1000;

std::string CutName(std::string_view name) {
  size_t length = std::min<size_t>(name.size(), 253);
  while (length > 0 && length < name.size() && (name[length] & 0xC0) == 0x80) --length;  // Within a character.
  return std::string(name.substr(0, length));
}

// On a node with several models, only the direct route tells which a pod has.
std::string_view GpuModelOn(const Ledger& ledger, std::optional<NodeId> id, int index = 0) {
  constexpr std::string_view kUnknown = "unknown";
  if (!id) return kUnknown;
  const Node* node = ledger.nodes().Get(*id);
  const NodeState& state = ledger.state(*id);
  const bool listed = state.inventory && index >= 0 && index < std::ssize(state.inventory->gpus) &&
                      !state.inventory->gpus[index].model.empty();
  if (listed && state.routes.direct) return state.inventory->gpus[index].model;
  if (node && !node->gpus.model.empty()) return node->gpus.model;
  if (listed) return state.inventory->gpus[index].model;
  if (!state.any_claimed_gpus) return kUnknown;
  for (const DeviceState* device : ledger.devices().On(*id)) {
    const auto* model = std::get_if<std::string>(device->spec->Attribute(device->slice->driver + "/productName"));
    if (model && device->spec->kind != Device::Kind::kOther) return *model;
  }
  return kUnknown;
}

// A pod with the GPUs of two vendors is charged for all under the one that is not NVIDIA.
std::string_view ModelOfPod(const Ledger& ledger, const Allocation& pod, std::optional<NodeId> node) {
  for (const ResourceId name : pod.shape->gpu_names) {
    if (name == kGpuId || !ledger.resources().IsGpu(name)) continue;
    const GpuOffer* offer = node ? ledger.state(*node).routes.OfferOf(name) : nullptr;
    return offer ? offer->model : ledger.resources().name(name);
  }
  return GpuModelOn(ledger, node, pod.grants.gpus.empty() ? 0 : pod.grants.gpus[0].index);
}

// `NVIDIA H100` from an agent and `NVIDIA-H100` from a node's label are one model.
std::string ModelName(std::string_view model) {
  std::string name = CutName(model);
  std::ranges::replace(name, ' ', '-');
  return name;
}

// The time in a status is rounded down to seconds.
Time ReleasedAt(const Member& member, Time now) {
  return std::min(member.pod.finished_at + std::chrono::seconds(1), now);
}

}  // namespace

std::string ChargedUserOf(const Member& member) {
  // A gang's wishes leave out those of its finished pods.
  const std::string& of_gang = member.gang->wishes().user;
  const std::string& user = of_gang.empty() && member.pod.wishes ? member.pod.wishes->user : of_gang;
  return CutName(user.empty() ? member.pod.ref.ns : user);
}

Time BoundAt(const Member& member, Time now) {
  return member.since != kNever ? member.since : std::min(member.pod.scheduled.value_or(now), now);
}

bool Meter::Follow(Gang& gang) {
  using enum Member::Metering;
  GangAccount& account = *gang.account;
  GangAccount::Charges charges;
  Quota quota;
  int running = 0;
  bool started = false;
  for (Member* member : gang.members) {
    if (!member->ours || member->metering == kOver) continue;
    const bool holds = member->placed && !IsStuck(cluster_, *member);
    if (member->metering == kNotYet) {
      const bool has_node =
          member->pod.finished() ? !member->pod.node_name.empty() : holds && !member->bind_unsettled();
      if (!has_node || !member->shape_known) continue;
      Start(*member, MilliOf(*member, quota));
      started = true;
    } else if (holds && member->usage_line && !member->allocation.shared_claims.empty()) {
      member->charged_milli = MilliOf(*member, quota);  // It may be the last to use a claim that another paid for.
    }
    if (!holds) {
      Stop(*member);
      continue;
    }
    ++running;
    if (!member->usage_line) continue;
    auto charge = std::ranges::find(charges, member->usage_line, &GangAccount::Charge::line);
    if (charge == charges.end()) charge = charges.insert(charge, {member->usage_line});
    ++charge->pods;
    charge->milli += member->charged_milli;
  }
  for (const auto& [line, pods, milli] : account.charges) book_.Change(*line, -pods, -milli, cluster_.now);
  for (const auto& [line, pods, milli] : charges) book_.Change(*line, pods, milli, cluster_.now);
  account.charges = std::move(charges);
  return std::exchange(account.running, running) != running || started;
}

int64_t Meter::MilliOf(const Member& member, Quota& of_gang) const {
  if (!member.shape().uses_devices && member.allocation.shared_claims.empty()) return 0;
  const int64_t before = GpuMilliIn(of_gang, cluster_.ledger.resources());
  cluster_.ledger.AddQuota(member.allocation, of_gang);
  // A manifest that binds itself can ask for any number, and sums of a day must not overflow.
  constexpr int64_t kMostOfAPod = 1024 * kWholeGpu;
  return std::min(GpuMilliIn(of_gang, cluster_.ledger.resources()) - before, kMostOfAPod);
}

void Meter::Start(Member& member, int64_t milli) {
  member.metering = Member::Metering::kRunning;
  member.charged_milli = milli;
  if (milli == 0 && member.allocation.shared_claims.empty()) return;
  // Nothing tells how long it ran.
  if (member.pod.finished() && member.pod.finished_at == kNever && member.since == kNever) return;
  const std::optional<NodeId> node =
      member.placed ? member.allocation.node : cluster_.ledger.nodes().Find(member.pod.node_name);
  // Two Musters may answer to one name.
  const Node* host = node ? cluster_.ledger.nodes().Get(*node) : nullptr;
  if (host && !cluster_.settings.node_pool.Matches(host->labels)) return;
  UsageLine& line = LineOf(member, node);
  book_.Charge(line, milli, BoundAt(member, cluster_.now), ReleasedAt(member, cluster_.now));
  if (member.placed) member.usage_line = &line;
}

void Meter::Stop(Member& member) {
  // The watch may have been slow to tell of its end.
  if (UsageLine* line = std::exchange(member.usage_line, nullptr)) {
    book_.Change(*line, 0, 0, cluster_.now);
    const Time end = std::max(ReleasedAt(member, cluster_.now), BoundAt(member, cluster_.now));
    book_.Charge(*line, -member.charged_milli, end, cluster_.now);
  }
  member.metering = Member::Metering::kOver;
}

UsageLine& Meter::LineOf(const Member& member, std::optional<NodeId> node) {
  UsageLine& line = book_.LineOf({.queue = member.gang->queue->name,
                                  .user = ChargedUserOf(member),
                                  .ns = member.pod.ref.ns,
                                  .model = ModelName(ModelOfPod(cluster_.ledger, member.allocation, node))});
  if (line.seconds) return line;
  std::pair series(line.key->queue, line.key->model);
  if (seconds_.size() >= kMostSeries && !seconds_.contains(series)) series.first = series.second = kOtherNames;
  line.seconds = &seconds_[series];
  return line;
}

void Meter::AddTotals(UsageTotals& totals) {
  book_.CatchUp(cluster_.now);
  totals.gpu_seconds = seconds_;
  const Ledger& ledger = cluster_.ledger;
  std::map<std::string_view, int64_t> milli;
  for (size_t i = 0; i < ledger.nodes().size(); ++i) {
    const auto id = static_cast<NodeId>(i);
    const Node* node = ledger.nodes().Get(id);
    if (!node || !cluster_.settings.node_pool.Matches(node->labels)) continue;
    const NodeState& state = ledger.state(id);
    if (const int64_t has = state.GpuMilli(state.empty, kGpuId); has > 0) milli[GpuModelOn(ledger, id)] += has;
    for (const GpuOffer& offer : state.routes.offers) {
      if (offer.resource != kGpuId) milli[offer.model] += state.GpuMilli(state.empty, offer.resource);
    }
  }
  for (const auto& [model, amount] : milli) totals.gpus[ModelName(model)] += static_cast<double>(amount) / kWholeGpu;
}

}  // namespace muster
