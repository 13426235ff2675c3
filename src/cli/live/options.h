#pragma once

// What the commands that look at a live cluster have in common.

#include <string>
#include <string_view>
#include <vector>

#include "cli/flags.h"
#include "kube/cluster_config.h"

namespace muster {

struct LiveOptions {
  ConfigSource source;
  std::string ns;
  std::vector<std::string> scheduler_names;
  std::string config;
  std::string output = "table";

  void AddTo(Flags& flags, std::string namespace_help, std::vector<std::string> formats = {"table", "json"});
  bool json() const { return output == "json"; }
  std::string NamespaceIn(const ClusterConfig& cluster) const { return ns.empty() ? cluster.default_namespace : ns; }
};

// The first few of `total` names, and how many more there are.
std::string Abridged(const std::vector<std::string>& names, size_t total);
// To stderr.
void PrintNote(std::string_view note);
// For a command that repeats its answer, and has said once what that rests on.
void SilenceNotes();
// To stdout as one line, with the control characters that JSON lets through escaped as well.
void PrintJsonLine(std::string_view json);

}  // namespace muster
