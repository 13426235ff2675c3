#pragma once

#include <string>

#include "kube/client.h"
#include "model/decision.h"
#include "model/time.h"

namespace muster {

// Sends each event, about a Node or a Pod, in the background, once. A failure is only logged.
class AgentEvents {
 public:
  AgentEvents(ApiClient& client, std::string node_name) : requests_(client), node_name_(std::move(node_name)) {}

  void Post(Time now, const Notice& notice);
  bool idle() const { return unanswered_ == 0; }

 private:
  RequestGroup requests_;
  std::string node_name_;
  uint64_t serial_ = 0;
  int unanswered_ = 0;
};

}  // namespace muster
