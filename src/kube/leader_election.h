#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "kube/client.h"
#include "kube/informer.h"

namespace muster {

struct LeaseOptions {
  std::string ns;
  std::string name;
  std::string identity;  // Unique to this process.
  // Others take over after this long without a renewal. The leader renews five times in it, and stops leading after
  // two thirds of it without success, which leaves the rest for its last requests to land.
  std::chrono::seconds duration{15};
  std::map<std::string, std::string> annotations;  // Written on the Lease with each claim.
};

struct LeaseHandlers {
  // `after_waiting`: another process led during this one's life, and may have written what it has yet to see.
  std::function<void(bool after_waiting)> elected;
  std::function<void()> deposed;  // It goes on as a candidate.
  // These two may be empty.
  std::function<void(SteadyClock::time_point term_end)> extended;  // By each claim that succeeds, before `elected`.
  std::function<bool()> fit_to_lead;  // While false it neither takes nor renews the lease, so that a term runs out.
};

// Competes for a Lease. It compares no clocks between machines: a lease has expired once it has been seen unchanged
// for its duration. Loop thread only.
class LeaderElection {
 public:
  LeaderElection(ApiClient& client, LeaseOptions options, LeaseHandlers handlers);

  // Reads the clock, so it is false at once in a process that was paused past its lease.
  bool leading() const { return term_.pending() && SteadyClock::now() < term_end_; }
  // Stops for good and frees the lease if it is ours. `deposed` is not called.
  void Resign(std::function<void()> done);

 private:
  struct Record {
    std::string version;  // Empty when there is no Lease.
    std::string holder;
    std::string acquired;
    int64_t transitions = 0;
    SteadyClock::time_point expiry;
  };

  std::string CollectionPath() const;
  ApiRequest WriteRequest(const std::string& holder) const;
  void Read(const std::function<void()>& next);
  void Observe(const Json& lease);
  void Consider();
  void Claim();
  void Claimed(SteadyClock::time_point sent);
  void StandBy();
  void Watch();
  void EndTerm();
  void Failed(const ApiResponse& response);

  ApiClient& client_;
  const LeaseOptions options_;
  const LeaseHandlers handlers_;
  const std::chrono::milliseconds retry_period_;
  RequestGroup requests_;
  Timer next_;  // Pending unless a request is open.
  Timer term_;
  SteadyClock::time_point term_end_;
  std::optional<Informer> watch_;  // To notice a release or a takeover at once.
  Record record_;
  int failures_ = 0;
  bool waited_ = false;
  std::function<void()> resigned_;
};

}  // namespace muster
