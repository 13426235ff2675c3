#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <limits>
#include <memory>

#include "formats/document.h"

namespace muster {
namespace {

std::string ReadBytes(const std::string& path) {
  const auto close = [](std::FILE* file) {
    if (file != stdin) std::fclose(file);
  };
  const std::unique_ptr<std::FILE, decltype(close)> file(path == "-" ? stdin : std::fopen(path.c_str(), "rb"), close);
  if (!file) throw InputError(fmt::format("{}: {}", path, std::strerror(errno)));
  const auto check_size = [&](size_t size) {
    if (size > kMaxFileBytes)
      throw InputError(fmt::format("{}: larger than the limit of {} MiB", path, kMaxFileBytes >> 20));
  };
  if (path != "-" && std::fseek(file.get(), 0, SEEK_END) == 0) {
    const long size = std::ftell(file.get());
    // A directory claims the largest size, and fails below with a better message.
    if (size > 0 && size < std::numeric_limits<long>::max()) check_size(size);
    std::fseek(file.get(), 0, SEEK_SET);
  }
  std::string bytes;
  std::array<char, 1 << 16> buffer;
  while (const size_t count = std::fread(buffer.data(), 1, buffer.size(), file.get())) {
    check_size(bytes.size() + count);
    bytes.append(buffer.data(), count);
  }
  if (std::ferror(file.get()) != 0) throw InputError(fmt::format("{}: {}", path, std::strerror(errno)));
  return bytes;
}

std::string FromUtf16(std::string_view bytes, bool big_endian, const std::string& path) {
  std::u16string units(bytes.size() / 2, 0);
  for (size_t i = 0; i < units.size(); ++i) {
    const auto first = static_cast<unsigned char>(bytes[2 * i]);
    const auto second = static_cast<unsigned char>(bytes[2 * i + 1]);
    units[i] = static_cast<char16_t>(big_endian ? first << 8 | second : second << 8 | first);
  }
  try {
    if (bytes.size() % 2 == 0) return boost::locale::conv::utf_to_utf<char>(units, boost::locale::conv::stop);
  } catch (const boost::locale::conv::conversion_error&) {  // NOLINT(bugprone-empty-catch): reported below.
  }
  throw InputError(fmt::format("{}:1:1: starts as UTF-16 text but is not; save it as UTF-8", path));
}

void CheckUtf8(std::string_view text, const std::string& path) {
  namespace utf = boost::locale::utf;
  for (const char *next = text.data(), *end = next + text.size(); next != end;) {
    const char* start = next;
    const utf::code_point point = utf::utf_traits<char>::decode(next, end);
    if (point != utf::illegal && point != utf::incomplete && point != 0) continue;
    throw InputError(fmt::format("{}: byte 0x{:02x} is not text; save the file as UTF-8",
                                 PlaceInText(path, text, start - text.data()), static_cast<unsigned char>(*start)));
  }
}

}  // namespace

std::string ReadTextFile(const std::string& path) {
  std::string text = ReadBytes(path);
  // Without a byte-order mark, UTF-16 shows in the zero half of a first character that is ASCII.
  const bool half_zero = text.size() >= 2 && (text[0] == 0) != (text[1] == 0);
  if (text.starts_with("\xFE\xFF") || text.starts_with("\xFF\xFE") || half_zero) {
    text = FromUtf16(text, text[0] == '\xFE' || text[0] == 0, path);
  }
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  CheckUtf8(text, path);
  return text;
}

std::string PlaceInText(const std::string& file_name, std::string_view text, size_t offset) {
  const std::string_view before = text.substr(0, offset);
  return fmt::format("{}:{}:{}", file_name, std::ranges::count(before, '\n') + 1, before.size() - before.rfind('\n'));
}

}  // namespace muster
