#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kube/client.h"
#include "model/time.h"

namespace muster {

// Whether the API server answers, and when it last did. A watch cannot tell: one that is cut off looks like a quiet
// cluster. It asks seldom unless someone wants to know. Loop thread only.
class ApiContact {
 public:
  explicit ApiContact(ApiClient& client);

  // Calls `next` once the two below are at most a few seconds old, or at once during an outage.
  void WhenKnown(std::function<void()> next);
  // Empty while it answers.
  const std::string& problem() const { return problem_; }
  // The epoch if it never has.
  Time answered_at() const { return answered_at_; }

 private:
  void Ask();

  RequestGroup requests_;
  Timer next_;  // Pending unless a request is open.
  SteadyClock::time_point checked_;
  std::string problem_;
  Time answered_at_;
  std::vector<std::function<void()>> waiting_;
};

}  // namespace muster
