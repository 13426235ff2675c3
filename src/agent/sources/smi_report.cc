#include "agent/sources/smi_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <pugixml.hpp>

#include "agent/text.h"

namespace muster {
namespace {

// Where a value may be: its names in the XML of various drivers, then in the text.
using SmiPaths = std::initializer_list<const char*>;

pugi::xml_node SmiNode(pugi::xml_node parent, SmiPaths paths) {
  for (const char* path : paths) {
    if (pugi::xml_node node = parent.first_element_by_path(path)) return node;
  }
  return {};
}

std::string_view SmiText(pugi::xml_node parent, SmiPaths paths) {
  return TrimSpace(SmiNode(parent, paths).child_value());
}

std::optional<bool> SmiYesOrNo(pugi::xml_node parent, SmiPaths paths) {
  std::string_view text = SmiText(parent, paths);
  return text == "Yes" || text == "No" ? std::optional(text == "Yes") : std::nullopt;
}

// The first of them that holds a number of a believable size.
std::optional<double> SmiNumber(pugi::xml_node parent, SmiPaths paths) {
  for (const char* path : paths) {
    if (auto number = LeadingNumber(SmiText(parent, {path})); number > -1e9 && number < 1e9) return number;
  }
  return std::nullopt;
}

std::optional<uint64_t> SmiClockEvents(pugi::xml_node gpu) {
  static constexpr std::pair<std::string_view, uint64_t> kEndings[] = {
      {"applications_clocks_setting", clock_event::kApplicationClocks},
      {"sw_power_cap", clock_event::kPowerCap},
      {"hw_slowdown", clock_event::kHardwareSlowdown},
      {"sw_thermal_slowdown", clock_event::kSoftwareThermal},
      {"hw_thermal_slowdown", clock_event::kHardwareThermal},
      {"hw_power_brake_slowdown", clock_event::kPowerBrake},
  };
  std::optional<uint64_t> events;
  for (pugi::xml_node reason : SmiNode(gpu, {"clocks_event_reasons", "clocks_throttle_reasons"})) {
    std::string_view state = TrimSpace(reason.child_value());
    if (state != "Active" && state != "Not Active") continue;
    events = events.value_or(0);
    for (const auto& [ending, bit] : kEndings) {
      if (state == "Active" && std::string_view(reason.name()).ends_with(ending)) *events |= bit;
    }
  }
  return events;
}

// Volatile counts only: sound GPUs keep errors from years ago in their aggregate ones.
std::optional<int64_t> SmiUncorrectableErrors(pugi::xml_node gpu) {
  pugi::xml_node counts = SmiNode(gpu, {"ecc_errors/volatile"});
  if (auto total = SmiNumber(counts, {"double_bit/total"})) return static_cast<int64_t>(*total);
  std::optional<int64_t> sum;
  for (pugi::xml_node count : counts) {
    if (std::string_view(count.name()).find("uncorrectable") == std::string_view::npos) continue;
    if (auto number = SmiNumber(count, {"."})) sum = sum.value_or(0) + static_cast<int64_t>(*number);
  }
  return sum;
}

void ReadSmiTemperatures(pugi::xml_node readings, GpuSample& sample) {
  sample.temperature = SmiNumber(readings, {"gpu_temp", "gpu_current_temp"});
  std::optional<double> limit =
      LowerLimit(SmiNumber(readings, {"gpu_temp_slow_threshold", "gpu_slowdown_temp"}),
                 SmiNumber(readings, {"gpu_temp_max_gpu_threshold", "gpu_max_operating_temp"}));
  sample.headroom = limit && sample.temperature ? *limit - *sample.temperature
                                                : SmiNumber(readings, {"gpu_temp_tlimit", "gpu_t_limit_temp"});
}

GpuSample SmiSample(pugi::xml_node gpu) {
  GpuSample sample = {.uuid = std::string(SmiText(gpu, {"uuid", "gpu_uuid"})),
                      .model = std::string(SmiText(gpu, {"product_name"}))};
  ReadSmiTemperatures(gpu.child("temperature"), sample);
  sample.utilization = SmiNumber(gpu, {"utilization/gpu_util", "utilization/gpu"});
  sample.power = SmiNumber(
      gpu, {"gpu_power_readings/average_power_draw", "gpu_power_readings/power_draw", "power_readings/power_draw"});
  sample.clock = SmiNumber(gpu, {"clocks/sm_clock", "clocks/sm"});
  sample.clock_events = SmiClockEvents(gpu);
  std::string_view state = SmiText(gpu, {"performance_state"});
  sample.dozing = state.starts_with('P') && LeadingNumber(state.substr(1)) >= kFirstDozingState;
  std::optional<double> width =
      SmiNumber(gpu, {"pci/pci_gpu_link_info/link_widths/current_link_width", "pci/gpu_link_info/link_width/current"});
  if (width > 0) sample.pcie_width = static_cast<int>(*width);
  sample.uncorrectable_errors = SmiUncorrectableErrors(gpu);
  sample.remap_failed =
      SmiYesOrNo(gpu, {"remapped_rows/remapped_row_failure", "remapped_rows/remapping_failure_occurred"});
  sample.needs_reset = SmiYesOrNo(gpu, {"gpu_reset_status/reset_required"});
  std::string_view recovery = SmiText(gpu, {"gpu_recovery_action"});
  if (recovery.ends_with("Reset") || recovery.ends_with("Reboot")) sample.needs_reset = true;
  if (recovery == "None" && !sample.needs_reset.has_value()) sample.needs_reset = false;
  sample.lost = !gpu.find_node([](pugi::xml_node node) {
                      return std::string_view(node.value()).find("GPU is lost") != std::string_view::npos &&
                             std::string_view(node.parent().name()).find("name") == std::string_view::npos;
                    })
                     .empty();
  return sample;
}

GpuReading SmiGpu(pugi::xml_node gpu) {
  GpuReading reading = {.sample = SmiSample(gpu), .bus_id = CanonicalBusId(gpu.attribute("id").value())};
  if (auto minor = SmiNumber(gpu, {"minor_number"})) reading.minor = static_cast<int>(*minor);
  reading.memory = FromMebibytes(SmiNumber(gpu, {"fb_memory_usage/total"}).value_or(0));
  if (const std::string_view mode = SmiText(gpu, {"mig_mode/current_mig", "mig_mode/current"});
      mode == "Enabled" || mode == "Disabled" || mode == "N/A") {
    reading.mig = mode == "Enabled";
  }
  for (pugi::xml_node process : gpu.child("processes")) {
    if (SmiText(process, {"type"}).find('C') != std::string_view::npos) reading.occupied = true;
  }
  return reading;
}

// `GPU T.Limit Temp` becomes `gpu_t_limit_temp`.
std::string ElementName(std::string_view label) {
  std::string name(TrimSpace(label));
  for (char& c : name) {
    auto byte = static_cast<unsigned char>(c);
    c = std::isalnum(byte) != 0 ? static_cast<char>(std::tolower(byte)) : '_';
  }
  return name;
}

// Gives the indented text the shape of the XML, so that one reader serves both.
void BuildTreeFromText(std::string_view text, pugi::xml_node root) {
  std::vector<std::pair<size_t, pugi::xml_node>> open;
  for (std::string_view line : SplitAt(text, '\n')) {
    if (TrimSpace(line).empty()) continue;
    size_t indent = line.find_first_not_of(' ');
    while (!open.empty() && open.back().first >= indent) open.pop_back();
    if (line.starts_with("GPU ") && !CanonicalBusId(line.substr(4)).empty()) {
      open.emplace_back(0, root.append_child("gpu"));
      open.back().second.append_attribute("id") = std::string(line.substr(4)).c_str();
    } else if (!open.empty()) {
      size_t colon = line.find(':');
      pugi::xml_node node = open.back().second.append_child(ElementName(line.substr(0, colon)).c_str());
      if (colon != std::string_view::npos) node.text() = std::string(line.substr(colon + 1)).c_str();
      // The kinds of hardware slowdown are indented under it, where the XML has them beside it.
      if (std::string_view(node.name()) != "hw_slowdown") open.emplace_back(indent, node);
    }
  }
}

// From `Unable to determine the device handle for GPU1: 0000:3B:00.0: GPU is lost`, or `for GPU0000:3B:00.0: ...`.
std::vector<std::string> UnreachableBusIds(std::string_view output) {
  constexpr std::string_view kStart = "Unable to determine the device handle for GPU";
  std::vector<std::string> bus_ids;
  for (std::string_view line : SplitAt(output, '\n')) {
    if (!line.starts_with(kStart)) continue;
    if (line.find("GPU is lost") == std::string_view::npos && line.find("Unknown Error") == std::string_view::npos)
      continue;
    std::string_view id = line.substr(kStart.size(), line.find('.') - kStart.size());
    std::string bus_id = CanonicalBusId(id.substr(id.rfind(' ') + 1));
    if (!bus_id.empty()) bus_ids.push_back(bus_id);
  }
  return bus_ids;
}

}  // namespace

Reading ParseSmiReport(std::string_view output) {
  Reading reading = {.lost_bus_ids = UnreachableBusIds(output)};
  pugi::xml_document document;
  if (size_t start = output.find("<nvidia_smi_log"); start != std::string_view::npos) {
    pugi::xml_parse_result parsed = document.load_buffer(output.data() + start, output.size() - start);
    if (!parsed)
      throw SourceError(fmt::format("its XML is broken at byte {}: {}", parsed.offset, parsed.description()));
  } else {
    BuildTreeFromText(output, document.append_child("nvidia_smi_log"));
  }
  for (pugi::xml_node node : document.first_child().children("gpu")) {
    GpuReading gpu = SmiGpu(node);
    auto same = [&](const GpuReading& other) { return other.sample.uuid == gpu.sample.uuid; };
    if (IsGpuUuid(gpu.sample.uuid) && std::ranges::none_of(reading.gpus, same)) {
      reading.gpus.push_back(std::move(gpu));
    } else if (gpu.sample.lost && !gpu.bus_id.empty()) {
      reading.lost_bus_ids.push_back(gpu.bus_id);
    } else {
      reading.complete = false;
    }
  }
  // Older drivers stop at the first GPU that they cannot reach.
  if (!reading.lost_bus_ids.empty()) reading.complete = false;
  if (reading.gpus.empty() && reading.lost_bus_ids.empty()) {
    throw SourceError(fmt::format("it reports no GPU (\"{}\")", LastWords(output)));
  }
  return reading;
}

void AddSmiPartitions(std::string_view output, Reading& reading) {
  constexpr std::string_view kUuidStart = "(UUID: ";
  auto parent = reading.gpus.end();
  for (std::string_view line : SplitAt(output, '\n')) {
    const size_t at = line.find(kUuidStart);
    std::string_view uuid = at == std::string_view::npos ? "" : line.substr(at + kUuidStart.size());
    uuid = uuid.substr(0, uuid.find(')'));
    if (!uuid.starts_with("MIG-")) {
      parent = std::ranges::find_if(reading.gpus, [&](const GpuReading& gpu) { return gpu.sample.uuid == uuid; });
    } else if (parent != reading.gpus.end()) {
      parent->partitions.emplace_back(uuid);
    }
  }
}

}  // namespace muster
