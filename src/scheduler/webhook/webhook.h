#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <string>
#include <vector>

#include "kube/client.h"
#include "scheduler/webhook/owner_stamps.h"
#include "scheduler/webhook/registration.h"
#include "web/admission.h"

namespace muster {

// The admission webhook of one replica, leader or not. Loop thread only, but for `serving`.
class Webhook {
 public:
  // Takes the port. Throws std::runtime_error.
  Webhook(ApiClient& client, const WebhookOptions& options, const Settings& settings);

  // Is to be told of the cluster's objects.
  AdmissionReviewer& reviewer() { return reviewer_; }
  // It starts to serve only now, so that no pod is judged without the classes.
  void ClusterWasRead();
  void Configure(const Settings& settings);
  bool serving() const { return serving_; }
  // Has the API server connect anew after each answer, and so find another replica. Returns how long this one should
  // go on answering: a Service sends requests to a pod for a moment after it is told to stop.
  std::chrono::seconds Leave();

 private:
  // On the server's thread.
  ServerResponse Answer(const ServerRequest& request);
  std::string CreateTemplate(const std::string& ns, const std::string& manifest);
  bool HasRuntimeClass(const std::string& name);
  ApiResponse Call(ApiRequest request, std::chrono::seconds longest_wait);

  ApiClient& client_;
  std::vector<std::string> scheduler_names_;
  const bool behind_service_;
  bool started_ = false;
  std::atomic<bool> serving_ = false;
  std::atomic<bool> leaving_ = false;
  std::mutex mutex_;  // For the next two.
  std::string path_;
  StampRules stamp_rules_;
  std::string runtime_class_;  // The last that was found, which is taken to exist until the time below.
  SteadyClock::time_point runtime_class_expiry_;
  OwnerStamps owners_;
  AdmissionReviewer reviewer_;
  WebhookRegistration registration_;
  Server server_;  // Last, so that its thread ends before what it reads.
};

}  // namespace muster
