#include "kube/leader_election.h"

#include <fmt/chrono.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <bit>
#include <boost/json.hpp>
#include <utility>

#include "kube/backoff.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

std::string MicroTimeNow() {
  const int64_t micros = std::chrono::system_clock::now().time_since_epoch() / 1us;
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:06}Z", fmt::gmtime(micros / 1'000'000), micros % 1'000'000);
}

// False for a body that is not a Lease, as from a proxy.
bool WithParsed(const std::string& body, const std::function<void(const Json&)>& use) {
  try {
    JsonParser parser;
    use(parser.Parse(body));
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace

LeaderElection::LeaderElection(ApiClient& client, LeaseOptions options, LeaseHandlers handlers)
    : client_(client),
      options_(std::move(options)),
      handlers_(std::move(handlers)),
      retry_period_(std::chrono::milliseconds(options_.duration) / 5),
      requests_(client),
      next_(client.loop()),
      term_(client.loop()) {
  Read([this] { Consider(); });
}

std::string LeaderElection::CollectionPath() const {
  return "/apis/coordination.k8s.io/v1/namespaces/" + options_.ns + "/leases";
}

ApiRequest LeaderElection::WriteRequest(const std::string& holder) const {
  const bool exists = !record_.version.empty();
  const bool takes_over = exists && record_.holder != options_.identity;
  const std::string now = MicroTimeNow();
  boost::json::object lease{{"apiVersion", "coordination.k8s.io/v1"},
                            {"kind", "Lease"},
                            {"metadata", {{"name", options_.name}, {"resourceVersion", record_.version}}},
                            {"spec",
                             {{"holderIdentity", holder},
                              {"leaseDurationSeconds", options_.duration.count()},
                              {"acquireTime", takes_over || record_.acquired.empty() ? now : record_.acquired},
                              {"renewTime", now},
                              {"leaseTransitions", record_.transitions + (takes_over ? 1 : 0)}}}};
  if (!options_.annotations.empty())
    lease["metadata"].as_object()["annotations"] = boost::json::value_from(options_.annotations);
  return {.method = exists ? "PUT" : "POST",
          .path = CollectionPath() + (exists ? '/' + options_.name : ""),
          .body = boost::json::serialize(lease),
          .timeout = retry_period_,
          .urgent = true};
}

void LeaderElection::Read(const std::function<void()>& next) {
  ApiRequest request{.path = CollectionPath() + '/' + options_.name, .timeout = retry_period_, .urgent = true};
  requests_.Send(std::move(request), [this, next](const ApiResponse& response) {
    if (response.status == 404) {
      record_.version.clear();  // Its holder may not know yet, so the rest of the record stands.
    } else if (!response.ok() || !WithParsed(response.body, [this](const Json& lease) { Observe(lease); })) {
      return Failed(response);
    }
    next();
  });
}

void LeaderElection::Observe(const Json& lease) {
  const std::string_view version = lease["metadata"]["resourceVersion"].String();
  if (version == record_.version) return;
  const Json spec = lease["spec"];
  const std::chrono::seconds duration(spec["leaseDurationSeconds"].Int().value_or(options_.duration.count()));
  Record record{.version = std::string(version),
                .holder = std::string(spec["holderIdentity"].String()),
                .acquired = std::string(spec["acquireTime"].String()),
                .transitions = spec["leaseTransitions"].Int().value_or(0),
                .expiry = SteadyClock::now() + duration};
  if (record.holder != record_.holder && !record.holder.empty() && record.holder != options_.identity) {
    spdlog::info("standing by: {} holds the lease {}/{}", record.holder, options_.ns, options_.name);
  }
  record_ = std::move(record);
}

void LeaderElection::Consider() {
  const bool ours = record_.holder == options_.identity;
  if (!ours && term_.pending()) EndTerm();
  if (ours || record_.holder.empty() || SteadyClock::now() >= record_.expiry) return Claim();
  failures_ = 0;
  StandBy();
}

void LeaderElection::Claim() {
  if (handlers_.fit_to_lead && !handlers_.fit_to_lead()) {
    waited_ = true;
    return next_.Start(retry_period_, [this] { Read([this] { Consider(); }); });
  }
  requests_.Send(WriteRequest(options_.identity), [this, sent = SteadyClock::now()](const ApiResponse& response) {
    if (!response.ok() || !WithParsed(response.body, [this](const Json& lease) { Observe(lease); })) {
      return Failed(response);
    }
    Claimed(sent);
  });
}

void LeaderElection::Claimed(SteadyClock::time_point sent) {
  failures_ = 0;
  // Writes were refused during any gap, so a late renewal starts a new term.
  if (term_.pending() && !leading()) EndTerm();
  const bool renewed = term_.pending();
  term_end_ = sent + std::chrono::milliseconds(options_.duration) * 2 / 3;
  term_.Start(term_end_ - SteadyClock::now(), [this] { EndTerm(); });
  next_.Start(retry_period_, [this] { Claim(); });
  if (handlers_.extended) handlers_.extended(term_end_);
  if (renewed) return;
  Watch();
  spdlog::info("leading, with the lease {}/{}", options_.ns, options_.name);
  handlers_.elected(std::exchange(waited_, true));
}

void LeaderElection::StandBy() {
  waited_ = true;
  next_.Start(std::min<SteadyClock::duration>(retry_period_, record_.expiry - SteadyClock::now()),
              [this] { Read([this] { Consider(); }); });
  Watch();
}

void LeaderElection::Watch() {
  if (watch_) return;
  const auto changed = [this](const Json& lease) {
    if (!next_.pending()) return;
    if (term_.pending()) {
      // The event may be older than this term, so ask.
      if (lease["spec"]["holderIdentity"].String() != options_.identity)
        next_.Start(0s, [this] { Read([this] { Consider(); }); });
      return;
    }
    Observe(lease);
    if (record_.holder.empty()) next_.Start(0s, [this] { Consider(); });
  };
  watch_.emplace(client_,
                 WatchedResource{.group = "coordination.k8s.io",
                                 .plural = "leases",
                                 .ns = options_.ns,
                                 .field_selector = "metadata.name=" + options_.name,
                                 .optional = true},
                 InformerHandlers{.changed = changed});
}

void LeaderElection::EndTerm() {
  term_.Cancel();
  spdlog::warn("lost the lease {}/{}; no longer writing", options_.ns, options_.name);
  handlers_.deposed();
}

void LeaderElection::Failed(const ApiResponse& response) {
  if (resigned_) return resigned_();
  if (std::has_single_bit(static_cast<unsigned>(++failures_)) && response.status != 409) {
    spdlog::warn("cannot use the lease {}/{}, will try again: {}", options_.ns, options_.name, response.Message());
  }
  waited_ = true;
  next_.Start(BackoffAfter(failures_, retry_period_ / 3), [this] { Read([this] { Consider(); }); });
}

void LeaderElection::Resign(std::function<void()> done) {
  resigned_ = std::move(done);
  requests_.Cancel();
  next_.Cancel();
  term_.Cancel();
  watch_.reset();
  // An abandoned claim may have been applied, so ask.
  Read([this] {
    if (record_.holder != options_.identity || record_.version.empty()) return resigned_();
    requests_.Send(WriteRequest(""),
                   [this](const ApiResponse& response) { response.status == 409 ? Resign(resigned_) : resigned_(); });
  });
}

}  // namespace muster
