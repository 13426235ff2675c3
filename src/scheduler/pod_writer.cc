#include "scheduler/pod_writer.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <utility>

#include "kube/backoff.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

// Reads a pod without changing it. The need is kWait while it is alive and, with `unbound`, has no node.
Amendment CheckPod(const ObjectRef& ref, bool unbound) {
  return {ref, [unbound](const Json& pod) {
            const bool moved_on = pod["metadata"]["deletionTimestamp"] || (unbound && pod["spec"]["nodeName"]);
            return Change{.need = moved_on ? Change::Need::kNothing : Change::Need::kWait};
          }};
}

bool MovedOn(const Amended& check) { return !check.failure && check.change.need == Change::Need::kNothing; }

bool Mentions(const ApiResponse& response, std::string_view text) {
  return response.body.find(text) != std::string::npos;
}

// A broken admission webhook gives a 500, but before anything is stored.
bool MayYetSucceed(const ApiResponse& response) {
  return response.status == 500 ? !Mentions(response, "webhook") : response.transient();
}

}  // namespace

bool RefusedByBudget(const ApiResponse& response) {
  return !response.ok() && (Mentions(response, "DisruptionBudget") || Mentions(response, "disruption budget"));
}

PodWriter::PodWriter(const WriteAccess& access, PodWriterHandlers handlers, std::chrono::seconds preparation_timeout)
    : loop_(access.client.loop()),
      handlers_(std::move(handlers)),
      preparation_timeout_(preparation_timeout),
      channel_(access, /*urgent=*/false) {}

void PodWriter::Start(Bind bind) {
  const auto job = binds_.emplace(binds_.end(), std::move(bind), loop_);
  job->preparations = PreparationsFor(job->bind);
  Advance(job);
}

void PodWriter::Advance(BindRef job) {
  if (job->prepared < job->preparations.size()) {
    return channel_.Amend(job->preparations[job->prepared],
                          [this, job](const Amended& result) { StepEnded(job, result); });
  }
  ++bindings_in_flight_;
  channel_.Send(BindingWrite(job->bind), [this, job](const ApiResponse& response) {
    --bindings_in_flight_;
    BindingAnswered(job, response);
  });
}

void PodWriter::StepEnded(BindRef job, const Amended& result) {
  const ObjectRef& object = job->preparations[job->prepared].object;
  if (result.gone) return Refuse(job, fmt::format("{} {} was deleted", object.kind, object.name));
  if (result.failure) {
    const std::string why = fmt::format("cannot update {} {}: {}", object.kind, object.name, result.failure->Message());
    return result.retryable() ? Pause(job, why) : Refuse(job, why);
  }
  if (result.change.need == Change::Need::kImpossible) return Refuse(job, result.change.why);
  if (result.change.need == Change::Need::kWait) return Pause(job, result.change.why);
  ++job->prepared;
  job->pauses = 0;
  Advance(job);
}

void PodWriter::Pause(BindRef job, const std::string& why) {
  constexpr int kQuietPauses = 4;
  if (SteadyClock::now() - job->started > preparation_timeout_) return Refuse(job, "timed out: " + why);
  if (++job->pauses > kQuietPauses && std::exchange(job->waiting_for, why) != why) handlers_.bind_waits(job->bind, why);
  job->timer.Start(BackoffAfter(job->pauses, 2s), [this, job] {
    channel_.Amend(CheckPod(job->bind.pod, /*unbound=*/true), [this, job](const Amended& check) {
      MovedOn(check) ? Finish(job, BindOutcome::kSuperseded) : Advance(job);
    });
  });
}

void PodWriter::BindingAnswered(BindRef job, const ApiResponse& response) {
  if (response.ok()) return Finish(job, BindOutcome::kBound);
  // Even a request that was never sent keeps its place, or a passing fault would leave gangs partial.
  MayYetSucceed(response) ? Finish(job, BindOutcome::kUnknown, response.Message()) : Refuse(job, response.Message());
}

// A refusal does not say whether the pod still needs a node: an earlier attempt may have been applied.
void PodWriter::Refuse(BindRef job, const std::string& why) {
  channel_.Amend(CheckPod(job->bind.pod, /*unbound=*/true), [this, job, why](const Amended& check) {
    if (MovedOn(check)) return Finish(job, BindOutcome::kSuperseded);
    Finish(job, check.retryable() ? BindOutcome::kUnknown : BindOutcome::kRefused, why);
  });
}

void PodWriter::Finish(BindRef job, BindOutcome outcome, const std::string& detail) {
  const auto answer = [this, job, outcome, detail] {
    handlers_.bind_ended(job->bind, outcome, detail,
                         std::chrono::duration<double>(SteadyClock::now() - job->started).count());
    binds_.erase(job);
  };
  if (outcome == BindOutcome::kUnknown) return job->timer.Start(DelayAfterUnknown(), answer);
  unknowns_in_a_row_ = 0;
  answer();
}

void PodWriter::Start(Evict evict) {
  const auto job = evictions_.emplace(evictions_.end(), std::move(evict), loop_);
  // A disruption budget refuses with 429 too, and then the engine must hear at once.
  channel_.Send(
      EvictionWrite(job->evict), [this, job](const ApiResponse& response) { EvictionAnswered(job, response); },
      /*retry_throttled=*/false);
}

void PodWriter::EvictionAnswered(EvictionRef job, const ApiResponse& response) {
  if (response.ok()) return Finish(job, EvictionOutcome::kAccepted, /*evicted=*/true);
  if (!RefusedByBudget(response) && MayYetSucceed(response)) {
    return job->timer.Start(response.retry_after.value_or(0s), [this, job] { Finish(job, EvictionOutcome::kUnknown); });
  }
  channel_.Amend(CheckPod(job->evict.pod, /*unbound=*/false), [this, job, response](const Amended& check) {
    if (MovedOn(check)) return Finish(job, EvictionOutcome::kAccepted);
    spdlog::warn("could not evict {}: {}", job->evict.pod.Path(), response.Message());
    Finish(job, check.retryable() ? EvictionOutcome::kUnknown : EvictionOutcome::kRefused);
  });
}

void PodWriter::Finish(EvictionRef job, EvictionOutcome outcome, bool evicted) {
  const auto answer = [this, job, outcome, evicted] {
    handlers_.eviction_ended(job->evict, outcome, evicted);
    evictions_.erase(job);
  };
  if (outcome == EvictionOutcome::kUnknown) return job->timer.Start(DelayAfterUnknown(), answer);
  unknowns_in_a_row_ = 0;
  answer();
}

SteadyClock::duration PodWriter::DelayAfterUnknown() { return BackoffAfter(++unknowns_in_a_row_, 2s); }

}  // namespace muster
