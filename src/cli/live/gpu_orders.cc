#include "cli/live/gpu_orders.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/json.hpp>
#include <set>
#include <stdexcept>

#include "formats/document.h"
#include "formats/table.h"
#include "kube/encoding.h"
#include "objects/fields.h"

namespace muster {
namespace {

constexpr std::string_view kReleaseRequest = "muster.dev/release";

std::string UuidOf(const Json& gpu_node, const std::string& gpu) {
  const std::vector<Json> listed = gpu_node["status"]["gpus"].Items();
  for (size_t i = 0; i < listed.size(); ++i) {
    if (listed[i]["uuid"].String() == gpu || fmt::to_string(i) == gpu) return std::string(listed[i]["uuid"].String());
  }
  // A GPU may have been taken out while it was cordoned.
  if (std::ranges::count(gpu_node["spec"]["cordoned"].Strings(), gpu) > 0) return gpu;
  throw InputError(Printable(fmt::format("node {0} has no GPU \"{1}\"; `muster gpus {0}` lists their indexes and UUIDs",
                                         gpu_node["metadata"]["name"].String(), gpu)));
}

std::string PatchForOrder(const Json& gpu_node, GpuCommand order, const std::vector<std::string>& uuids,
                          const GpuNode::Cordon& cordon) {
  std::vector<std::string> cordoned = gpu_node["spec"]["cordoned"].Strings();
  for (const std::string& uuid : uuids) {
    std::erase(cordoned, uuid);
    if (order == GpuCommand::kCordon) cordoned.push_back(uuid);
  }
  boost::json::object patch;
  boost::json::object& spec = patch["spec"].emplace_object();
  spec["cordoned"] = boost::json::value_from(cordoned);
  boost::json::object details;
  for (const std::string& uuid : uuids) {
    if (cordon != GpuNode::Cordon{}) {
      details[uuid] = boost::json::object{{"reason", cordon.reason}, {"wait", cordon.waits}};
    } else if (gpu_node["spec"]["cordons"][uuid]) {
      details[uuid] = nullptr;
    }
  }
  if (!details.empty()) spec["cordons"] = std::move(details);
  boost::json::object& metadata = patch["metadata"].emplace_object();
  metadata["resourceVersion"] = gpu_node["metadata"]["resourceVersion"].String();
  if (order == GpuCommand::kRelease) {
    // The agent may not have seen an earlier request yet.
    const std::vector<std::string> earlier = ReadCommaList(gpu_node["metadata"]["annotations"][kReleaseRequest]);
    std::set<std::string> released(earlier.begin(), earlier.end());
    released.insert(uuids.begin(), uuids.end());
    metadata["annotations"].emplace_object()[kReleaseRequest] = fmt::to_string(fmt::join(released, ","));
  }
  return boost::json::serialize(patch);
}

}  // namespace

std::vector<std::string> OrderGpus(ApiClient& client, GpuCommand order, const std::string& node,
                                   const std::vector<std::string>& gpus, const GpuNode::Cordon& cordon) {
  constexpr int kMostAttempts = 5;
  const std::string path = "/apis/muster.dev/v1/gpunodes/" + EscapeUrl(node);
  JsonParser parser;
  for (int attempt = 1;; ++attempt) {
    ApiResponse response = client.Call({.path = path});
    if (response.status == 404) {
      throw std::runtime_error(Printable(fmt::format("there is no GpuNode {}; does `muster agent` run there?", node)));
    }
    if (response.ok()) {
      const Json gpu_node = parser.Parse(response.body);
      std::vector<std::string> uuids;
      uuids.reserve(gpus.size());
      for (const std::string& gpu : gpus) uuids.push_back(UuidOf(gpu_node, gpu));
      response = client.Call({.method = "PATCH",
                              // Under an older CRD, a cordon that is to wait would be stored as one that evicts.
                              .path = path + (cordon.waits ? "?fieldValidation=Strict" : ""),
                              .body = PatchForOrder(gpu_node, order, uuids, cordon),
                              .content_type = "application/merge-patch+json"});
      if (response.ok()) return uuids;
    }
    if (response.status != 409 || attempt == kMostAttempts) {
      throw std::runtime_error(Printable(fmt::format("cannot change GpuNode {}: {}", node, response.Message())));
    }
  }
}

}  // namespace muster
