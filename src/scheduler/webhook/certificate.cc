#include "scheduler/webhook/certificate.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <array>
#include <ctime>
#include <memory>
#include <stdexcept>

namespace muster {
namespace {

template <typename T>
using SslPointer = std::unique_ptr<T, void (*)(T*)>;

void RequireSsl(bool succeeded) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  throw std::runtime_error(fmt::format("cannot make a certificate: {}", reason != nullptr ? reason : "unknown error"));
}

template <typename T>
SslPointer<T> FromPem(std::string_view pem, T* (*read)(BIO*, T**, pem_password_cb*, void*), void (*free)(T*)) {
  const SslPointer<BIO> bio(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free_all);
  // Without a callback, OpenSSL asks the terminal for the password of an encrypted key.
  SslPointer<T> parsed(
      bio ? read(bio.get(), nullptr, [](char*, int, int, void*) { return 0; }, nullptr) : nullptr, free);
  ERR_clear_error();
  return parsed;
}

template <typename Write>
std::string ToPem(Write write) {
  const SslPointer<BIO> bio(BIO_new(BIO_s_mem()), BIO_free_all);
  RequireSsl(bio && write(bio.get()) == 1);
  BUF_MEM* memory = nullptr;
  BIO_get_mem_ptr(bio.get(), &memory);
  return {memory->data, memory->length};
}

bool IsIpAddress(const std::string& host) {
  return SslPointer<ASN1_OCTET_STRING>(a2i_IPADDRESS(host.c_str()), ASN1_OCTET_STRING_free) != nullptr;
}

void AddExtension(X509& certificate, int kind, const std::string& value) {
  const SslPointer<X509_EXTENSION> extension(X509V3_EXT_conf_nid(nullptr, nullptr, kind, value.c_str()),
                                             X509_EXTENSION_free);
  RequireSsl(extension && X509_add_ext(&certificate, extension.get(), -1) == 1);
}

}  // namespace

ServingCertificate MakeServingCertificate(const std::string& host, std::chrono::seconds lifetime) {
  constexpr int kClockSkewSeconds = 3600;
  const SslPointer<EVP_PKEY> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const SslPointer<X509> owned(X509_new(), X509_free);
  X509* const certificate = owned.get();
  RequireSsl(key && owned);
  // Each has a name of its own, as two are trusted at once.
  const std::string subject = "muster-" + RandomToken();
  X509_NAME* const name = X509_get_subject_name(certificate);
  RequireSsl(X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC,
                                        reinterpret_cast<const unsigned char*>(subject.c_str()), -1, -1, 0) == 1);
  RequireSsl(X509_set_version(certificate, X509_VERSION_3) == 1 && X509_set_issuer_name(certificate, name) == 1 &&
             ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) == 1 &&
             X509_set_pubkey(certificate, key.get()) == 1);
  RequireSsl(X509_gmtime_adj(X509_getm_notBefore(certificate), -kClockSkewSeconds) != nullptr &&
             X509_gmtime_adj(X509_getm_notAfter(certificate), lifetime.count()) != nullptr);
  AddExtension(*certificate, NID_subject_alt_name, (IsIpAddress(host) ? "IP:" : "DNS:") + host);
  AddExtension(*certificate, NID_ext_key_usage, "serverAuth");
  RequireSsl(X509_sign(certificate, key.get(), EVP_sha256()) > 0);
  return {ToPem([&](BIO* bio) { return PEM_write_bio_X509(bio, certificate); }), ToPem([&](BIO* bio) {
            return PEM_write_bio_PrivateKey(bio, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

bool ServesFor(const ServingCertificate& pair, const std::string& host, std::chrono::seconds margin) {
  const SslPointer<X509> certificate = FromPem(pair.certificate, PEM_read_bio_X509, X509_free);
  const SslPointer<EVP_PKEY> key = FromPem(pair.key, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  if (!certificate || !key) return false;
  std::time_t until = std::time(nullptr) + margin.count();
  const int named = IsIpAddress(host) ? X509_check_ip_asc(certificate.get(), host.c_str(), 0)
                                      : X509_check_host(certificate.get(), host.data(), host.size(), 0, nullptr);
  const bool serves = named == 1 && X509_check_private_key(certificate.get(), key.get()) == 1 &&
                      X509_cmp_time(X509_get0_notAfter(certificate.get()), &until) > 0;
  ERR_clear_error();
  return serves;
}

bool IsCertificate(std::string_view pem) { return FromPem(pem, PEM_read_bio_X509, X509_free) != nullptr; }

std::string RandomToken() {
  std::array<unsigned char, 16> bytes{};
  RequireSsl(RAND_bytes(bytes.data(), static_cast<int>(bytes.size())) == 1);
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace muster
