#include "agent/burn_in/burn_ins.h"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>

#include "agent/text.h"

namespace muster {
namespace {

void ReadBurnInOutcome(int status, std::string_view output, BurnInResult& result) {
  constexpr std::string_view kLabel = "throughput:";
  using enum BurnInResult::Outcome;
  result.outcome = status == 0 ? kFinished : (status >= kBurnInCannotRun && status <= 127 ? kInconclusive : kFailed);
  result.detail = fmt::format("exit status {}", status);
  if (std::string words = LastWords(output); !words.empty()) result.detail += ", " + words;
  if (size_t at = output.rfind(kLabel); at != std::string_view::npos) {
    result.throughput = LeadingNumber(output.substr(at + kLabel.size()));
  }
}

}  // namespace

void BurnIns::Start(Time now, const std::string& uuid) {
  Run& run = runs_[uuid] = {.result = {.started = now}};
  std::vector<std::string> environment = {
      "CUDA_VISIBLE_DEVICES=" + uuid, "GPU_UUID=" + uuid,
      fmt::format("BURN_IN_SECONDS={}", std::chrono::ceil<std::chrono::seconds>(duration_).count())};
  try {
    run.child = std::make_unique<Child>(command_, environment);
  } catch (const std::system_error& error) {
    ReadBurnInOutcome(kBurnInCannotRun, error.what(), run.result);
  }
}

void BurnIns::Abandon(const std::string& uuid, const std::string& why) {
  Run& run = runs_.at(uuid);
  if (!run.child) return;
  run.child.reset();
  run.result.outcome = BurnInResult::Outcome::kAbandoned;
  run.result.detail = why;
}

std::map<std::string, BurnInResult> BurnIns::Collect(Time now) {
  for (auto& [uuid, run] : runs_) {
    if (!run.child) continue;
    if (std::optional<int> status = run.child->Wait({})) {
      ReadBurnInOutcome(*status, run.child->output(), run.result);
      run.child.reset();
    } else if (now - run.result.started > duration_ + kBurnInGrace) {
      Abandon(uuid, "it was still running after " + FormatDuration(duration_ + kBurnInGrace));
      run.result.outcome = BurnInResult::Outcome::kInconclusive;
    }
  }
  std::map<std::string, BurnInResult> results;
  if (std::ranges::any_of(runs_, [](const auto& entry) { return entry.second.child != nullptr; })) return results;
  for (const auto& [uuid, run] : runs_) results[uuid] = run.result;
  runs_.clear();
  return results;
}

}  // namespace muster
