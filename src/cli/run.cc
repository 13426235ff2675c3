#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <filesystem>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cli/commands.h"
#include "cli/logging.h"
#include "formats/document.h"
#include "objects/config.h"
#include "objects/workloads/described_kinds.h"
#include "scheduler/service.h"

namespace muster {
namespace {

struct RunFlags {
  ConfigSource source;
  std::vector<std::string> scheduler_names;
  std::string config;
  std::string listen;
  bool dry_run = false;
  std::string output;
  bool leader_elect = true;
  LeaseOptions lease;
  Duration lease_duration = lease.duration;
  Duration stuck_after = ServiceOptions{}.stuck_after;
  std::string webhook_listen;
  std::string webhook_url;
  std::string webhook_service;
  Duration webhook_certificate_lifetime = WebhookOptions{}.certificate_lifetime;
  TrustedSubmitters trusted;
  LogFlags log;
};

void RequireObjectName(std::string_view flag, const std::string& name) {
  if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.") != std::string::npos) {
    throw InputError(fmt::format("{}: expected lower-case letters, digits, '-' and '.', found \"{}\"", flag, name));
  }
}

LeaseOptions LeaseFromFlags(const RunFlags& flags, const ServiceOptions& options) {
  LeaseOptions lease = flags.lease;
  if (lease.ns.empty()) lease.ns = options.cluster.default_namespace;
  if (lease.name.empty()) lease.name = options.settings.scheduler_names.front();
  RequireObjectName("--leader-elect-namespace", lease.ns);
  RequireObjectName("--leader-elect-resource-name", lease.name);
  if (flags.lease_duration < std::chrono::seconds(2) || flags.lease_duration > std::chrono::hours(1)) {
    throw InputError("--leader-elect-lease-duration: expected between 2s and 1h");
  }
  lease.duration = std::chrono::ceil<std::chrono::seconds>(flags.lease_duration);
  return lease;
}

// Its objects are named after the Lease, and so are shared by the same replicas.
std::optional<WebhookOptions> WebhookFromFlags(const RunFlags& flags, const ServiceOptions& options) {
  const bool by_url = !flags.webhook_url.empty();
  const bool trusts = !flags.trusted.users.empty() || !flags.trusted.groups.empty();
  if (flags.webhook_listen.empty() && !by_url && flags.webhook_service.empty() && !trusts) return std::nullopt;
  if (flags.webhook_listen.empty() || by_url != flags.webhook_service.empty()) {
    throw InputError("the webhook needs --webhook-listen, and either --webhook-url or --webhook-service");
  }
  if (flags.dry_run) throw InputError("--webhook-listen: a dry run changes no pod, and so has no webhook");
  const std::optional<ListenAddress> listen = ParseListenAddress(flags.webhook_listen);
  if (!listen)
    throw InputError(fmt::format("--webhook-listen: expected HOST:PORT, found \"{}\"", flags.webhook_listen));
  const auto endpoint = by_url ? ParseWebhookUrl(flags.webhook_url) : ParseWebhookService(flags.webhook_service);
  if (!endpoint) {
    throw InputError(
        by_url ? fmt::format("--webhook-url: expected https://HOST[:PORT], found \"{}\"", flags.webhook_url)
               : fmt::format("--webhook-service: expected NAMESPACE/NAME[:PORT], found \"{}\"", flags.webhook_service));
  }
  const auto lifetime = std::chrono::ceil<std::chrono::seconds>(flags.webhook_certificate_lifetime);
  if (lifetime < std::chrono::seconds(10) || lifetime > std::chrono::days(3650)) {
    throw InputError("--webhook-certificate-lifetime: expected between 10s and 3650d");
  }
  const LeaseOptions lease = LeaseFromFlags(flags, options);
  return WebhookOptions{*listen, *endpoint, lease.name + "-webhook", lease.ns, lifetime, flags.trusted};
}

void LoadRunSettings(const RunFlags& flags, ServiceOptions& options) {
  for (const std::string& name : flags.scheduler_names) RequireObjectName("--scheduler-name", name);
  ConfigFile file{.path = flags.config,
                  .text = flags.config.empty() ? "" : ReadTextFile(flags.config),
                  .parse = [&flags](std::string_view text) {
                    Settings settings = ParseSettings(text, flags.config);
                    if (!flags.scheduler_names.empty()) settings.scheduler_names = flags.scheduler_names;
                    return settings;
                  }};
  options.settings = file.parse(file.text);
  options.config_text = file.text;
  DescribeKinds(options.settings.kinds);
  file.parse = [parse = file.parse, kinds = options.settings.kinds,
                accelerators = options.settings.accelerators](std::string_view text) {
    Settings settings = parse(text);
    if (settings.kinds != kinds) spdlog::warn("the change to `kinds` takes effect when the scheduler is restarted");
    if (std::exchange(settings.accelerators, accelerators) != accelerators)
      spdlog::warn("the change to `accelerators` takes effect when the scheduler is restarted");
    return settings;
  };
  // A pipe would be empty the second time.
  if (std::filesystem::is_regular_file(file.path)) options.config = std::move(file);
}

int RunScheduler(const RunFlags& flags) {
  flags.log.Apply();
  ServiceOptions options;
  LoadRunSettings(flags, options);
  if (flags.dry_run) options.dry_run = flags.output == "json" ? DryRunFormat::kJson : DryRunFormat::kText;
  if (!flags.dry_run && !flags.output.empty()) throw InputError("--output: only --dry-run has output");
  if (!flags.listen.empty()) {
    options.listen = ParseListenAddress(flags.listen);
    if (!options.listen) throw InputError(fmt::format("--listen: expected HOST:PORT, found \"{}\"", flags.listen));
  }
  if (flags.stuck_after < std::chrono::seconds(1) || flags.stuck_after > std::chrono::hours(1)) {
    throw InputError("--stuck-after: expected between 1s and 1h");
  }
  options.stuck_after = flags.stuck_after;
  options.cluster = LoadClusterConfig(flags.source);
  if (flags.leader_elect && !flags.dry_run) options.lease = LeaseFromFlags(flags, options);
  options.webhook = WebhookFromFlags(flags, options);
  RunSchedulerService(std::move(options));
  return kExitSuccess;
}

}  // namespace

