#include "agent/agent.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <fstream>
#include <memory>

#include "agent/burn_in/cuda_load.h"
#include "cli/commands.h"
#include "cli/logging.h"
#include "formats/document.h"

namespace muster {
namespace {

// Durations left at this follow the throttle window.
constexpr Duration kFromWindow{-1};

struct AgentFlags {
  ConfigSource config;
  LogFlags log;
  std::string node_name;
  std::string source = "nvml";
  std::string nvml_library = "libnvidia-ml.so.1";
  std::string dcgm_url;
  std::string amd_url;
  std::string exporter_namespace;
  std::string exporter_label;
  std::string exporter_hostname;
  Duration source_timeout = SourceOptions().timeout;
  Duration restart_after = SourceOptions().restart_after;
  Duration interval = kFromWindow;
  Duration throttle_window = HealthPolicy().throttle_window;
  Duration clean_period = kFromWindow;
  std::string listen;
  bool once = false;
  std::string output;
  std::string pod_resources_socket = "/var/lib/kubelet/pod-resources/kubelet.sock";
  std::string kernel_log;
  bool burn_in = false;
  std::string burn_in_command;
  Duration burn_in_duration = AgentOptions().burn_in_duration;
  bool load_gpu = false;
};

std::string DefaultNodeName() {
  if (const char* name = std::getenv("NODE_NAME"); name != nullptr && *name != '\0') return name;
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::string name = host.data();
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });  // As the kubelet does.
  return name;
}

std::string NodeBootId() {
  std::string id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
  return id.empty() ? HealthPolicy().boot : id;
}

HealthPolicy HealthPolicyOf(const AgentFlags& flags) {
  if (flags.interval == Duration{}) throw InputError("--interval: it must be longer than 0");
  HealthPolicy policy = {.throttle_window = flags.throttle_window,
                         .burn_in = flags.burn_in || !flags.burn_in_command.empty(),
                         .single_sample = flags.once,
                         .boot = NodeBootId()};
  policy.interval = flags.interval != kFromWindow
                        ? flags.interval
                        : std::clamp(flags.throttle_window / 10, Duration(100), policy.interval);
  policy.clean_period =
      flags.clean_period != kFromWindow ? flags.clean_period : 5 * std::max(flags.throttle_window, 3 * policy.interval);
  return policy;
}

ExporterOptions ExporterOptionsOf(const AgentFlags& flags) {
  const bool amd = flags.source == "amd";
  ExporterOptions exporter = {.url = amd ? flags.amd_url : flags.dcgm_url,
                              .ns = flags.exporter_namespace,
                              .default_port = amd ? 5000 : 9400,
                              .hostname = flags.exporter_hostname};
  if (exporter.url.empty() && exporter.ns.empty())
    exporter.url = fmt::format("http://127.0.0.1:{}/metrics", exporter.default_port);
  std::string label = amd ? "app.kubernetes.io/name=metrics-exporter" : "app=nvidia-dcgm-exporter";
  if (!flags.exporter_label.empty()) label = flags.exporter_label;
  const size_t equals = label.find('=');
  if (equals == 0 || std::ranges::count(label, '=') != 1 || label.find_first_of(",! ") != std::string::npos)
    throw InputError(fmt::format("--exporter-label: expected one KEY=VALUE, found \"{}\"", label));
  if (!flags.exporter_label.empty() && exporter.ns.empty())
    throw InputError("--exporter-label: it needs --exporter-namespace, or any user's pod could pose as the exporter");
  exporter.label_key = label.substr(0, equals);
  exporter.label_value = label.substr(equals + 1);
  return exporter;
}

SourceOptions SourceOptionsOf(const AgentFlags& flags) {
  if (flags.source_timeout == Duration{}) throw InputError("--source-timeout: it must be longer than 0");
  SourceOptions source = {.nvml_library = flags.nvml_library,
                          .exporter = ExporterOptionsOf(flags),
                          .timeout = flags.source_timeout,
                          .restart_after = flags.restart_after};
  if (flags.source == "nvidia-smi") source.kind = SourceOptions::Kind::kSmi;
  if (flags.source == "dcgm") source.kind = SourceOptions::Kind::kDcgm;
  if (flags.source == "amd") source.kind = SourceOptions::Kind::kAmd;
  return source;
}

