#pragma once

#include <boost/json/object.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

// Below the webhook's own path. The API server tells controllers from other callers, and says which by the path.
inline constexpr std::string_view kUserHookPath = "/user";
inline constexpr std::string_view kControllerHookPath = "/controller";

struct UserHook {
  std::string_view path;
  boost::json::object entry;  // Of a MutatingWebhookConfiguration, less its `clientConfig`.
};

// The hooks that stamp and guard `muster.dev/user`. Only a request that would forge, change or remove the annotation
// if nobody looked at it has to wait for Muster; any other goes through while Muster is down.
std::vector<UserHook> UserHooks(const std::vector<std::string>& scheduler_names);

}  // namespace muster
