#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace muster {

// Both as PEM.
struct ServingCertificate {
  std::string certificate;
  std::string key;
};

// Self-signed, for a DNS name or an IP address. Throws std::runtime_error.
ServingCertificate MakeServingCertificate(const std::string& host, std::chrono::seconds lifetime);
// Whether it is well-formed, matches its key, is for this host and will still be valid after `margin`.
bool ServesFor(const ServingCertificate& pair, const std::string& host, std::chrono::seconds margin);
bool IsCertificate(std::string_view pem);

// 128 unguessable bits, in hexadecimal.
std::string RandomToken();

}  // namespace muster
