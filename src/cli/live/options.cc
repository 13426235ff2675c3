#include "cli/live/options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <span>
#include <utility>

#include "formats/table.h"

namespace muster {
namespace {

bool notes_silenced = false;

}  // namespace

void LiveOptions::AddTo(Flags& flags, std::string namespace_help, std::vector<std::string> formats) {
  flags.Add("--kubeconfig", source.kubeconfig, "Default: $KUBECONFIG, then ~/.kube/config").ValueName("FILE");
  flags.Add("--context", source.context, "The kubeconfig context to use").ValueName("NAME");
  flags.Add("-n,--namespace", ns, std::move(namespace_help)).ValueName("NAME");
  flags.Add("--scheduler-name", scheduler_names, "A schedulerName that Muster answers to; repeatable")
      .ValueName("NAME");
  flags.Add("--config", config, "Default: the settings that the scheduler has published").ValueName("FILE");
  flags.Add("-o,--output", output, "The format of the result").OneOf(std::move(formats));
}

std::string Abridged(const std::vector<std::string>& names, size_t total) {
  constexpr size_t kMostNamed = 8;
  const size_t shown = std::min(names.size(), kMostNamed);
  return fmt::format("{}{}", fmt::join(std::span(names).first(shown), ", "),
                     total > shown ? fmt::format(" and {} more", total - shown) : "");
}

void PrintNote(std::string_view note) {
  if (!notes_silenced) fmt::print(stderr, "note: {}\n", Printable(note));
}

void SilenceNotes() { notes_silenced = true; }

void PrintJsonLine(std::string_view json) {
  if (json.ends_with('\n')) json.remove_suffix(1);
  std::string line;
  for (size_t i = 0; i < json.size(); ++i) {
    const bool c1 = json[i] == '\xC2' && i + 1 < json.size() && (json[i + 1] & 0xE0) == 0x80;  // U+0080 to U+009F.
    if (c1) ++i;
    if (c1 || json[i] == '\x7F') {
      line += fmt::format("\\u{:04x}", static_cast<unsigned char>(json[i]));
    } else {
      line += json[i];
    }
  }
  fmt::print("{}\n", line);
}

}  // namespace muster
