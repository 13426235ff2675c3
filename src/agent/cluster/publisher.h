#pragma once

#include <boost/json/value.hpp>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "agent/cluster/events.h"
#include "agent/status.h"
#include "health/pace.h"
#include "kube/informer.h"

namespace muster {

// Keeps a node's GpuNode status, node condition and events in step with the agent. It writes only what changed, and
// never the GpuNode's spec. Its writes block, so they are not for use from a callback; they throw std::runtime_error,
// and are made up for by the next call.
class Publisher {
 public:
  Publisher(ApiClient& client, AgentEvents& events, std::string node_name);

  // The GpuNode has been read, or is known not to exist.
  bool synced() const { return informer_.synced(); }
  // Throws with the reason why it cannot be read, if there is one.
  void CheckAccess();
  // These three are as last read.
  const std::vector<GpuStatus>& published() const { return published_; }
  const std::vector<std::string>& cordoned() const { return cordoned_; }
  const std::string& release_request() const { return release_request_; }

  // `blindness` says why the GPUs cannot be read, if they cannot.
  void Publish(Time now, const std::vector<GpuStatus>& gpus, const std::string& blindness);
  // For the agents of those jobs' other nodes. Does nothing until the GpuNode exists.
  void PublishJobs(const JobPaces& jobs);
  // Removes the annotation, unless it has been changed meanwhile.
  void FinishRelease(Time now, const std::string& request, const std::vector<std::string>& unknown_uuids);

 private:
  struct Condition {
    std::string status, reason, message;
    bool operator==(const Condition&) const = default;
  };
  static Condition ConditionOf(const std::vector<GpuStatus>& gpus, const std::string& blindness);

  void Read(const Json& gpu_node);
  // A missing value if there is no such Node. Valid until the next call to the API.
  Json FetchNode();
  void Create();
  void WriteStatus(Time now, const std::vector<GpuStatus>& gpus);
  void WriteCondition(Time now, const Condition& condition);
  void Announce(Time now, const std::vector<GpuStatus>& before, const std::vector<GpuStatus>& after);
  void AnnounceCordons(Time now, const std::vector<GpuStatus>& gpus);
  void AnnounceUnknown(Time now, std::string_view field, const std::string& uuid);
  Json Patch(const std::string& path, const std::string& patch_type, const boost::json::value& body);
  std::string path() const;

  ApiClient& client_;
  AgentEvents& events_;
  ObjectRef node_;
  JsonParser parser_;

  bool exists_ = false;
  std::string owner_uid_;
  std::vector<GpuStatus> published_;
  JobPaces jobs_;
  std::vector<std::string> cordoned_;
  std::string release_request_;

  // What was last sent, and what the server made of it.
  std::vector<GpuStatus> sent_, stored_;
  JobPaces sent_jobs_, stored_jobs_;
  std::set<std::string> announced_cordons_;
  Condition condition_;
  Time next_heartbeat_;
  Informer informer_;
};

}  // namespace muster
