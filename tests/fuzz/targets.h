#pragma once

#include <map>
#include <string>
#include <vector>

namespace mien {

// Code that takes untrusted bytes. `run` says whether they were accepted; anything but that or an
// Error is a fault.
struct FuzzTarget {
  bool (*run)(std::string_view bytes);
  // Inputs that it accepts.
  std::vector<std::string> (*seeds)();
};

// "frame", "stream", "http", "bundle" and "manifest".
const std::map<std::string, FuzzTarget>& FuzzTargets();

}  // namespace mien
