#pragma once

#include <functional>
#include <string>

namespace mien {

// How long work talks to the program that asked for it. Any thread may call these.
struct Caller {
  // Polled between frames and during waits.
  std::function<bool()> stop_requested = [] { return false; };
  // A line for the user, such as why an input is tried again.
  std::function<void(const std::string&)> note = [](const std::string&) {};
  // The share of all the files' bytes that has been analysed.
  std::function<void(double)> progress = [](double) {};
};

}  // namespace mien
