#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "formats/document.h"
#include "simulator/traces/common_fields.h"
#include "simulator/traces/reading.h"

namespace muster {
namespace {

Field HostNameField() {
  return {.headings = {"name", "sn", "node", "node_name", "node_id", "host", "hostname", "machine", "ip"}};
}

// Gives each row its name, which no other may have.
class RowNames {
 public:
  RowNames(const Columns& file, std::string_view noun) : file_(file), noun_(noun) { RequireRows(file, noun); }

  std::string Of(const Csv::Row& row) {
    std::string name =
        file_.Has("name") ? std::string(file_.Text(row, "name")) : fmt::format("{}-{}", noun_, lines_.size());
    if (name.empty()) file_.Fail(row, "name", "a name");
    const auto [first, is_new] = lines_.emplace(name, row.line);
    if (!is_new) file_.csv().Fail(row, fmt::format("the {} \"{}\" is also on line {}", noun_, name, first->second));
    return name;
  }

 private:
  const Columns& file_;
  std::string_view noun_;
  std::map<std::string, size_t> lines_;
};

// In the file's order.
std::vector<std::pair<std::string, Switches>> ReadHosts(const std::string& path, const TraceNotes& note) {
  const Columns file(path,
                     {.fields = {HostNameField(),
                                 {.headings = {"leaf", "asw", "rack", "tor"}},
                                 {.headings = {"spine", "psw"}},
                                 {.headings = {"core", "dsw"}}}},
                     note);
  file.Require({"leaf"}, "the switch at the top of the rack");
  RowNames names(file, "host");
  const bool has_spines = file.HasValues("spine");
  const bool has_cores = file.HasValues("core");
  std::vector<std::pair<std::string, Switches>> hosts;
  for (const Csv::Row& row : file.csv().rows()) {
    const auto switch_at = [&](std::string_view level) {
      if (file.Text(row, level).empty()) file.Fail(row, level, "the name of a switch");
      return file.Text(row, level);
    };
    // The names of switches may repeat under different parents.
    const std::string core(has_cores ? switch_at("core") : "");
    const std::string spine = fmt::format("{}.{}", core, has_spines ? switch_at("spine") : "");
    const std::string leaf = fmt::format("{}.{}", spine, switch_at("leaf"));
    hosts.emplace_back(names.Of(row), Switches{leaf, has_spines ? spine : "", core});
  }
  return hosts;
}

}  // namespace

std::vector<TraceNode> ReadTraceNodes(const std::string& path, const std::vector<std::string>& mappings,
                                      const TraceNotes& note) {
  const Columns file(path,
                     {.fields = WithAmountFields({HostNameField(), {.headings = {"model", "gpu_model", "gpu_type"}}}),
                      .flag = "--node-column",
                      .mappings = mappings},
                     note);
  file.Require({"gpus"}, "the number of GPUs");
  RowNames names(file, "node");
  std::vector<TraceNode> nodes;
  for (const Csv::Row& row : file.csv().rows()) {
    if (nodes.size() == kMaxTraceNodes)
      file.csv().Fail(row, fmt::format("more than the limit of {} nodes", kMaxTraceNodes));
    nodes.push_back({.name = names.Of(row),
                     .cpu = CpuInRow(file, row).value_or(kAmple),
                     .memory = MemoryInRow(file, row).value_or(kAmple),
                     .gpus = file.Integer(row, "gpus", 0, kMaxGpusPerNode),
                     .model = std::string(file.Text(row, "model"))});
  }
  std::ranges::sort(nodes, {}, [](const TraceNode& node) { return NameOrder(node.name); });
  return nodes;
}

void ReadSwitches(const std::string& path, std::vector<TraceNode>& nodes, const TraceNotes& note) {
  std::vector<std::pair<std::string, Switches>> hosts = ReadHosts(path, note);
  const std::map<std::string, Switches> by_name(hosts.begin(), hosts.end());
  std::vector<std::string> unlisted;
  for (const TraceNode& node : nodes) {
    if (!by_name.contains(node.name)) unlisted.push_back(node.name);
  }
  if (unlisted.empty()) {
    for (TraceNode& node : nodes) node.switches = by_name.at(node.name);
    return;
  }
  if (unlisted.size() < nodes.size()) {
    throw InputError(
        fmt::format("{}: names some of the cluster's nodes, but has no row for {}", path, QuotedNames(unlisted)));
  }
  if (hosts.size() < nodes.size()) {
    throw InputError(fmt::format("{}: has {}, but the cluster has {}", path, CountOf(hosts.size(), "host"),
                                 CountOf(nodes.size(), "node")));
  }
  note(fmt::format("{}: no host has the name of a node, such as \"{}\", so the nodes fill its racks in turn", path,
                   nodes.front().name));
  std::ranges::sort(hosts, {}, &std::pair<std::string, Switches>::second);
  for (size_t i = 0; i < nodes.size(); ++i) nodes[i].switches = hosts[i].second;
}

}  // namespace muster
