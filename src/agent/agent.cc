#include "agent/agent.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <cstdio>
#include <filesystem>
#include <map>

#include "agent/burn_in/schedule.h"
#include "agent/cluster/node_pods.h"
#include "agent/cluster/publisher.h"
#include "agent/inventory.h"
#include "agent/monitoring.h"
#include "agent/sources/amd.h"
#include "agent/sources/dcgm.h"
#include "agent/sources/kernel_log.h"
#include "agent/sources/pod_resources.h"
#include "objects/fields.h"
#include "objects/writes/gpu_node.h"

namespace muster {
namespace {

constexpr Duration kUsersTimeout = std::chrono::seconds(2);
constexpr Duration kOncePatience = std::chrono::seconds(30);

Time WallClock() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

// Something that may fail for a long time, and is logged when that starts and ends.
class Trouble {
 public:
  void Set(const std::string& text) {
    if (text == text_) return;
    if (text.empty()) spdlog::info("no longer so: {}", text_);
    if (!text.empty()) spdlog::warn("{}", text);
    text_ = text;
  }
  template <typename Step>
  void Try(Step step) {
    try {
      step();
      Set({});
    } catch (const std::runtime_error& error) {
      Set(error.what());
    }
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

struct ClusterLink {
  ClusterLink(EventLoop& loop, const AgentOptions& options)
      : client(loop, *options.cluster),
        events(client, options.node_name),
        publisher(client, events, options.node_name),
        pods(client, events, options.node_name, options.policy.throttle_window),
        exporter(client, pods, options.node_name, options.source.exporter) {}

  ApiClient client;
  AgentEvents events;
  Publisher publisher;
  NodePods pods;
  ExporterFinder exporter;
};

class Agent {
 public:
  explicit Agent(const AgentOptions& options)
      : options_(options),
        inventory_(options.policy),
        burn_ins_(options.burn_in_command, options.burn_in_duration, options.policy) {
    loop_.OnTermination([this] { stopping_ = true; });
    if (!options.kernel_log.empty()) kernel_log_.emplace(options.kernel_log, once());
    if (options.listen) {
      monitoring_.emplace(*options.listen, 3 * options.policy.interval + std::chrono::minutes(5));
      spdlog::info("serving metrics and probes on port {}", monitoring_->port());
    }
    if (options.cluster) cluster_.emplace(loop_, options);
    source_ = NewSource();
    if (options.source.reads_driver() && !options.source.exporter.ns.empty())
      users_source_ = NewDcgmSource(kUsersTimeout);
  }

  void Run() {
    if (cluster_) Restore();
    while (!stopping_) {
      const auto next = SteadyClock::now() + options_.policy.interval;
      Tick(WallClock());
      if (once() && !burn_ins_.running()) return FinishOnce();
      if (!once()) Print();
      // Even after a slow sample, watches and signals get their turn.
      loop_.RunUntil([&] { return stopping_; },
                     std::max<SteadyClock::duration>(next - SteadyClock::now(), Duration(10)));
    }
  }

 private:
  bool once() const { return options_.policy.single_sample; }

  std::unique_ptr<GpuSource> NewSource() {
    const SourceOptions& source = options_.source;
    if (source.kind == SourceOptions::Kind::kNvml) return NewNvmlSource(source.nvml_library);
    if (source.kind == SourceOptions::Kind::kSmi) return NewSmiSource(source.timeout);
    if (source.kind == SourceOptions::Kind::kDcgm) return NewDcgmSource(source.timeout);
    return NewExporterSource("AMD's metrics exporter", std::make_unique<AmdReader>(), Finder(), source.timeout);
  }
  std::unique_ptr<GpuSource> NewDcgmSource(Duration timeout) {
    return NewExporterSource("dcgm-exporter", std::make_unique<DcgmReader>(), Finder(), timeout);
  }
  FindExporter Finder() {
    if (cluster_) return [this] { return cluster_->exporter.Find(); };
    return [this] { return ExporterAddress{.url = options_.source.exporter.url}; };
  }

  // Nothing is judged before the earlier verdicts are known, or a restart would end every quarantine.
  void Restore() {
    Publisher& publisher = cluster_->publisher;
    auto done = [&] { return stopping_ || (publisher.synced() && cluster_->pods.synced()); };
    for (Duration pause = std::chrono::seconds(1); !loop_.RunUntil(done, pause);
         pause = std::min(2 * pause, kOncePatience)) {
      cluster_trouble_.Try([&] { publisher.CheckAccess(); });
      if (once() && !problem().empty()) throw std::runtime_error(problem());
      if (once() && pause == kOncePatience) throw std::runtime_error("the API server did not list the node's pods");
      if (monitoring_) monitoring_->Show({}, {}, "waiting for the API server. " + problem());
    }
    inventory_.Restore(publisher.published());
    for (const GpuStatus& status : publisher.published()) logged_[status.gpu.uuid] = status.gpu.health;
  }

  void Tick(Time now) {
    Reading reading;
    source_trouble_.Try([&] { reading = source_->Read(now); });
    if (source_trouble_.text().empty()) {
      if (kernel_log_) kernel_log_->AddXids(reading);
      blind_since_.reset();
      caveat_.Set(reading.caveat);
      FindUsers(now, reading);
      inventory_.Update(now, reading);
    } else {
      if (!blind_since_) blind_since_ = SteadyClock::now();
      inventory_.GoBlind();
    }
    if (options_.policy.burn_in) TendBurnIns(now, reading);
    if (cluster_) {
      cluster_->pods.CheckThroughput(now, inventory_.Statuses(), inventory_.monitor());
      cluster_trouble_.Try([&] { Publish(now); });
    }
    const std::vector<GpuStatus> statuses = inventory_.Statuses();
    for (const GpuStatus& status : statuses) {
      if (std::exchange(logged_[status.gpu.uuid], status.gpu.health) == status.gpu.health) continue;
      spdlog::info("{}", DescribeHealth(status.gpu));
    }
    if (monitoring_) monitoring_->Show(statuses, reading, problem(), NeedsRestart());
  }

  // A container gets the driver's libraries and devices only as it is created. A restart does nothing for an exporter.
  bool NeedsRestart() const {
    const SourceOptions& source = options_.source;
    return source.reads_driver() && source.restart_after > Duration{} && blind_since_ &&
           SteadyClock::now() - *blind_since_ >= source.restart_after;
  }

  const std::string& problem() const {
    return (source_trouble_.text().empty() ? cluster_trouble_ : source_trouble_).text();
  }

  void FindUsers(Time now, Reading& reading) {
    if (std::error_code absent; std::filesystem::exists(options_.pod_resources_socket, absent)) {
      kubelet_trouble_.Try([&] { AddUsers(ListPodResources(options_.pod_resources_socket, kUsersTimeout), reading); });
    }
    if (users_source_ && std::ranges::any_of(reading.gpus, [](const GpuReading& gpu) { return !gpu.users; })) {
      users_trouble_.Try([&] {
        try {
          BorrowUsers(users_source_->Read(now), reading);
        } catch (const SourceError& error) {
          throw SourceError(fmt::format("it is not known which pod has which GPU: {}", error.what()));
        }
      });
    }
    // The kubelet knows nothing of GPUs that Muster hands out itself.
    for (GpuReading& gpu : reading.gpus) {
      if (!gpu.users || !cluster_) continue;
      for (const std::string& pod : cluster_->pods.AssignedTo(gpu.sample.uuid)) gpu.AddUser(pod);
    }
  }

  // By a pod, or by an administrator.
  bool Claimed(const GpuReading& gpu) const {
    if (gpu.users && !gpu.users->empty()) return true;
    return cluster_ && (!cluster_->pods.AssignedTo(gpu.sample.uuid).empty() ||
                        std::ranges::count(cluster_->publisher.cordoned(), gpu.sample.uuid) > 0);
  }

  GpuUse UseOf(const GpuReading& gpu) const {
    if (Claimed(gpu)) return GpuUse::kTaken;
    if (gpu.stale) return GpuUse::kUnsettled;
    if (!gpu.sample.utilization) return GpuUse::kUntestable;
    const bool busy = *gpu.sample.utilization > 0;
    // A driver that has just been loaded shows utilisation with no user at all.
    if (gpu.occupied || (busy && !gpu.users)) return GpuUse::kWorking;
    return busy || !kubelet_trouble_.text().empty() ? GpuUse::kUnsettled : GpuUse::kIdle;
  }

  void TendBurnIns(Time now, const Reading& reading) {
    std::map<std::string, GpuUse> uses;
    for (const GpuReading& gpu : reading.gpus) uses[gpu.sample.uuid] = UseOf(gpu);
    burn_ins_.Tend(now, uses, inventory_.monitor());
  }

  void Publish(Time now) {
    Publisher& publisher = cluster_->publisher;
    const std::string request = publisher.release_request();
    if (request != released_) {
      unknown_uuids_.clear();
      for (const std::string& uuid : Split(request, ',')) {
        cluster_->pods.AcceptSpeed(uuid, inventory_.Statuses());
        if (!inventory_.Release(now, uuid)) unknown_uuids_.push_back(uuid);
      }
      released_ = request;
    }
    // The request is removed only once its effect is stored.
    publisher.Publish(now, inventory_.Statuses(), source_trouble_.text());
    if (!request.empty()) publisher.FinishRelease(now, request, unknown_uuids_);
    released_.clear();
    if (!once()) publisher.PublishJobs(cluster_->pods.Jobs());
  }

  void Print() {
    std::vector<GpuStatus> statuses = inventory_.Statuses();
    if (!options_.print || statuses == printed_) return;
    boost::json::object gpu_node = NewGpuNode(options_.node_name, {});
    gpu_node["status"] = WriteGpuStatuses(statuses);
    fmt::print("{}\n", boost::json::serialize(gpu_node));
    std::fflush(stdout);
    printed_ = std::move(statuses);
  }

  void FinishOnce() {
    if (cluster_) loop_.RunUntil([&] { return cluster_->events.idle(); }, kOncePatience);
    if (!problem().empty()) throw std::runtime_error(problem());
    Print();
  }

  const AgentOptions& options_;
  EventLoop loop_;
  Inventory inventory_;
  BurnInSchedule burn_ins_;
  std::optional<KernelLog> kernel_log_;
  std::optional<AgentMonitoring> monitoring_;
  std::optional<ClusterLink> cluster_;
  std::unique_ptr<GpuSource> source_;
  std::unique_ptr<GpuSource> users_source_;  // May be null.

  Trouble source_trouble_, caveat_, kubelet_trouble_, users_trouble_, cluster_trouble_;
  std::optional<SteadyClock::time_point> blind_since_;
  std::map<std::string, GpuHealth> logged_;
  std::vector<GpuStatus> printed_;
  std::string released_;  // A request that has been acted on, but not yet removed.
  std::vector<std::string> unknown_uuids_;
  bool stopping_ = false;
};

}  // namespace

void RunAgent(const AgentOptions& options) { Agent(options).Run(); }

}  // namespace muster
