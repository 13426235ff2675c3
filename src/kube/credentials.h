#pragma once

#include <functional>
#include <memory>
#include <string>

#include "kube/cluster_config.h"
#include "kube/event_loop.h"

namespace muster {

// Secrets: never log them.
struct Credentials {
  std::string authorization;  // The header's value.
  std::string cert_pem;
  std::string key_pem;

  bool operator==(const Credentials&) const = default;
};

class PluginRun;

// Keeps credentials current: reads their files again each minute, and runs an exec plugin when its last answer expires.
class CredentialSource {
 public:
  CredentialSource(EventLoop& loop, const ClusterConfig& config);
  ~CredentialSource();

  // Null until Refresh has succeeded, and again once they have expired.
  std::shared_ptr<const Credentials> Current() const;
  // Calls `done` later, from the loop, with the reason for a failure or nothing. Ignored while one is under way.
  void Refresh(std::function<void(const std::string& error)> done);
  // The server refused these. True if asking again may give others.
  bool Reject(const std::shared_ptr<const Credentials>& refused);

 private:
  void ReadFiles();
  void ReadPluginOutput(const std::string& output);
  void Adopt(Credentials credentials, SteadyClock::duration lifetime);

  EventLoop& loop_;
  const ClusterConfig& config_;
  const bool uses_plugin_;
  std::shared_ptr<const Credentials> current_;
  SteadyClock::time_point expiry_;
  std::unique_ptr<PluginRun> plugin_;
  Timer deferred_;
};

}  // namespace muster
