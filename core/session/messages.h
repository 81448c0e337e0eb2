#pragma once

#include "core/analysis/analyzer.h"
#include "core/media/frame_selection.h"
#include "core/media/packet.h"
#include "core/media/picture.h"
#include "mien/v1/analysis.pb.h"

// Between the service's messages and the core's types. What a client sent is checked on the way in.
namespace mien {

Baseline FromMessage(const google::protobuf::RepeatedPtrField<v1::Baseline>& entries);
AnalyzerOptions FromMessage(const v1::Options& options, int most_faces);
VideoFormat FromMessage(const v1::VideoFormat& format);
FrameSelector FromMessage(const v1::FrameSelection& selection);
// These may point into the message.
Packet FromMessage(const v1::Packet& packet);
Packet FromMessage(const v1::Jump& jump);
Frame FromMessage(const v1::Picture& picture, const DecodeOptions& options);
RawFormat FromMessage(v1::PixelFormat format);

// Nothing for a codec that the service does not decode.
std::optional<v1::VideoFormat> ToMessage(const VideoFormat& format);
void ToMessage(const Packet& packet, v1::AnalyzeRequest& request);
// With the AUs that `analyzer` reports.
v1::ModelInfo ToMessage(const Analyzer& analyzer);
void ToMessage(const FaceResult& face, const Analyzer& analyzer, const v1::Options& options,
               v1::Face& message);

}  // namespace mien
