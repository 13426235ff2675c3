#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "objects/api.h"
#include "objects/fields.h"

namespace muster {
namespace {

GpuLink ReadGpuLink(const Json& link) {
  using enum GpuLink::Pcie;
  return {.peer = std::string(Required(link, "peer").String()),
          .nvlinks = ReadCount(link["nvlinks"]).value_or(0),
          .pcie = ReadChoice(link["pcie"], kSys,
                             {{"PIX", kPix}, {"PXB", kPxb}, {"PHB", kPhb}, {"NODE", kNode}, {"SYS", kSys}})};
}

// A time, or Unix seconds.
std::optional<int64_t> ReadIdleSince(const Json& value) {
  if (value.type() != Json::Type::kString) return value.Int();
  return std::chrono::floor<std::chrono::seconds>(ReadTime(value)->time_since_epoch()).count();
}

Gpu ReadGpu(const Json& entry) {
  using enum GpuHealth;
  Gpu gpu{.uuid = std::string(Required(entry, "uuid").String()),
          .model = std::string(entry["model"].String()),
          .memory = ReadAmount(kMemory, entry["memory"]),
          .health = ReadChoice(entry["health"], kHealthy,
                               {{"Healthy", kHealthy}, {"Suspect", kSuspect}, {"Quarantined", kQuarantined}}),
          .reason = std::string(entry["reason"].String()),
          .cause = std::string(entry["cause"].String()),
          .since = ReadTime(entry["since"]).value_or(Time{}),
          .idle_since = ReadIdleSince(entry["idleSince"]),
          .mig = entry["mig"].Bool()};
  for (const Json& link : entry["links"].Items()) gpu.links.push_back(ReadGpuLink(link));
  if (entry["users"]) gpu.users = entry["users"].Strings();
  return gpu;
}

GpuNode ReadGpuNode(const Json& object) {
  GpuNode node{.ref = ReadClusterRef("muster.dev/GpuNode", object), .cordoned = object["spec"]["cordoned"].Strings()};
  for (const auto& [uuid, cordon] : object["spec"]["cordons"].Fields()) {
    if (std::ranges::count(node.cordoned, uuid) > 0)
      node.cordons[std::string(uuid)] = {std::string(cordon["reason"].String()), cordon["wait"].Bool()};
  }
  for (const Json& entry : object["status"]["gpus"].Items()) {
    Gpu gpu = ReadGpu(entry);
    if (std::ranges::find(node.gpus, gpu.uuid, &Gpu::uuid) != node.gpus.end()) {
      entry["uuid"].Fail(fmt::format("GPU \"{}\" is listed twice", gpu.uuid));
    }
    node.gpus.push_back(std::move(gpu));
  }
  return node;
}

}  // namespace

Api GpuNodesApi() {
  return {
      .kinds = {Readable<ReadGpuNode>(
          {.group = "muster.dev", .versions = {"v1"}, .name = "GpuNode", .plural = "gpunodes", .namespaced = false})}};
}

}  // namespace muster