AgentOptions AgentOptionsOf(const AgentFlags& flags) {
  AgentOptions options = {.node_name = flags.node_name.empty() ? DefaultNodeName() : flags.node_name,
                          .source = SourceOptionsOf(flags),
                          .print = !flags.output.empty(),
                          .policy = HealthPolicyOf(flags),
                          .pod_resources_socket = flags.pod_resources_socket,
                          .kernel_log = flags.kernel_log,
                          .burn_in_duration = flags.burn_in_duration};
  if (!flags.burn_in_command.empty()) {
    options.burn_in_command = {"/bin/sh", "-c", flags.burn_in_command};
  } else {
    options.burn_in_command = {"/proc/self/exe", "agent", "--load-gpu", "--burn-in-duration",
                               FormatDuration(flags.burn_in_duration)};
  }
  if (!flags.listen.empty()) {
    options.listen = ParseListenAddress(flags.listen);
    if (!options.listen) throw InputError(fmt::format("--listen: expected HOST:PORT, found \"{}\"", flags.listen));
  }
  if (!options.print || !flags.config.kubeconfig.empty()) options.cluster = LoadClusterConfig(flags.config);
  if (!options.cluster && options.source.exporter.url.empty())
    throw InputError("--exporter-namespace: finding a pod needs a cluster. With -o, give --kubeconfig too");
  if (options.cluster &&
      options.node_name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") != std::string::npos) {
    throw InputError(fmt::format("--node-name: \"{}\" cannot be the name of a node", options.node_name));
  }
  return options;
}

void DeclareAgentFlags(Flags& flags, AgentFlags& to) {
  flags.Add("--kubeconfig", to.config.kubeconfig, "The kubeconfig file; found as by kubectl if not given")
      .ValueName("FILE");
  flags.Add("--context", to.config.context, "The kubeconfig context");
  flags.Add("--node-name", to.node_name, "This node's name; $NODE_NAME or the host's name if not given");
  flags.Add("--source", to.source, "Where readings come from").OneOf({"nvml", "nvidia-smi", "dcgm", "amd"});
  flags.Add("--nvml-library", to.nvml_library, "The library for --source nvml").ValueName("FILE");
  flags.Add("--dcgm-url", to.dcgm_url, "This node's dcgm-exporter; port 9400 of loopback without --exporter-namespace")
      .ValueName("URL");
  flags.Add("--amd-url", to.amd_url, "The same for AMD's metrics exporter, with port 5000").ValueName("URL");
  flags.Add("--exporter-namespace", to.exporter_namespace,
            "Find the exporter among this node's pods of this namespace. It also says which pod has which GPU");
  flags.Add("--exporter-label", to.exporter_label, "Of that pod; the one that its vendor's operator sets if not given")
      .ValueName("KEY=VALUE");
  flags.Add("--exporter-hostname", to.exporter_hostname, "What the exporter at a URL calls this node, if not its name");
  flags.Add("--source-timeout", to.source_timeout, "How long nvidia-smi or an exporter may take");
  flags.Add("--restart-after", to.restart_after,
            "Fail /healthz once the driver is unreadable for this long; 0 for never");
  flags.Add("--interval", to.interval, "Between samples; a tenth of the window if that is shorter").default_value =
      "5s";
  flags.Add("--throttle-window", to.throttle_window, "A GPU throttled for most of this long is quarantined");
  flags.Add("--clean-period", to.clean_period, "How long a GPU must be sound to return; doubles with each relapse")
      .default_value = "5 windows";
  flags.Add("--listen", to.listen, "Serve /metrics, /healthz and /readyz here").ValueName("HOST:PORT");
  flags.Add("--once", to.once, "Take one sample, report it and exit");
  flags.Add("-o,--output", to.output, "Print the GpuNode, and use no cluster unless --kubeconfig is given")
      .OneOf({"json"});
  flags.Add("--pod-resources-socket", to.pod_resources_socket, "The kubelet's, to learn which pod has which GPU")
      .ValueName("FILE");
  flags.Add("--kernel-log", to.kernel_log, "Also take XIDs from this log, such as /dev/kmsg").ValueName("FILE");
  flags.Add("--burn-in", to.burn_in, "Test idle GPUs at start-up, after a job slowed on them, and before they return");
  flags.Add("--burn-in-command", to.burn_in_command, "Do that with this shell command instead of the built-in load");
  flags.Add("--burn-in-duration", to.burn_in_duration, "How long the load lasts");
  flags.Add("--load-gpu", to.load_gpu, "Only run the built-in load, on the first GPU in CUDA_VISIBLE_DEVICES");
}

}  // namespace

Command AgentCommand() {
  auto flags = std::make_shared<AgentFlags>();
  Command command = {.name = "agent",
                     .summary = "Publish this node's GPUs, and quarantine those that are slow or broken"};
  DeclareAgentFlags(command.flags, *flags);
  flags->log.AddTo(command.flags);
  command.run = [flags] {
    flags->log.Apply();
    if (flags->load_gpu) return RunCudaLoad(flags->burn_in_duration);
    RunAgent(AgentOptionsOf(*flags));
    return kExitSuccess;
  };
  return command;
}

}  // namespace muster
