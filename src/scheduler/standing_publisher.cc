#include "scheduler/standing_publisher.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/json.hpp>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include "engine/gangs/run_time.h"
#include "formats/json.h"
#include "kube/encoding.h"
#include "objects/writes/privacy.h"
#include "scheduler/wall_clock.h"
#include "web/view_json.h"

namespace muster {
namespace {

constexpr std::chrono::seconds kStandingInterval{2};

// What one namespace may know.
class Standing {
 public:
  void Add(JobView job) {
    // The API server takes objects of about a megabyte.
    constexpr size_t kMostBytes = 500'000;
    constexpr size_t kBytesOfRow = 400;
    const std::string& ns = job.object.ns;
    // An ElasticQuota is named after its namespace.
    if (job.gang.queue.find('/') != std::string::npos && !job.gang.queue.starts_with(ns + '/')) job.gang.queue.clear();
    queues_.insert(job.gang.queue);
    if (bytes_ > kMostBytes) return;
    job.gang.reason = HideOtherNamespaces(job.gang.reason, ns);
    bytes_ +=
        kBytesOfRow + job.gang.reason.size() + job.user.size() + job.gang.queue.size() + 2 * job.gang.title.size();
    for (std::string& remedy : job.remedies) {
      remedy = HideOtherNamespaces(remedy, ns);
      bytes_ += remedy.size();
    }
    jobs_.emplace_back(ViewAsJson(job));
  }

  // `all` has each queue before its children. It gets its jobs' queues and those above them.
  boost::json::object Finish(const std::string& ns, const std::vector<QueueView>& all) && {
    const auto is_foreign = [&](const std::string& name) {
      return name.find('/') != std::string::npos && !name.starts_with(ns + '/');
    };
    boost::json::array queues;
    for (const QueueView& queue : all | std::views::reverse) {
      if (!queues_.contains(queue.name)) continue;
      queues_.insert(queue.parent);
      if (is_foreign(queue.name)) continue;
      QueueView shown = queue;
      if (is_foreign(shown.parent)) shown.parent.clear();
      shown.problem.clear();  // It may name any other queue.
      queues.insert(queues.begin(), ViewAsJson(shown));
    }
    return {{"jobs", std::move(jobs_)}, {"queues", std::move(queues)}};
  }

 private:
  boost::json::array jobs_;
  std::set<std::string> queues_;
  size_t bytes_ = 0;
};

}  // namespace

StandingPublisher::StandingPublisher(ApiClient& client, Scheduler& scheduler, const Settings& settings,
                                     std::function<bool()> may_write)
    : scheduler_(scheduler),
      settings_(settings),
      name_(HistoryNameFor(settings)),
      may_write_(std::move(may_write)),
      requests_(client),
      timer_(client.loop()) {
  FindEarlierOnes();
}

// Those of namespaces that have emptied since the last leader are to be deleted.
void StandingPublisher::FindEarlierOnes() {
  ApiRequest request{.path = "/apis/muster.dev/v1/standings?fieldSelector=" + EscapeUrl("metadata.name=" + name_),
                     .accept = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"};
  requests_.Send(std::move(request), [this](const ApiResponse& response) {
    std::string problem = response.ok() ? "" : response.Message();
    try {
      JsonParser parser;
      for (const Json& item : response.ok() ? parser.Parse(response.body)["items"].Items() : std::vector<Json>())
        written_[std::string(item["metadata"]["namespace"].String())] = 0;
    } catch (const std::runtime_error& error) {
      problem = error.what();
    }
    if (problem.empty()) return timer_.Start(kStandingInterval, [this] { Poll(); });
    if (!std::exchange(complained_, true))
      spdlog::info("cannot list Standings, so users of one namespace get no place in line: {}", problem);
    timer_.Start(response.transient() ? kStandingInterval : std::chrono::minutes(1), [this] { FindEarlierOnes(); });
  });
}

void StandingPublisher::Poll() {
  timer_.Start(kStandingInterval, [this] { Poll(); });
  if (in_flight_ == 0 && seen_news_ != scheduler_.news())
    scheduler_.Inspect([this](const Inspector& inspector) { Publish(inspector); });
}

void StandingPublisher::Publish(const Inspector& inspector) {
  const SteadyClock::time_point started = SteadyClock::now();
  seen_news_ = scheduler_.news();
  std::map<std::string, Standing> standings;
  for (JobView& job : inspector.Jobs(Inspector::Detail::kRemedies)) {
    Standing& standing = standings[job.object.ns];
    standing.Add(std::move(job));
  }
  std::erase_if(written_, [&](const auto& item) {
    if (!standings.contains(item.first)) Write(item.first, {});
    return !standings.contains(item.first);
  });
  const std::vector<QueueView> queues = inspector.Queues();
  for (auto& [ns, standing] : standings) {
    boost::json::object body = std::move(standing).Finish(ns, queues);
    body["schedulerNames"] = boost::json::value_from(settings_.scheduler_names);
    const size_t hash = std::hash<std::string>()(boost::json::serialize(body));
    if (std::exchange(written_[ns], hash) == hash) continue;
    body["apiVersion"] = "muster.dev/v1";
    body["kind"] = "Standing";
    body["metadata"].emplace_object()["name"] = name_;
    body["time"] = FormatTime(WallTime());
    Write(ns, boost::json::serialize(body));
  }
  // It takes at most a fiftieth of the loop's time, and makes about ten writes a second.
  const SteadyClock::duration rest = 50 * (SteadyClock::now() - started) + in_flight_ * std::chrono::milliseconds(100);
  timer_.Start(std::max<SteadyClock::duration>(rest, kStandingInterval), [this] { Poll(); });
}

void StandingPublisher::Write(const std::string& ns, const std::string& body) {
  ApiRequest request{.method = "DELETE",
                     .path = fmt::format("/apis/muster.dev/v1/namespaces/{}/standings/{}", ns, EscapeUrl(name_)),
                     .guard = may_write_};
  if (!body.empty()) {
    request.method = "PATCH";
    request.path += "?fieldManager=muster&force=true";
    request.body = body;
    request.content_type = "application/apply-patch+yaml";
  }
  ++in_flight_;
  requests_.Send(std::move(request), [this, ns](const ApiResponse& response) {
    --in_flight_;
    if (response.ok() || response.status == 404) return;
    if (response.transient()) {
      written_[ns] = 0;
      seen_news_.reset();
    } else if (!std::exchange(complained_, true)) {
      spdlog::warn("cannot write the Standing of namespace {}: {}", ns, response.Message());
    }
  });
}

}  // namespace muster
