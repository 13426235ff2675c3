#include "scheduler/service.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <random>
#include <stdexcept>
#include <utility>

#include "kube/backoff.h"
#include "kube/lease_keeper.h"
#include "scheduler/claims/claim_step.h"
#include "scheduler/cluster_writer.h"
#include "scheduler/dashboard_source.h"
#include "scheduler/scheduler.h"
#include "scheduler/settings_publisher.h"
#include "scheduler/standing_publisher.h"
#include "scheduler/webhook/webhook.h"
#include "server/probes.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

std::string ProcessIdentity() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}_{:08x}", host.data(), std::random_device{}());
}

class SchedulerService {
 public:
  explicit SchedulerService(ServiceOptions options)
      : options_(std::move(options)), client_(loop_, options_.cluster), contact_retry_(loop_) {}

  void Run() {
    loop_.GatherFor(5ms);
    loop_.OnTermination([this] { ++signals_; });
    if (options_.webhook) webhook_.emplace(client_, *options_.webhook, options_.settings);
    if (options_.listen) Listen();
    spdlog::info("scheduling for {} on {}", fmt::join(options_.settings.scheduler_names, ", "),
                 client_.config().server);
    MakeContact(1);
    StandBy();
    if (options_.config) FollowConfig(*options_.config);
    if (options_.dry_run) {
      Pretend(*options_.dry_run);
    } else if (options_.lease) {
      // The Lease's client runs a credential plugin too. Once the first run has logged in, the second need not prompt.
      if (!options_.cluster.exec) Campaign();
    } else {
      Lead(false);
    }
    while (!loop_.RunUntil([this] { return signals_ > 0 || !fatal_.empty(); })) {
    }
    if (!fatal_.empty()) throw std::runtime_error(fatal_);
    const SteadyClock::time_point answer_until = SteadyClock::now() + (webhook_ ? webhook_->Leave() : 0s);
    ShutDown();
    loop_.RunUntil([&] { return signals_ > 1 || SteadyClock::now() >= answer_until; },
                   answer_until - SteadyClock::now());
  }

 private:
  void Listen() {
    server_.emplace(ServerOptions{.listen = *options_.listen});
    ServeProbes(*server_, [this] { return CheckLoop(); }, [this] { return CheckReady(); });
    ServeMetrics(*server_, metrics_.collectable());
    dashboard_.emplace(client_, options_, identity_, server_->port());
    if (options_.lease) options_.lease->annotations = dashboard_->LeaseAnnotations();
    ServeDashboard(*server_, dashboard_->Source());
    server_->Start();
    spdlog::info("probes, metrics and the dashboard are on port {}", server_->port());
  }

  std::string CheckReady() const {
    if (!ready_) return "the cluster has not been read yet";
    return webhook_ && !webhook_->serving() ? "the webhook is not registered yet" : "";
  }

  // From any thread.
  std::string CheckLoop() const {
    const SteadyClock::duration busy = loop_.BusyFor();
    if (busy <= options_.stuck_after) return "";
    return "the scheduling loop has been stuck for " + FormatDuration(std::chrono::floor<std::chrono::seconds>(busy));
  }

  // A server that never answers is most likely misnamed, which is better said than waited for.
  void MakeContact(int attempt) {
    client_.Send({.path = "/api", .timeout = 15s, .urgent = true}, [this, attempt](const ApiResponse& response) {
      const std::string& server = client_.config().server;
      if (response.untrusted) {
        fatal_ = fmt::format(
            "the certificate of {} is not trusted: {}\n  Check the kubeconfig's certificate-authority "
            "and tls-server-name.",
            server, response.error);
      } else if (response.status == 401) {
        fatal_ = fmt::format("{} refused the credentials: {}", server, response.Message());
      } else if (response.status == 0 && SteadyClock::now() - started_ > 15s) {
        fatal_ = fmt::format("cannot reach {}: {}", server, response.error);
      } else if (response.status == 0) {
        contact_retry_.Start(BackoffAfter(attempt, 1s), [this, attempt] { MakeContact(attempt + 1); });
      } else if (options_.lease && !election_ && signals_ == 0) {
        Campaign();
      }
    });
  }

  void Campaign() {
    options_.lease->identity = identity_;
    election_.emplace(loop_, options_.cluster, *options_.lease,
                      LeaseKeeperHandlers{.elected = [this](bool after_waiting) { Lead(after_waiting); },
                                          .deposed = [this] { StandBy(); },
                                          .fit_to_lead = [this] { return FitToLead(); }});
  }

  // On the Lease's thread.
  bool FitToLead() const {
    const std::string problem = CheckLoop();
    if (!problem.empty()) spdlog::error("leaving the lease to others: {}", problem);
    return problem.empty();
  }

  void FollowConfig(ConfigFile file) {
    file.parse = [this](std::string_view text) {
      Settings settings = options_.config->parse(text);
      options_.config_text = text;
      return settings;
    };
    reload_.emplace(loop_, std::move(file), metrics_, [this](Settings settings) { Configure(std::move(settings)); });
  }

