// Kubernetes' IP, CIDR and URL libraries. They only take text apart.

#include <arpa/inet.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "cel/library/library.h"

namespace muster::cel {
namespace {

template <typename T>
T Valid(std::optional<T> parsed, Text text, std::string_view what) {
  if (!parsed) throw Error(fmt::format("\"{}\" is not {}", text, what));
  return std::move(*parsed);
}

Ip Masked(Ip address, int prefix) {
  for (uint8_t& byte : address.bytes) {
    byte &= 0xFF00U >> std::clamp(prefix, 0, 8);
    prefix -= 8;
  }
  return address;
}

bool Within(const Ip& address, const Cidr& range) {
  return Masked(address, range.prefix) == Masked(range.address, range.prefix);
}

std::optional<Ip> ParseIp(Text text) {
  constexpr Cidr kMappedIpv4{{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF}, 128}, 96};
  Ip address{.bits = text.find(':') == std::string::npos ? 32 : 128};
  const bool parsed = text.find('\0') == std::string::npos &&
                      inet_pton(address.bits == 32 ? AF_INET : AF_INET6, text.c_str(), address.bytes.data()) == 1;
  return parsed && !Within(address, kMappedIpv4) ? std::optional(address) : std::nullopt;
}

std::optional<Cidr> ParseCidr(Text text) {
  static const RE2 kCidr(R"(([^/]+)/(0|[1-9]\d*))");
  std::string host;
  int prefix = 0;
  const std::optional<Ip> address = RE2::FullMatch(text, kCidr, &host, &prefix) ? ParseIp(host) : std::nullopt;
  return address && prefix <= address->bits ? std::optional(Cidr{*address, prefix}) : std::nullopt;
}

Ip RequireIp(Text text) { return Valid(ParseIp(text), text, "an IP address"); }
Cidr RequireCidr(Text text) { return Valid(ParseCidr(text), text, "a CIDR range"); }

std::string FormatIp(const Ip& address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(address.bits == 32 ? AF_INET : AF_INET6, address.bytes.data(), text.data(), text.size());
}

bool WithinAny(const Ip& address, std::initializer_list<const char*> ranges) {
  return std::ranges::any_of(ranges, [&](const char* range) { return Within(address, RequireCidr(range)); });
}

bool Encloses(const Cidr& outer, const Cidr& inner) {
  return outer.prefix <= inner.prefix && Within(inner.address, outer);
}

void AddAddresses(Library& library) {
  library.Function("ip", [](Text text) { return RequireIp(text); });
  library.Function("isIP", [](Text text) { return ParseIp(text).has_value(); });
  library.Function("ip.isCanonical", [](Text text) { return FormatIp(RequireIp(text)) == text; });
  library.Function("string", [](const Ip& a) { return FormatIp(a); });
  library.Method("family", [](const Ip& a) -> int64_t { return a.bits == 32 ? 4 : 6; });
  library.Method("isUnspecified", [](const Ip& a) { return a == Masked(a, 0); });
  library.Method("isLoopback", [](const Ip& a) { return WithinAny(a, {"127.0.0.0/8", "::1/128"}); });
  library.Method("isLinkLocalUnicast", [](const Ip& a) { return WithinAny(a, {"169.254.0.0/16", "fe80::/10"}); });
  library.Method("isLinkLocalMulticast", [](const Ip& a) {
    return a.bits == 32 ? WithinAny(a, {"224.0.0.0/24"}) : a.bytes[0] == 0xFF && a.bytes[1] % 16 == 2;
  });
  library.Method("isGlobalUnicast", [](const Ip& a) {
    return !WithinAny(a, {"0.0.0.0/32", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4", "255.255.255.255/32", "::/127",
                          "fe80::/10", "ff00::/8"});
  });
}

void AddRanges(Library& library) {
  library.Function("cidr", [](Text text) { return RequireCidr(text); });
  library.Function("isCIDR", [](Text text) { return ParseCidr(text).has_value(); });
  library.Function("string",
                   [](const Cidr& range) { return fmt::format("{}/{}", FormatIp(range.address), range.prefix); });
  library.Method("containsIP", [](const Cidr& range, const Ip& address) { return Within(address, range); });
  library.Method("containsIP", [](const Cidr& range, Text text) { return Within(RequireIp(text), range); });
  library.Method("containsCIDR", [](const Cidr& range, const Cidr& other) { return Encloses(range, other); });
  library.Method("containsCIDR", [](const Cidr& range, Text text) { return Encloses(range, RequireCidr(text)); });
  library.Method("ip", [](const Cidr& range) { return range.address; });
  library.Method("masked", [](const Cidr& range) { return Cidr{Masked(range.address, range.prefix), range.prefix}; });
  library.Method("prefixLength", [](const Cidr& range) { return int64_t{range.prefix}; });
}

struct UrlParts {
  std::string scheme;
  std::string host;  // With its port.
  std::string hostname;
  std::string port;
  std::string path;
  std::string query;
};

// An absolute URL or an absolute path.
std::optional<UrlParts> ParseUrl(Text text) {
  static const RE2 kUrl(R"((?:([A-Za-z][A-Za-z0-9+.-]*)://(?:[^/?#@]*@)?((\[[^\]]*\]|[^/?#:\s]*)(?::(\d*))?))?)"
                        R"((/(?:[^?#%]|%[[:xdigit:]]{2})*)?(?:\?([^#]*))?(?:#.*)?)");
  UrlParts url;
  if (!RE2::FullMatch(text, kUrl, &url.scheme, &url.host, &url.hostname, &url.port, &url.path, &url.query) ||
      (url.scheme.empty() && url.path.empty())) {
    return std::nullopt;
  }
  for (char& c : url.scheme) c = static_cast<char>(std::tolower(c));
  if (url.hostname.starts_with('[')) url.hostname = url.hostname.substr(1, url.hostname.size() - 2);
  return url;
}

std::string EscapePath(Text path) {
  constexpr std::string_view kPlain = "-_.~!$&'()*+,;=:@[]/%";
  std::string escaped;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = std::isalnum(byte) != 0 || kPlain.find(c) != std::string_view::npos;
    escaped += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return escaped;
}

std::string UnescapeQuery(Text text) {
  static const RE2 kEscape("%([[:xdigit:]]{2})");
  std::string plain;
  for (re2::StringPiece rest = text; !rest.empty();) {
    int byte = 0;
    if (!RE2::Consume(&rest, kEscape, RE2::Hex(&byte))) {
      byte = rest[0] == '+' ? ' ' : static_cast<unsigned char>(rest[0]);
      rest.remove_prefix(1);
    }
    plain.push_back(static_cast<char>(byte));
  }
  return plain;
}

Map QueryValues(Text query) {
  static const RE2 kPair("&*([^&=]+)=?([^&]*)");
  std::map<std::string, List> by_key;
  std::string key;
  std::string value;
  for (re2::StringPiece rest = query; RE2::Consume(&rest, kPair, &key, &value);) {
    by_key[UnescapeQuery(key)].emplace_back(UnescapeQuery(value));
  }
  return {{by_key.begin(), by_key.end()}};
}

void AddUrls(Library& library) {
  library.Function("url", [](Text text) {
    Valid(ParseUrl(text), text, "a URL");
    return Url{text};
  });
  library.Function("isURL", [](Text text) { return ParseUrl(text).has_value(); });
  library.Method("getScheme", [](const Url& url) { return ParseUrl(url.text)->scheme; });
  library.Method("getHost", [](const Url& url) { return ParseUrl(url.text)->host; });
  library.Method("getHostname", [](const Url& url) { return ParseUrl(url.text)->hostname; });
  library.Method("getPort", [](const Url& url) { return ParseUrl(url.text)->port; });
  library.Method("getEscapedPath", [](const Url& url) { return EscapePath(ParseUrl(url.text)->path); });
  library.Method("getQuery", [](const Url& url) { return QueryValues(ParseUrl(url.text)->query); });
}

}  // namespace

void AddNetwork(Library& library) {
  AddAddresses(library);
  AddRanges(library);
  AddUrls(library);
}

}  // namespace muster::cel
