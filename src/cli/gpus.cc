#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/json.hpp>
#include <map>
#include <memory>
#include <stdexcept>
#include <utility>

#include "cli/commands.h"
#include "cli/live/cluster_copy.h"
#include "cli/live/gpu_orders.h"
#include "cli/live/live_settings.h"
#include "cli/live/options.h"
#include "engine/explain/inspector.h"
#include "formats/document.h"
#include "formats/table.h"
#include "web/view_json.h"

namespace muster {
namespace {

struct GpusOptions : LiveOptions {
  std::vector<std::string> words;
  GpuNode::Cordon cordon;
};

std::string HolderCell(const GpuView& gpu) {
  std::vector<std::string> parts;
  for (const HolderView& holder : gpu.holders) {
    std::string& text =
        parts.emplace_back(holder.pod.empty() ? "held for " + holder.job : holder.ns + '/' + holder.pod);
    if (holder.milli != kWholeGpu) text += fmt::format(" ({})", static_cast<double>(holder.milli) / kWholeGpu);
    if (holder.assumed) text += '*';
  }
  return parts.empty() ? "-" : fmt::to_string(fmt::join(parts, ", "));
}

std::string GpusAsTable(const std::vector<NodeView>& nodes) {
  Table table({"NODE", "GPU", "UUID", "MODEL", "HEALTH", "HOLDER", "REASON"});
  const auto or_dash = [](const std::string& text) { return text.empty() ? "-" : text; };
  bool assumed = false;
  for (const NodeView& node : nodes) {
    for (size_t i = 0; i < node.gpus.size(); ++i) {
      const GpuView& gpu = node.gpus[i];
      assumed = assumed || std::ranges::any_of(gpu.holders, &HolderView::assumed);
      table.Add(
          {node.name, fmt::to_string(i), or_dash(gpu.uuid.empty() ? gpu.device : gpu.uuid),
           or_dash(gpu.model) + (gpu.mig ? " (in slices)" : ""),
           fmt::format("{}{}{}", HealthOf(gpu), gpu.cordoned ? ",Cordoned" : "", node.cordoned ? ",NodeCordoned" : ""),
           HolderCell(gpu), or_dash(gpu.reason)});
    }
  }
  return table.Text() + (assumed ? "\n* The kubelet picks the device, so it may be another on that node.\n" : "");
}

bool ServesNamespace(const NodeView& node, const std::string& ns) {
  return std::ranges::any_of(
      node.gpus, [&](const GpuView& gpu) { return std::ranges::count(gpu.holders, ns, &HolderView::ns) > 0; });
}

void ShowGpus(const GpusOptions& options, ApiClient& client) {
  DescribeLiveKinds(options, client);
  ClusterCopy copy = CopyCluster(client);
  copy.RequireUsable();
  LiveSettings live = FindSettings(options, client);
  live.settings.max_binds_in_flight = 1;  // Enough to find every hold again, and binds in flight are not shown.
  std::vector<NodeView> nodes = EngineOver(std::move(copy), live.settings).Inspect().Nodes();
  for (const std::string& name : options.words) {
    if (std::ranges::count(nodes, name, &NodeView::name) == 0)
      throw std::runtime_error(Printable(fmt::format("there is no node with GPUs called \"{}\"", name)));
  }
  std::erase_if(nodes, [&](const NodeView& node) {
    return (!options.words.empty() && std::ranges::count(options.words, node.name) == 0) ||
           (!options.ns.empty() && !ServesNamespace(node, options.ns));
  });
  if (options.json()) {
    PrintJsonLine(live.AddedTo(fmt::format(R"({{"nodes":{}}})", boost::json::serialize(ViewsAsJson(nodes)))));
  } else {
    fmt::print("{}", GpusAsTable(nodes));
  }
}

void GiveGpuOrder(const GpusOptions& options, GpuCommand order, ApiClient& client) {
  const std::vector<std::string>& words = options.words;
  const std::vector<std::string> uuids =
      OrderGpus(client, order, words[1], {words.begin() + 2, words.end()}, options.cordon);
  if (options.json()) {
    return PrintJsonLine(boost::json::serialize(
        boost::json::object{{"action", words[0]}, {"node", words[1]}, {"gpus", boost::json::value_from(uuids)}}));
  }
  for (const std::string& uuid : uuids) {
    fmt::print("{} of {}: {}\n", Printable(uuid), Printable(words[1]),
               order == GpuCommand::kRelease ? "release requested" : words[0] + "ed");
  }
}

int RunGpusCommand(const GpusOptions& options) {
  const std::map<std::string, GpuCommand> orders = {
      {"cordon", GpuCommand::kCordon}, {"uncordon", GpuCommand::kUncordon}, {"release", GpuCommand::kRelease}};
  const auto order = options.words.empty() ? orders.end() : orders.find(options.words[0]);
  if (order != orders.end() && options.words.size() < 3)
    throw InputError(fmt::format("expected `muster gpus {} NODE GPU...`, with each GPU's index or UUID", order->first));
  if (options.cordon != GpuNode::Cordon{} && (order == orders.end() || order->second != GpuCommand::kCordon))
    throw InputError("--reason and --wait are only for `muster gpus cordon`");
  EventLoop loop;
  ApiClient client(loop, LoadClusterConfig(options.source));
  order == orders.end() ? ShowGpus(options, client) : GiveGpuOrder(options, order->second, client);
  return kExitSuccess;
}

}  // namespace

Command GpusCommand() {
  const auto options = std::make_shared<GpusOptions>();
  Command command{.name = "gpus",
                  .summary = "Show each GPU with its holder and health; cordon or release one",
                  .run = [options] { return RunGpusCommand(*options); }};
  command.flags.Add("WHAT", options->words, "[NODE...] to show, or cordon|uncordon|release NODE GPU...").ValueName("");
  command.flags.Add("--reason", options->cordon.reason, "With cordon: why, for `muster gpus` to show");
  command.flags.Add("--wait", options->cordon.waits, "With cordon: let the pods that have the GPU finish");
  options->AddTo(command.flags, "Only the nodes where this namespace has a GPU");
  return command;
}

}  // namespace muster
