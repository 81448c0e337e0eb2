#pragma once

#include "core/demux/byte_source.h"
#include "core/demux/demuxer.h"
#include "core/demux/tls_tunnel.h"

namespace mien {

// FFmpeg's demuxer, opened on a source of any kind.
class Container {
 public:
  Container(const std::string& address, SourceKind kind, const CameraOptions& camera,
            AVIOInterruptCB interrupted);

  AVFormatContext& context() const { return *context_; }
  // None for RTSP and local cameras.
  ByteSource* bytes() const { return bytes_.get(); }
  bool is_recording() const { return is_recording_; }
  // Whether FFmpeg logged an error about the start of it.
  bool complained() const { return complained_; }

 private:
  class Options;
  struct Closer {
    void operator()(AVFormatContext* context) const { avformat_close_input(&context); }
  };

  void OpenBytes(const std::string& name);
  void Connect(const std::string& address, const CameraOptions& camera);
  void OpenRtsp(std::string address, const CameraOptions& camera);
  void OpenLocalCamera(const std::string& device, const CameraOptions& camera);
  // Returns FFmpeg's code. Without `device`, the format is told from the name and the bytes.
  int Open(const std::string& name, const AVInputFormat* device, Options& options);

  AVIOInterruptCB interrupted_;
  std::unique_ptr<TlsTunnel> tunnel_;
  std::unique_ptr<ByteSource> bytes_;
  std::unique_ptr<AVFormatContext, Closer> context_;
  bool is_recording_ = false;
  bool complained_ = false;
};

}  // namespace mien