Command RunCommand() {
  auto values = std::make_shared<RunFlags>();
  Command command{
      .name = "run", .summary = "Schedule a cluster's pods", .run = [values] { return RunScheduler(*values); }};
  Flags& flags = command.flags;
  flags.Add("--kubeconfig", values->source.kubeconfig, "Default: $KUBECONFIG, ~/.kube/config, then the pod's account")
      .ValueName("FILE");
  flags.Add("--context", values->source.context, "The kubeconfig context to use").ValueName("NAME");
  flags.Add("--scheduler-name", values->scheduler_names, "A schedulerName to answer to; repeatable (default muster)")
      .ValueName("NAME");
  flags.Add("--config", values->config, "A file of settings, read again when it changes").ValueName("FILE");
  flags.Add("--dry-run", values->dry_run, "Print what would be done, and write nothing");
  flags.Add("-o,--output", values->output, "With --dry-run, print one JSON object a line").OneOf({"json"});
  flags.Add("--listen", values->listen, "Serve probes, metrics and the dashboard here").ValueName("HOST:PORT");
  flags.Add("--leader-elect", values->leader_elect, "Schedule only while holding a Lease");
  flags.Add("--leader-elect-namespace", values->lease.ns, "Default: the namespace of the context or the pod")
      .ValueName("NAME");
  flags.Add("--leader-elect-resource-name", values->lease.name, "Default: the first scheduler name").ValueName("NAME");
  flags.Add("--leader-elect-lease-duration", values->lease_duration, "How long a silent leader keeps the Lease");
  flags.Add("--stuck-after", values->stuck_after,
            "A loop that is busy this long fails /healthz and gives up the Lease");
  flags
      .Add("--webhook-listen", values->webhook_listen,
           "Serve the admission webhook for users, GPU classes and shares here")
      .ValueName("HOST:PORT");
  flags.Add("--webhook-service", values->webhook_service, "The Service by which the API server reaches the webhook")
      .ValueName("NAMESPACE/NAME[:PORT]");
  flags.Add("--webhook-url", values->webhook_url, "Or its URL, for Muster outside the cluster")
      .ValueName("https://HOST[:PORT]");
  flags.Add("--webhook-certificate-lifetime", values->webhook_certificate_lifetime, "It is renewed after two thirds");
  flags.Add("--webhook-trusted-user", values->trusted.users, "A user who may submit in another's name; repeatable")
      .ValueName("NAME");
  flags.Add("--webhook-trusted-group", values->trusted.groups, "A group whose members may; repeatable")
      .ValueName("NAME");
  values->log.AddTo(flags);
  return command;
}

}  // namespace muster
