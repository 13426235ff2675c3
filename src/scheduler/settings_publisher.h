#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "kube/client.h"

namespace muster {

// The label of a ConfigMap with published settings, and the keys of its data.
inline constexpr std::string_view kSettingsLabel = "muster.dev/settings";
inline constexpr std::string_view kSettingsConfigKey = "config.json";
inline constexpr std::string_view kSettingsTimeKey = "published";

// Keeps the settings in force in a ConfigMap, so that `muster explain` and its kin decide as this process does.
// Scheduling does not depend on it: a refusal is only logged.
class SettingsPublisher {
 public:
  SettingsPublisher(ApiClient& client, std::string ns, std::string name, std::function<bool()> may_write);

  // `config` is the text of a valid config file. The names replace its own, as flags may have done.
  void Publish(std::string_view config, const std::vector<std::string>& scheduler_names);

 private:
  void Send(bool create, int attempt);

  const std::string ns_;
  const std::string name_;
  const std::function<bool()> may_write_;
  std::string body_;
  RequestGroup requests_;
  Timer retry_;
};

}  // namespace muster
