#include "objects/writes/privacy.h"

#include <algorithm>
#include <array>

namespace muster {

std::string HideOtherNamespaces(std::string_view text, std::string_view ns) {
  constexpr std::array<std::string_view, 5> kNouns = {"gang", "pod", "reservation", "claim", "queue"};
  if (ns.empty() || text.find('/') == std::string_view::npos) return std::string(text);
  // Only a reclaim names the queues of others. Elsewhere it is the job's own, wherever Koordinator keeps that.
  const bool hides_queues = text.find("Reclaimed for") != std::string_view::npos;
  std::string shown;
  std::string_view previous;
  for (size_t at = 0; at < text.size();) {
    const std::string_view word = text.substr(at, text.find(' ', at) - at);
    at += word.size() + 1;
    const std::string_view prefix = word.substr(0, word.find('/'));
    // The prefix of a resource name or a label has a dot, which a namespace cannot.
    const bool foreign = prefix.size() < word.size() && prefix != ns && prefix.find('.') == std::string_view::npos;
    const std::string_view noun = previous.substr(previous.starts_with('(') ? 1 : 0);
    if (foreign && std::ranges::count(kNouns, noun) > 0 && (hides_queues || noun != "queue")) {
      shown.insert(shown.size() - noun.size() - 1, "a ");
      shown += "of another namespace";
      shown += word.substr(word.find_last_not_of(".,:;)") + 1);
    } else {
      shown += word;
    }
    if (at <= text.size()) shown += ' ';
    previous = word;
  }
  return shown;
}

}  // namespace muster
