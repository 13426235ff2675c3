#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "scheduler/claims/claim_view.h"
#include "scheduler/write_channel.h"

namespace muster {

// Reserves and releases ResourceClaims. The operations on one claim run one at a time, in order, so that they neither
// conflict with each other nor undo each other. Callbacks come later, from the loop.
class ClaimWriter {
 public:
  struct Result {
    std::string failure;     // Empty for success.
    bool transient = false;  // It may have been applied, and may succeed if repeated.
  };
  using Done = std::function<void(const Result&)>;

  ClaimWriter(const WriteAccess& access, const ClaimView& view)
      : access_(access), view_(view), channel_(access, false) {}

  // The finalizer, then the allocation and the reservation in one write. For extended resources it first creates the
  // claim, and last names it in the status of its one pod.
  void Reserve(ClaimGrant grant, std::vector<ObjectRef> pods, Done done);
  // Undoes that for one pod, unless the API server shows the pod bound.
  void Release(ObjectRef claim, ObjectRef pod, Done done);

 private:
  struct Operation {
    ClaimGrant grant;  // Only the claim is set for a release.
    std::vector<ObjectRef> pods;
    Done done;
    void (ClaimWriter::*start)(Operation&) = nullptr;
    std::optional<Write> tell_pod;   // For an extended claim, after its status is written.
    std::vector<Write> last_writes;  // After that.
    int attempts = 0;
  };
  using OnObject = std::function<void(const Json& object)>;

  void Enqueue(Operation operation);
  void StartReserving(Operation& operation);
  void CreateExtendedClaim(Operation& operation);
  void Allocate(Operation& operation, Write first);
  void StartReleasing(Operation& operation);
  void Apply(Operation& operation, const Change& change, const std::function<void()>& retry);
  void TellPod(Operation& operation);
  void SendLastWrites(Operation& operation);
  void Fetch(Operation& operation, Write request, OnObject next);
  void Fail(Operation& operation, const ApiResponse& response);
  void End(Operation& operation, const Result& result);
  Write Read(const ObjectRef& object) const;
  std::string ApiVersion() const { return access_.api_version(std::string(kResourceClaimKind)); }

  const WriteAccess& access_;
  const ClaimView& view_;
  std::map<std::string, std::deque<Operation>> queues_;  // By claim. The first is running.
  std::mt19937_64 random_{uint64_t{std::random_device{}()} << 32U | std::random_device{}()};
  JsonParser parser_;
  WriteChannel channel_;
};

}  // namespace muster
