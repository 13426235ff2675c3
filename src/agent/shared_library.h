#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace muster {

// A C library loaded at run time, whose functions return an int-sized status. Drivers start threads, so it stays
// loaded.
class SharedLibrary {
 public:
  // The status of a function that this version of the library lacks.
  static constexpr int kMissing = -1;

  // Throws std::runtime_error.
  explicit SharedLibrary(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw std::runtime_error(dlerror());
  }

  // The arguments' types must be exactly those of the function's parameters.
  template <typename... Arguments>
  int Call(const char* function, Arguments... arguments) const {
    void* address = dlsym(handle_, function);
    return address == nullptr ? kMissing : reinterpret_cast<int (*)(Arguments...)>(address)(arguments...);
  }

 private:
  void* handle_;
};

}  // namespace muster
