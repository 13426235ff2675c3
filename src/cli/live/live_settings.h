#pragma once

#include <set>
#include <string>
#include <vector>

#include "cli/live/options.h"
#include "kube/client.h"
#include "model/settings.h"

namespace muster {

// The settings that an answer rests on.
struct LiveSettings {
  Settings settings;
  std::string source;                      // `defaults`, a file, or `ConfigMap NAMESPACE/NAME`.
  std::vector<std::string> assumed_names;  // Those of its scheduler names that are a guess.

  // What to tell the owner of a pod that names another scheduler: `uses scheduler X; set ...`.
  std::string Redirect(const std::string& scheduler) const;
  // `answer`, a JSON object, with `settings` added.
  std::string AddedTo(std::string answer) const;
};

// Those of --config; else those that a leader has published; else the defaults. `used` has the scheduler names of the
// job in question. Notes on stderr whatever it has to guess. Throws InputError.
LiveSettings FindSettings(const LiveOptions& options, ApiClient& client, const std::set<std::string>& used = {});

// Describes the kinds of --config, else those of every leader that has published its settings. Call it before the
// cluster is copied or a manifest is read. Throws InputError.
void DescribeLiveKinds(const LiveOptions& options, ApiClient& client);

}  // namespace muster
