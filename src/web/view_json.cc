#include "web/view_json.h"

#include <array>
#include <boost/json/value.hpp>
#include <cmath>
#include <cstdint>
#include <string>

namespace muster {

void PutText(boost::json::object& json, std::string_view key, const std::string& text) {
  if (!text.empty()) json[key] = text;
}

// Boost.JSON spells the double 8 as `8E0`.
void PutNumber(boost::json::object& json, std::string_view key, double number) {
  if (number == std::floor(number) && number < 1e18) {
    json[key] = static_cast<int64_t>(number);
  } else {
    json[key] = number;
  }
}

boost::json::array TextsAsJson(const std::vector<std::string>& texts) {
  boost::json::array items;
  for (const std::string& text : texts) items.emplace_back(text);
  return items;
}

std::string_view NameOf(GangView::State state) {
  return std::array{"waiting", "partial", "running", "terminating", "finished", "ended", "lost"}.at(
      static_cast<size_t>(state));
}

std::string_view HealthOf(const GpuView& gpu) {
  return gpu.health ? std::array{"Healthy", "Suspect", "Quarantined"}.at(static_cast<size_t>(*gpu.health)) : "Unknown";
}

boost::json::object ViewAsJson(const HolderView& holder) {
  boost::json::object json;
  PutText(json, "job", holder.job);
  if (!holder.pod.empty()) json["pod"] = holder.ns + '/' + holder.pod;
  PutText(json, "hold", holder.hold);
  PutNumber(json, "share", static_cast<double>(holder.milli) / kWholeGpu);
  if (holder.assumed) json["assumed"] = true;
  return json;
}

boost::json::object ViewAsJson(const GpuView& gpu) {
  boost::json::object json;
  PutText(json, "uuid", gpu.uuid);
  PutText(json, "device", gpu.device);
  PutText(json, "model", gpu.model);
  if (gpu.resource != kGpu) json["resource"] = gpu.resource;
  if (gpu.mig) json["mig"] = true;
  if (gpu.memory > 0) json["memory"] = gpu.memory;
  json["health"] = HealthOf(gpu);
  PutText(json, "reason", gpu.reason);
  if (gpu.cordoned) json["cordoned"] = true;
  json["holders"] = ViewsAsJson(gpu.holders);
  return json;
}

boost::json::object ViewAsJson(const NodeView& node) {
  boost::json::object json;
  json["name"] = node.name;
  PutText(json, "domain", node.domain);
  json["route"] = std::array{"DevicePlugin", "DRA", "Direct"}.at(static_cast<size_t>(node.route));
  if (node.cordoned) json["cordoned"] = true;
  PutText(json, "outOfService", node.out_of_service);
  json["gpus"] = ViewsAsJson(node.gpus);
  return json;
}

boost::json::object ViewAsJson(const QueueView& queue) {
  boost::json::object json;
  json["name"] = queue.name;
  PutText(json, "parent", queue.parent);
  json["depth"] = queue.depth;
  json["weight"] = queue.weight;
  json["runningGangs"] = queue.running_gangs;
  json["waitingGangs"] = queue.waiting_gangs;
  PutText(json, "problem", queue.problem);
  if (queue.closed) json["closed"] = true;
  boost::json::object& resources = json["resources"].emplace_object();
  for (const auto& [name, amounts] : queue.resources) {
    boost::json::object& item = resources[name].emplace_object();
    PutNumber(item, "used", amounts.used);
    PutNumber(item, "promised", amounts.promised);
    PutNumber(item, "waiting", amounts.waiting);
    if (amounts.guarantee) PutNumber(item, "guarantee", *amounts.guarantee);
    if (amounts.limit) PutNumber(item, "limit", *amounts.limit);
  }
  return json;
}

boost::json::object ViewAsJson(const GangView& gang) {
  boost::json::object json;
  json["job"] = gang.title;
  json["state"] = NameOf(gang.state);
  PutText(json, "queue", gang.queue);
  json["priority"] = gang.priority;
  json["minMembers"] = gang.min_members;
  json["bound"] = gang.bound;
  json["waiting"] = gang.waiting;
  PutNumber(json, "waitingGpus", gang.waiting_gpus);
  json["created"] = FormatTime(gang.created);
  PutText(json, "reason", gang.reason);
  PutText(json, "code", std::string(NameOf(gang.code)));
  PutText(json, "hold", gang.hold);
  if (gang.place > 0) json["place"] = gang.place;
  return json;
}

void PutEstimate(boost::json::object& json, const StartRange& start) {
  json["estimatedStart"] = FormatTime(start.likely);
  json["earliestStart"] = FormatTime(start.earliest);
  if (start.latest < kNever) json["latestStart"] = FormatTime(start.latest);
}

boost::json::object ViewAsJson(const JobView& job) {
  boost::json::object json = ViewAsJson(job.gang);
  json["kind"] = job.object.kind;
  json["namespace"] = job.object.ns;
  json["name"] = job.object.name;
  PutText(json, "user", job.user);
  PutNumber(json, "gpus", job.gpus);
  PutText(json, "code", job.code);
  if (job.line_length > 0) json["lineLength"] = job.line_length;
  if (job.start) PutEstimate(json, *job.start);
  if (!job.remedies.empty()) json["remedies"] = TextsAsJson(job.remedies);
  return json;
}

boost::json::object ViewAsJson(const GangDetails::Part& part) {
  boost::json::object json{
      {"name", part.name}, {"depth", part.depth}, {"bound", part.bound}, {"waiting", part.waiting}};
  if (part.min_pods > 0) json["minPods"] = part.min_pods;
  if (part.min_children > 0) json["minChildren"] = part.min_children;
  if (part.to_come > 0) json["toCome"] = part.to_come;
  PutText(json, "topology", part.topology);
  if (part.lacks_room) json["lacksRoom"] = true;
  return json;
}

boost::json::object ViewAsJson(const GangDetails::Member& member) {
  boost::json::object json;
  json["pod"] = member.pod;
  PutText(json, "state", member.state);
  PutText(json, "node", member.node);
  json["gpus"] = TextsAsJson(member.gpus);
  return json;
}

boost::json::object ViewAsJson(const GangDetails& details) {
  boost::json::object json = ViewAsJson(details.gang);
  if (details.line_length > 0) json["lineLength"] = details.line_length;
  json["ahead"] = TextsAsJson(details.ahead);
  json["remedies"] = TextsAsJson(details.remedies);
  json["whyThere"] = TextsAsJson(details.grounds);
  if (details.declared_end) json["declaredEnd"] = FormatTime(*details.declared_end);
  if (!details.tree.empty()) json["tree"] = ViewsAsJson(details.tree);
  if (!details.warnings.empty()) json["warnings"] = TextsAsJson(details.warnings);
  json["members"] = ViewsAsJson(details.members);
  return json;
}

boost::json::object ViewAsJson(const PastEviction& eviction) {
  boost::json::object json;
  json["time"] = FormatTime(eviction.at);
  json["pod"] = eviction.evict.pod.Path();
  json["job"] = eviction.job;
  json["reason"] = eviction.evict.reason;
  json["message"] = eviction.evict.message;
  return json;
}

boost::json::object ViewAsJson(const Snapshot& snapshot) {
  boost::json::object json;
  json["time"] = FormatTime(snapshot.at);
  json["waitingGangs"] = snapshot.totals.waiting_gangs;
  json["waitingPods"] = snapshot.totals.waiting_pods;
  json["nodes"] = ViewsAsJson(snapshot.nodes);
  json["queues"] = ViewsAsJson(snapshot.queues);
  json["waiting"] = ViewsAsJson(snapshot.waiting);
  json["evictions"] = ViewsAsJson(snapshot.evictions);
  return json;
}

}  // namespace muster
