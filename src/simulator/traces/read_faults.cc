#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "formats/document.h"
#include "simulator/traces/draws.h"
#include "simulator/traces/reading.h"

namespace muster {
namespace {

// Each with the name of its server.
std::vector<std::pair<std::string, NodeFault>> ReadFaultEvents(const std::string& path) {
  constexpr double kMostDays = 100'000;
  std::vector<std::pair<std::string, NodeFault>> events;
  for (const Document& document : ParseDocuments(ReadTextFile(path), path)) {
    try {
      for (const Json& event : document.root().Items()) {
        const std::string_view type = event["event_type"].String();
        if (type != "fault_start" && type != "fault_end") event["event_type"].Fail("expected fault_start or fault_end");
        const double days = event["event_time"].Number().value_or(-1);
        if (days < 0 || days > kMostDays) event["event_time"].Fail("expected a number of days");
        if (!event["node_id"]) event["node_id"].Fail("expected a node's name");
        const auto at = std::chrono::round<Duration>(std::chrono::duration<double, std::chrono::days::period>(days));
        events.emplace_back(event["node_id"].Scalar(), NodeFault{.at = at, .begins = type == "fault_start"});
      }
    } catch (const FieldError& error) {
      document.Fail(error);
    }
  }
  if (std::ranges::none_of(events, [](const auto& event) { return event.second.begins; })) {
    throw InputError(fmt::format(
        "{}:1:1: there is no fault_start; expected a list of events with node_id, event_time and event_type", path));
  }
  return events;
}

}  // namespace

std::vector<NodeFault> ReadNodeFaults(const std::string& path, const std::vector<TraceNode>& nodes, size_t fleet,
                                      uint64_t seed, const TraceNotes& note) {
  std::vector<std::pair<std::string, NodeFault>> events = ReadFaultEvents(path);
  // The node of each server, or a greater number if it is not in the cluster.
  std::map<std::string, size_t> servers;
  for (const auto& [server, fault] : events) servers.emplace(server, nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (servers.contains(nodes[i].name)) servers[nodes[i].name] = i;
  }
  std::vector<std::string> strangers;
  for (const auto& [name, node] : servers) {
    if (node == nodes.size()) strangers.push_back(name);
  }

  if (strangers.size() == servers.size()) {
    std::vector<size_t> places(std::max({fleet, nodes.size(), servers.size()}));
    std::iota(places.begin(), places.end(), 0);
    Draws(seed).Shuffle(places);
    size_t next = 0;
    for (auto& [name, place] : servers) place = places[next++];
    const auto inside = std::ranges::count_if(servers, [&](const auto& item) { return item.second < nodes.size(); });
    note(
        fmt::format("{}: no server has the name of a node, so --seed spreads its {} over a fleet of {}, and {} of the "
                    "cluster's {} are among them. --fault-fleet gives the size of the fleet, sound servers included",
                    path, CountOf(servers.size(), "server"), places.size(), inside, CountOf(nodes.size(), "node")));
  } else if (!strangers.empty()) {
    note(fmt::format("{}: matched {} to nodes by name, and left out the faults of {} not in the cluster: {}", path,
                     CountOf(servers.size() - strangers.size(), "server"), CountOf(strangers.size(), "server"),
                     QuotedNames(strangers)));
  }
  std::vector<NodeFault> faults;
  for (auto& [server, fault] : events) {
    fault.node = servers[server];
    if (fault.node < nodes.size()) faults.push_back(fault);
  }
  std::ranges::stable_sort(faults, {}, [](const NodeFault& fault) { return std::pair(fault.at, !fault.begins); });
  return faults;
}

}  // namespace muster