  void StandBy() {
    publisher_.reset();
    standings_.reset();
    metrics_.SetLeading(false);
    ready_ = false;
    if (dashboard_) dashboard_->StandBy();
    scheduler_.reset();
    if (signals_ > 0) return;
    scheduler_.emplace(client_, options_.settings, metrics_, [this](bool synced) {
      if (synced && !ready_) spdlog::info("the cluster has been read");
      if (synced && webhook_) webhook_->ClusterWasRead();
      ready_ = synced;
    });
    if (webhook_) webhook_->reviewer().StartOver(options_.settings);
    scheduler_->Tell([this](const Object& object, bool present) {
      if (webhook_) webhook_->reviewer().Observe(object, present);
      if (dashboard_) dashboard_->Observe(object, present);
    });
  }

  void Lead(bool after_waiting) {
    if (signals_ > 0) return;
    metrics_.SetLeading(true);
    if (dashboard_) dashboard_->Lead(*scheduler_);
    ClusterFeed& feed = scheduler_->feed();
    if (after_waiting) feed.CatchUp();
    WriteAccess access{.client = client_,
                       .may_write = [this] { return !election_ || election_->leading(); },
                       .api_version = [&feed](const std::string& kind) { return feed.ApiVersion(kind); }};
    const auto make_writer = [&](Answers answers) {
      return std::make_unique<ClusterWriter>(
          access, std::move(answers), metrics_,
          ReporterOptions{.component = options_.settings.scheduler_names.front(), .instance = identity_});
    };
    scheduler_->Lead(std::make_unique<ClaimStep>(access, scheduler_->claims(), scheduler_->answers(), make_writer));
    const std::optional<LeaseOptions>& lease = options_.lease;
    publisher_.emplace(client_, lease ? lease->ns : options_.cluster.default_namespace,
                       (lease ? lease->name : options_.settings.scheduler_names.front()) + "-settings",
                       access.may_write);
    standings_.emplace(client_, *scheduler_, options_.settings, access.may_write);
    PublishSettings();
  }

  void PublishSettings() {
    if (publisher_) publisher_->Publish(options_.config_text, options_.settings.scheduler_names);
  }

  void Pretend(DryRunFormat format) {
    spdlog::info("this is a dry run: nothing will be written");
    if (dashboard_) dashboard_->Lead(*scheduler_);
    scheduler_->Lead(std::make_unique<DryRun>(loop_, format, scheduler_->answers(),
                                              [this](const ObjectRef& pod) { scheduler_->PretendGone(pod); }));
  }

  void Configure(Settings settings) {
    options_.settings = std::move(settings);
    if (scheduler_) scheduler_->Configure(options_.settings);
    if (webhook_) webhook_->Configure(options_.settings);
    PublishSettings();
  }

  // A second signal cuts each wait short.
  void ShutDown() {
    spdlog::info("stopping");
    publisher_.reset();
    standings_.reset();
    ready_ = false;
    if (scheduler_) scheduler_->StopDeciding();
    const auto drain_to = [this](Executor::Backlog left, SteadyClock::duration limit) {
      const auto drained = [&] { return !scheduler_ || scheduler_->backlog() <= left; };
      loop_.RunUntil([&] { return signals_ > 1 || drained(); }, limit);
      return drained();
    };
    // A bind still on its way could land after a successor has read the cluster, so then the lease must run out.
    if (!drain_to(Executor::Backlog::kReports, 5s)) return;
    drain_to(Executor::Backlog::kNone, 1s);
    if (!election_ || !drain_to(Executor::Backlog::kReports, 1s)) return;
    // Resigning also stops the remaining reports, through `may_write`.
    election_->Resign([this] { resigned_ = true; });
    loop_.RunUntil([this] { return signals_ > 1 || resigned_; }, 2s);
  }

  ServiceOptions options_;
  const std::string identity_ = ProcessIdentity();
  const SteadyClock::time_point started_ = SteadyClock::now();
  EventLoop loop_;
  ApiClient client_;
  SchedulerMetrics metrics_;
  Timer contact_retry_;
  std::optional<LeaseKeeper> election_;
  std::optional<Webhook> webhook_;
  std::optional<LiveDashboard> dashboard_;
  std::optional<Scheduler> scheduler_;
  std::optional<SettingsPublisher> publisher_;  // While it leads.
  std::optional<StandingPublisher> standings_;  // Likewise.
  std::optional<ConfigReload> reload_;
  int signals_ = 0;
  bool resigned_ = false;
  std::string fatal_;
  std::atomic<bool> ready_ = false;
  std::optional<Server> server_;  // Last, so that its thread ends before what it reads.
};

}  // namespace

void RunSchedulerService(ServiceOptions options) { SchedulerService(std::move(options)).Run(); }

}  // namespace muster
