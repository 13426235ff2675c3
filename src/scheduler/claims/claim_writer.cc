#include "scheduler/claims/claim_writer.h"

#include <fmt/format.h>

#include <utility>

#include "objects/writes/claims.h"

namespace muster {

void ClaimWriter::Reserve(ClaimGrant grant, std::vector<ObjectRef> pods, Done done) {
  const auto start =
      grant.extended_resources.empty() ? &ClaimWriter::StartReserving : &ClaimWriter::CreateExtendedClaim;
  Enqueue({std::move(grant), std::move(pods), std::move(done), start});
}

void ClaimWriter::Release(ObjectRef claim, ObjectRef pod, Done done) {
  Enqueue({{.claim = std::move(claim)}, {std::move(pod)}, std::move(done), &ClaimWriter::StartReleasing});
}

void ClaimWriter::Enqueue(Operation operation) {
  std::deque<Operation>& queue = queues_[operation.grant.claim.Path()];
  queue.push_back(std::move(operation));
  if (queue.size() == 1) (this->*queue.front().start)(queue.front());
}

void ClaimWriter::StartReserving(Operation& operation) {
  const ObjectRef& claim = operation.grant.claim;
  const ResourceClaim* known = view_.Find(claim);
  // A claim that an administrator allocated must not get the finalizer, which would have its devices taken away later.
  const bool ready = known != nullptr && (known->allocation || known->finalized);
  Allocate(operation, ready ? Read(claim) : ClaimFinalizerWrite(claim, ApiVersion()));
}

void ClaimWriter::CreateExtendedClaim(Operation& operation) {
  Fetch(operation, Read(operation.pods[0]), [this, &operation](const Json& pod) {
    if (pod["metadata"]["uid"].String() != operation.pods[0].uid) return End(operation, {"its pod is gone"});
    ExtendedClaim plan = PlanExtendedClaim(operation.grant, pod, ApiVersion());
    operation.grant.allocation = std::move(plan.allocation);
    operation.tell_pod = std::move(plan.tell_pod);
    Allocate(operation, std::move(plan.create));
  });
}

// `first` answers with the claim.
void ClaimWriter::Allocate(Operation& operation, Write first) {
  Fetch(operation, std::move(first), [this, &operation](const Json& current) {
    ObjectRef& claim = operation.grant.claim;
    const std::string_view uid = current["metadata"]["uid"].String();
    if (claim.uid.empty()) claim.uid = uid;
    if (claim.uid != uid) return End(operation, {"it was replaced"});
    const Change change = ReserveClaim(current, operation.grant, operation.pods, random_());
    const bool needs_finalizer = change.need == Change::Need::kWait;
    Apply(operation, change, [this, &operation, &claim, needs_finalizer] {
      Allocate(operation, needs_finalizer ? ClaimFinalizerWrite(claim, ApiVersion()) : Read(claim));
    });
  });
}

void ClaimWriter::StartReleasing(Operation& operation) {
  Fetch(operation, Read(operation.pods[0]), [this, &operation](const Json& pod) {
    if (pod["metadata"]["uid"].String() == operation.pods[0].uid && pod["spec"]["nodeName"]) return End(operation, {});
    Fetch(operation, Read(operation.grant.claim), [this, &operation](const Json& claim) {
      const std::string& uid = operation.pods[0].uid;
      if (IsExtendedClaimOf(claim, uid))
        operation.last_writes = ExtendedClaimRemoval(operation.grant.claim, ApiVersion());
      Apply(operation, ReleaseClaim(claim, uid), [this, &operation] { StartReleasing(operation); });
    });
  });
}

void ClaimWriter::Apply(Operation& operation, const Change& change, const std::function<void()>& retry) {
  constexpr int kMaxAttempts = 10;
  if (change.need == Change::Need::kNothing) return SendLastWrites(operation);
  if (change.need == Change::Need::kImpossible) return End(operation, {change.why});
  if (++operation.attempts > kMaxAttempts) return End(operation, {"others keep changing it"});
  if (change.need == Change::Need::kWait) return retry();
  channel_.Send(PatchWrite(ObjectPath(operation.grant.claim, ApiVersion()), change),
                [this, &operation, retry](const ApiResponse& response) {
                  if (response.status == 409) return retry();
                  response.ok() ? SendLastWrites(operation) : Fail(operation, response);
                });
}

void ClaimWriter::TellPod(Operation& operation) {
  Fetch(operation, *std::exchange(operation.tell_pod, std::nullopt), [this, &operation](const Json& pod) {
    if (NamesExtendedClaim(pod, operation.grant.claim)) return SendLastWrites(operation);
    End(operation,
        {"the cluster's feature gate DRAExtendedResource is off, so the pod would start without its devices"});
  });
}

void ClaimWriter::SendLastWrites(Operation& operation) {
  if (operation.tell_pod) return TellPod(operation);
  if (operation.last_writes.empty()) return End(operation, {});
  Write next = std::move(operation.last_writes.front());
  operation.last_writes.erase(operation.last_writes.begin());
  Fetch(operation, std::move(next), [this, &operation](const Json& /*written*/) { SendLastWrites(operation); });
}

// Ends the operation if the request fails. A claim that turns out to have been created already is read instead.
void ClaimWriter::Fetch(Operation& operation, Write request, OnObject next) {
  const bool creates = request.method == "POST";
  channel_.Send(std::move(request), [this, &operation, creates, next = std::move(next)](const ApiResponse& response) {
    if (creates && response.status == 409) return Fetch(operation, Read(operation.grant.claim), next);
    if (!response.ok()) return Fail(operation, response);
    try {
      next(parser_.Parse(response.body));
    } catch (const JsonSyntaxError& error) {
      End(operation, {error.what(), /*transient=*/true});
    } catch (const FieldError& error) {
      End(operation, {error.what()});
    }
  });
}

void ClaimWriter::Fail(Operation& operation, const ApiResponse& response) {
  // A broken admission webhook gives a 500, but before anything is stored.
  const bool by_webhook = response.status == 500 && response.body.find("webhook") != std::string::npos;
  End(operation, {fmt::format("the request failed: {}", response.Message()), response.transient() && !by_webhook});
}

void ClaimWriter::End(Operation& operation, const Result& result) {
  const Done done = std::move(operation.done);
  const auto queue = queues_.find(operation.grant.claim.Path());
  queue->second.pop_front();
  if (queue->second.empty()) {
    queues_.erase(queue);
  } else {
    (this->*queue->second.front().start)(queue->second.front());
  }
  done(result);
}

Write ClaimWriter::Read(const ObjectRef& object) const {
  return {.method = "GET", .path = ObjectPath(object, access_.api_version(object.kind))};
}

}  // namespace muster
