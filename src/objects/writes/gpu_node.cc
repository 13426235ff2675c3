#include "objects/writes/gpu_node.h"

#include <array>
#include <boost/json/array.hpp>
#include <boost/json/value.hpp>

#include "model/resources.h"
#include "model/time.h"

namespace muster {

std::string_view GpuHealthName(GpuHealth health) {
  static constexpr std::array<std::string_view, 3> kNames = {"Healthy", "Suspect", "Quarantined"};
  return kNames.at(static_cast<size_t>(health));
}

boost::json::object WriteGpu(const Gpu& gpu) {
  static constexpr std::array<std::string_view, 5> kPcieNames = {"PIX", "PXB", "PHB", "NODE", "SYS"};
  boost::json::object entry = {{"uuid", gpu.uuid}, {"model", gpu.model}};
  if (gpu.memory > 0) entry["memory"] = FormatAmount(kMemory, gpu.memory);
  boost::json::array& links = entry["links"].emplace_array();
  for (const GpuLink& link : gpu.links) {
    links.push_back(boost::json::object{
        {"peer", link.peer}, {"nvlinks", link.nvlinks}, {"pcie", kPcieNames.at(static_cast<size_t>(link.pcie))}});
  }
  entry["health"] = GpuHealthName(gpu.health);
  if (!gpu.reason.empty()) entry["reason"] = gpu.reason;
  if (!gpu.cause.empty()) entry["cause"] = gpu.cause;
  if (gpu.since != Time{}) entry["since"] = FormatTime(gpu.since);
  if (gpu.users) entry["users"] = boost::json::array(gpu.users->begin(), gpu.users->end());
  if (gpu.idle_since) entry["idleSince"] = FormatTime(Time(std::chrono::seconds(*gpu.idle_since)));
  if (gpu.mig) entry["mig"] = true;
  return entry;
}

boost::json::object NewGpuNode(const std::string& node_name, const std::string& node_uid) {
  boost::json::object metadata = {{"name", node_name}};
  if (!node_uid.empty()) {
    metadata["ownerReferences"].emplace_array().push_back(
        boost::json::object{{"apiVersion", "v1"}, {"kind", "Node"}, {"name", node_name}, {"uid", node_uid}});
  }
  return {
      {"apiVersion", "muster.dev/v1"}, {"kind", "GpuNode"}, {"metadata", metadata}, {"spec", boost::json::object()}};
}

}  // namespace muster
