#pragma once

#include <string>

#include "core/base/files.h"

namespace mien {

// What is left empty stays as the camera has it.
struct CameraOptions {
  // Of a local camera: "1280x720".
  std::string size;
  double frames_per_second = 0;
  // FFmpeg's name for a codec or pixel format: "mjpeg", "yuyv422".
  std::string format;

  // Trusted in place of the system's authorities. It may be the camera's own certificate.
  Path ca_file;
  // Sends the password to whoever answers.
  bool insecure = false;
};

}  // namespace mien
