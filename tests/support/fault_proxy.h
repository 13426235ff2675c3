#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <thread>

#include "tests/support/control_plane.h"

namespace muster {

struct ProxiedRequest {
  std::string method;
  std::string path;

  bool Has(std::string_view text) const { return path.find(text) != std::string::npos; }
  bool watch() const { return Has("watch=true"); }
};

enum class ProxyFault : uint8_t {
  kNone,
  kThrottle,        // 429.
  kError,           // 500.
  kGatewayTimeout,  // 504.
  kCut,             // The connection is closed.
  kSilence,         // No answer ever comes. A watch is accepted, and shows nothing.
  // The API server carries these out, but its answer is lost.
  kAppliedThenError,
  kAppliedThenCut,
};

// Stands between a program and a test's API server, on loopback, and fails the requests that a rule picks. It has a
// thread of its own; its methods wait for that thread.
class FaultProxy {
 public:
  using Rule = std::function<ProxyFault(const ProxiedRequest&)>;

  explicit FaultProxy(ControlPlane& control_plane);
  ~FaultProxy();

  // The path of a kubeconfig that leads through it.
  const std::string& kubeconfig() const { return kubeconfig_; }
  // The rule runs on the proxy's thread. An empty one passes everything.
  void SetRule(Rule rule);
  // These act on the open watches whose path contains `text`.
  void CutWatches(const std::string& text = {});
  void SilenceWatches(const std::string& text);

  // How many requests so far satisfy `matches`, given what was done to each.
  int Count(const std::function<bool(const ProxiedRequest&, ProxyFault)>& matches);

 private:
  class Relay;
  void OnThread(const std::function<void()>& task);

  std::unique_ptr<Relay> relay_;
  std::string kubeconfig_;
  std::thread thread_;
};

}  // namespace muster
