#include "agent/sources/smi_links.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "agent/text.h"

namespace muster {
namespace {

struct TopologyRow {
  std::vector<std::string> cells;  // One for each GPU.
  std::string cpus;
};

bool IsGpuColumn(const std::string& word) { return word.starts_with("GPU") && LeadingNumber(word.substr(3)); }

std::vector<TopologyRow> TopologyRows(std::string_view output, size_t gpus) {
  std::vector<TopologyRow> rows;
  for (std::string_view line : SplitAt(output, '\n')) {
    std::istringstream stream{std::string(line)};
    std::vector<std::string> words;
    for (std::string word; stream >> word;) words.push_back(word);
    if (words.size() <= gpus || words[0] != fmt::format("GPU{}", rows.size())) continue;
    if (IsGpuColumn(words[1]) || words[1] == "CPU" || std::ranges::count(words, "X") != 1) continue;  // The header.
    auto after = words.begin() + 1 + static_cast<ptrdiff_t>(gpus);
    auto cpus = std::find_if(after, words.end(), [](const std::string& word) { return LeadingNumber(word); });
    rows.push_back({.cells = {words.begin() + 1, after}, .cpus = cpus == words.end() ? "" : *cpus});
  }
  return rows;
}

std::optional<GpuLink> LinkInCell(std::string_view cell, bool same_cpus) {
  using enum GpuLink::Pcie;
  static constexpr std::pair<std::string_view, GpuLink::Pcie> kPaths[] = {
      {"PIX", kPix}, {"PXB", kPxb}, {"PHB", kPhb}, {"NODE", kNode}, {"SYS", kSys}, {"SOC", kSys}};
  for (const auto& [name, pcie] : kPaths) {
    if (cell == name) return GpuLink{.pcie = pcie};
  }
  std::optional<double> nvlinks = cell.starts_with("NV") ? LeadingNumber(cell.substr(2)) : std::nullopt;
  if (nvlinks < 1 || nvlinks > 1000) return std::nullopt;
  // Such a cell hides the PCIe path; the CPUs near each GPU still tell the NUMA nodes apart.
  return GpuLink{.nvlinks = static_cast<int>(*nvlinks), .pcie = same_cpus ? kNode : kSys};
}

}  // namespace

std::optional<LinksByGpu> ParseSmiTopology(std::string_view output, const std::vector<std::string>& uuids) {
  if (uuids.empty()) return std::nullopt;
  std::vector<TopologyRow> rows = TopologyRows(output, uuids.size());
  if (rows.size() != uuids.size()) return std::nullopt;
  LinksByGpu links;
  for (size_t from = 0; from < rows.size(); ++from) {
    std::vector<GpuLink>& own = links[uuids[from]];
    for (size_t to = 0; to < rows.size(); ++to) {
      if (to == from) continue;
      bool same_cpus = !rows[from].cpus.empty() && rows[from].cpus == rows[to].cpus;
      std::optional<GpuLink> link = LinkInCell(rows[from].cells[to], same_cpus);
      if (!link) return std::nullopt;
      link->peer = uuids[to];
      own.push_back(*link);
    }
  }
  return links;
}

std::map<std::string, int> ParseSmiNvlinks(std::string_view output) {
  constexpr std::string_view kUuidStart = "(UUID: ";
  std::map<std::string, int> active;
  std::string uuid;
  for (std::string_view line : SplitAt(output, '\n')) {
    line = TrimSpace(line);
    if (size_t at = line.find(kUuidStart); at != std::string_view::npos) {
      line.remove_prefix(at + kUuidStart.size());
      uuid = line.substr(0, line.find(')'));
    } else if (!uuid.empty() && line.starts_with("Link ") && line.ends_with("GB/s")) {
      ++active[uuid];
    } else if (!uuid.empty() && (line.ends_with("<inactive>") || line.ends_with("all links are inActive"))) {
      active.try_emplace(uuid, 0);
    }
  }
  return active;
}

}  // namespace muster
