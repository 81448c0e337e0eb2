#pragma once

#include <functional>
#include <memory>
#include <string>

#include "core/demux/camera_options.h"

namespace mien {

// Carries one connection from a port of this machine to a camera, over TLS. FFmpeg's own rtsps
// cannot be made to check a certificate before version 8, so it speaks plain RTSP to this port.
class TlsTunnel {
 public:
  // Returns once the certificate has been checked, and throws if it is not trusted.
  TlsTunnel(const std::string& host, int port, const CameraOptions& options,
            const std::function<bool()>& interrupted);
  ~TlsTunnel();

  // On 127.0.0.1.
  int port() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace mien
