#include "agent/cluster/publisher.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <stdexcept>
#include <utility>

#include "agent/cluster/job_paces.h"
#include "kube/encoding.h"
#include "objects/fields.h"
#include "objects/writes/gpu_node.h"

namespace muster {
namespace {

constexpr char kGpuNodesPath[] = "/apis/muster.dev/v1/gpunodes";
constexpr char kConditionType[] = "GpuQuarantined";
constexpr Duration kHeartbeat = std::chrono::minutes(5);
constexpr Duration kWriteTimeout = std::chrono::seconds(10);  // Sampling waits meanwhile.

ApiResponse CallOnce(ApiClient& client, ApiRequest request) {
  request.timeout = kWriteTimeout;
  request.retry_throttled = false;
  return client.Call(std::move(request));
}

[[noreturn]] void FailCall(const std::string& what, const ApiResponse& response) {
  throw std::runtime_error(fmt::format("cannot {}: {}", what, response.Message()));
}

std::string HealthEventReason(const Gpu& gpu) {
  return fmt::format("Gpu{}", gpu.cause == kUntestedCause ? kUntestedCause : GpuHealthName(gpu.health));
}

}  // namespace

Publisher::Publisher(ApiClient& client, AgentEvents& events, std::string node_name)
    : client_(client),
      events_(events),
      node_{.kind = "Node", .name = std::move(node_name)},
      informer_(client, {.group = "muster.dev", .plural = "gpunodes", .field_selector = "metadata.name=" + node_.name},
                {.changed = [this](const Json& object) { Read(object); }, .removed = [this](auto...) { Read({}); }}) {}

void Publisher::CheckAccess() {
  ApiResponse response =
      CallOnce(client_, {.path = fmt::format("{}?fieldSelector=metadata.name%3D{}", kGpuNodesPath, node_.name)});
  if (response.status == 404) throw std::runtime_error("the cluster has no GpuNode kind. Apply Muster's CRDs");
  if (!response.ok()) FailCall("read the GpuNode", response);
}

std::string Publisher::path() const { return fmt::format("{}/{}", kGpuNodesPath, EscapeUrl(node_.name)); }

void Publisher::Read(const Json& gpu_node) {
  exists_ = static_cast<bool>(gpu_node);
  published_.clear();
  jobs_.clear();
  try {
    cordoned_ = gpu_node["spec"]["cordoned"].Strings();
    release_request_ = gpu_node["metadata"]["annotations"]["muster.dev/release"].String();
    std::vector<Json> owners = gpu_node["metadata"]["ownerReferences"].Items();
    owner_uid_ = owners.empty() ? "" : owners.front()["uid"].String();
    if (exists_) published_ = ReadGpuStatuses(gpu_node);
    jobs_ = ReadJobPaces(gpu_node);
  } catch (const FieldError& error) {
    spdlog::warn("the GpuNode's status will be written anew: {}", error.Describe(gpu_node));
  }
}

void Publisher::Publish(Time now, const std::vector<GpuStatus>& gpus, const std::string& blindness) {
  const Condition condition = ConditionOf(gpus, blindness);
  // The scheduler should learn of blindness before it sees the users vanish, and of sight after it has the verdicts.
  if (!blindness.empty() && condition != condition_) WriteCondition(now, condition);
  if (!gpus.empty() || exists_) {
    if (!exists_) Create();
    if (gpus != published_ && (gpus != sent_ || published_ != stored_)) WriteStatus(now, gpus);
  }
  if (condition != condition_ || now >= next_heartbeat_) WriteCondition(now, condition);
  if (!gpus.empty()) AnnounceCordons(now, gpus);
}

void Publisher::PublishJobs(const JobPaces& jobs) {
  using boost::json::object;
  if (!exists_ || jobs == jobs_ || (jobs == sent_jobs_ && jobs_ == stored_jobs_)) return;
  const boost::json::array paces = WriteJobPaces(jobs);
  if (paces != WriteJobPaces(jobs_))
    Read(Patch(path() + "/status", "merge", object{{"status", object{{"jobs", paces}}}}));
  if (const object labels = JobLabelChanges(jobs_, jobs); !labels.empty()) {
    Read(Patch(path(), "merge", object{{"metadata", object{{"labels", labels}}}}));
  }
  sent_jobs_ = jobs;
  stored_jobs_ = jobs_;
}

Json Publisher::FetchNode() {
  ApiResponse response = CallOnce(client_, {.path = "/api/v1/nodes/" + EscapeUrl(node_.name)});
  if (response.status == 404) return {};
  if (!response.ok()) FailCall("read the node", response);
  Json node = parser_.Parse(response.body);
  node_.uid = node["metadata"]["uid"].String();
  return node;
}

void Publisher::Create() {
  // A node may have yet to register, but one that was deleted must not be left an orphan.
  if (!FetchNode() && !node_.uid.empty()) throw std::runtime_error("the node has been deleted");
  ApiResponse response = CallOnce(
      client_,
      {.method = "POST", .path = kGpuNodesPath, .body = boost::json::serialize(NewGpuNode(node_.name, node_.uid))});
  if (!response.ok()) FailCall("create the GpuNode", response);
  Read(parser_.Parse(response.body));
}

Json Publisher::Patch(const std::string& path, const std::string& patch_type, const boost::json::value& body) {
  ApiResponse response = CallOnce(client_, {.method = "PATCH",
                                            .path = path,
                                            .body = boost::json::serialize(body),
                                            .content_type = fmt::format("application/{}-patch+json", patch_type)});
  if (!response.ok()) FailCall("write " + path, response);
  return parser_.Parse(response.body);
}

void Publisher::WriteStatus(Time now, const std::vector<GpuStatus>& gpus) {
  if (node_.uid.empty()) FetchNode();  // `kubectl describe` finds events by it.
  std::vector<GpuStatus> before = published_;
  Read(Patch(path() + "/status", "merge", boost::json::object{{"status", WriteGpuStatuses(gpus)}}));
  sent_ = gpus;
  stored_ = published_;
  Announce(now, before, gpus);
}

void Publisher::Announce(Time now, const std::vector<GpuStatus>& before, const std::vector<GpuStatus>& after) {
  for (const GpuStatus& status : after) {
    const Gpu& gpu = status.gpu;
    auto earlier = std::ranges::find_if(before, [&](const GpuStatus& old) { return old.gpu.uuid == gpu.uuid; });
    const std::string reason = HealthEventReason(gpu);
    if (reason == HealthEventReason(earlier == before.end() ? Gpu{} : earlier->gpu)) continue;
    events_.Post(now, {.about = node_,
                       .warning = gpu.health != GpuHealth::kHealthy && gpu.cause != kUntestedCause,
                       .reason = reason,
                       .message = DescribeHealth(gpu)});
  }
}

void Publisher::AnnounceCordons(Time now, const std::vector<GpuStatus>& gpus) {
  const auto known = [&](const std::string& uuid) {
    return std::ranges::any_of(gpus, [&](const GpuStatus& status) { return status.gpu.uuid == uuid; });
  };
  const std::set<std::string> before = std::exchange(announced_cordons_, {cordoned_.begin(), cordoned_.end()});
  for (const std::string& uuid : announced_cordons_) {
    if (before.contains(uuid)) continue;
    if (known(uuid)) {
      events_.Post(now, {.about = node_, .reason = "GpuCordoned", .message = uuid + " is cordoned"});
    } else {
      AnnounceUnknown(now, "spec.cordoned", uuid);
    }
  }
  for (const std::string& uuid : before) {
    if (announced_cordons_.contains(uuid) || !known(uuid)) continue;
    events_.Post(now, {.about = node_, .reason = "GpuUncordoned", .message = uuid + " is no longer cordoned"});
  }
}

void Publisher::AnnounceUnknown(Time now, std::string_view field, const std::string& uuid) {
  events_.Post(now, {.about = node_,
                     .warning = true,
                     .reason = "GpuNotFound",
                     .message = fmt::format("{} names \"{}\", which is no GPU of this node", field, uuid)});
}

Publisher::Condition Publisher::ConditionOf(const std::vector<GpuStatus>& gpus, const std::string& blindness) {
  // Even over a quarantine, as this is what keeps the scheduler from acting on old verdicts.
  if (!blindness.empty()) return {"Unknown", "GpusUnreadable", blindness};
  std::string cause;
  std::vector<std::string> messages;
  for (const GpuStatus& status : gpus) {
    if (status.gpu.health != GpuHealth::kQuarantined) continue;
    if (cause.empty()) cause = status.record.finding.cause;
    messages.push_back(DescribeHealth(status.gpu));
  }
  if (!messages.empty()) return {"True", "Gpu" + cause, fmt::to_string(fmt::join(messages, "; "))};
  return {"False", "NoGpuQuarantined", "no GPU is quarantined"};
}

void Publisher::WriteCondition(Time now, const Condition& condition) {
  using boost::json::object;
  if (Json node = FetchNode()) {
    Json old = FindCondition(node["status"], kConditionType);
    std::string transition(old["status"].String() == condition.status ? old["lastTransitionTime"].String() : "");
    boost::json::array conditions;
    conditions.push_back(object{{"type", kConditionType},
                                {"status", condition.status},
                                {"reason", condition.reason},
                                {"message", condition.message},
                                {"lastHeartbeatTime", FormatTime(now)},
                                {"lastTransitionTime", transition.empty() ? FormatTime(now) : transition}});
    Patch(fmt::format("/api/v1/nodes/{}/status", EscapeUrl(node_.name)), "strategic-merge",
          object{{"status", object{{"conditions", conditions}}}});
    if (exists_ && owner_uid_ != node_.uid) Read(Patch(path(), "merge", NewGpuNode(node_.name, node_.uid)));
  } else {
    spdlog::warn("the cluster has no node \"{}\". Is --node-name right?", node_.name);
  }
  condition_ = condition;
  next_heartbeat_ = now + kHeartbeat;
}

void Publisher::FinishRelease(Time now, const std::string& request, const std::vector<std::string>& unknown_uuids) {
  using boost::json::object;
  constexpr char kPointer[] = "/metadata/annotations/muster.dev~1release";
  Read(Patch(path(), "json",
             boost::json::array{object{{"op", "test"}, {"path", kPointer}, {"value", request}},
                                object{{"op", "remove"}, {"path", kPointer}}}));
  for (const std::string& uuid : unknown_uuids) AnnounceUnknown(now, "muster.dev/release", uuid);
}

}  // namespace muster
