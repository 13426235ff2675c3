#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

std::string_view TrimSpace(std::string_view text);
// Keeps empty parts.
std::vector<std::string_view> SplitAt(std::string_view text, char separator);

// The number that starts `38 C` or `16x`. Nothing for `N/A`, and for what is too large to be a reading.
std::optional<double> LeadingNumber(std::string_view text);

// `0000:a8:00` for NVML's `00000000:A8:00.0` and the kernel's `0000:a8:00`. Empty for other text.
std::string CanonicalBusId(std::string_view text);

// With `?` for each byte that is not printable ASCII, so that it is safe in JSON and in a log.
std::string PlainAscii(std::string_view text);

// The last line that has any text, cut short and in plain ASCII: fit to quote in a message.
std::string LastWords(std::string_view output);

}  // namespace muster
