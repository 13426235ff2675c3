#include "agent/cluster/exporter_finder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>
#include <utility>

#include "agent/cluster/node_pods.h"
#include "agent/fetch.h"
#include "kube/client.h"
#include "kube/encoding.h"

namespace muster {
namespace {

bool IsLoopbackHost(std::string_view host) { return host == "localhost" || host == "::1" || host.starts_with("127."); }

}  // namespace

bool SameHost(std::string_view a, std::string_view b) {
  if (a.size() > b.size()) std::swap(a, b);
  if (a.size() < b.size() && b[a.size()] != '.') return false;
  const auto lower = [](unsigned char c) { return std::tolower(c); };
  return std::ranges::equal(a, b.substr(0, a.size()), {}, lower, lower);
}

ExporterFinder::ExporterFinder(ApiClient& client, const NodePods& pods, std::string node_name, ExporterOptions options)
    : client_(client),
      pods_(pods),
      node_name_(std::move(node_name)),
      options_(std::move(options)),
      on_loopback_(IsLoopbackHost(HostOfUrl(options_.url))) {}

ExporterAddress ExporterFinder::Find() {
  if (!options_.url.empty()) return {options_.url, [this](std::string_view host) { return IsThisNode(host); }};
  const std::optional<std::string> server =
      pods_.FindServer(options_.ns, {options_.label_key, options_.label_value}, options_.default_port);
  if (!server) {
    throw std::runtime_error(fmt::format("no pod of the namespace {} with the label {}={} runs on this node",
                                         options_.ns, options_.label_key, options_.label_value));
  }
  return {.url = fmt::format("http://{}/metrics", *server)};
}

// An exporter that was not told its node's name gives that of its pod or container.
bool ExporterFinder::IsThisNode(std::string_view host) {
  if (!options_.hostname.empty()) return host == options_.hostname;
  // Loopback is this machine, unless it is a NodePort.
  return SameHost(host, node_name_) || pods_.HasPodNamed(host) || (on_loopback_ && !IsNode(host));
}

bool ExporterFinder::IsNode(std::string_view name) {
  if (const auto known = is_node_.find(name); known != is_node_.end()) return known->second;
  const ApiResponse response = client_.Call(
      {.path = "/api/v1/nodes/" + EscapeUrl(name), .timeout = std::chrono::seconds(10), .retry_throttled = false});
  if (!response.ok() && response.status != 404 && response.status != 400)
    throw std::runtime_error("cannot check whose GPUs it shows: " + response.Message());
  return is_node_[std::string(name)] = response.ok();
}

}  // namespace muster
