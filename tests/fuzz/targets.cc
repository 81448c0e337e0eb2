#include "tests/fuzz/targets.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/delimited_message_util.h>

#include <sstream>

#include "core/base/sha256.h"
#include "core/demux/demuxer.h"
#include "core/media/jpeg.h"
#include "core/media/picture.h"
#include "core/model/bundle.h"
#include "core/session/messages.h"
#include "mien/v1/bundle.pb.h"
#include "tests/fuzz/http_target.h"
#include "tests/support/recording_transport.h"
#include "tests/support/scenes.h"
#include "trainer/data/manifest.h"
#include "trainer/fit/recipe.h"

namespace mien {
namespace {

// Small, so that a run takes milliseconds.
constexpr int64_t kFuzzPixels = 40'000;

const cv::Mat1b& SmallFace() {
  static const cv::Mat1b kFace = Scene({{.centre = {48, 48}, .width = 64}}, {96, 96});
  return kFace;
}

const ScratchFolder& Scratch() {
  static const ScratchFolder kFolder;
  return kFolder;
}

// The small face as ffmpeg encodes it.
Path Encoded(const char* name, const char* options) {
  WriteFile(Scratch().path() / "face.jpg", EncodeJpeg(SmallFace(), 80));
  const std::string command = fmt::format("cd '{}' && ffmpeg -v error -y -loop 1 -i face.jpg {} {}",
                                          Scratch().path().string(), options, name);
  if (std::system(command.c_str()) != 0) throw std::runtime_error("ffmpeg failed");
  return Scratch().path() / name;
}

bool Accepts(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const Error&) {
    return false;
  }
}

bool RunFrame(std::string_view bytes) {
  return Accepts([&] {
    Analyzer(DefaultModel(), {}).Analyze(DecodePicture(bytes, {.max_pixels = kFuzzPixels}));
  });
}

std::vector<std::string> FrameSeeds() {
  return {EncodeJpeg(SmallFace(), 60),
          ReadFile(Encoded("colour.jpg", "-frames 1 -pix_fmt yuvj420p")),
          ReadFile(Encoded("palette.png", "-frames 1 -pix_fmt pal8")),
          ReadFile(Encoded("deep.png", "-frames 1 -s 20x9 -pix_fmt rgba64be"))};
}

// Length-delimited AnalyzeRequests.
bool RunStream(std::string_view bytes) {
  static Engine engine(DefaultBundlePath(), {.pixels = kFuzzPixels}, 1);
  RecordingTransport client(engine);
  google::protobuf::io::ArrayInputStream input(bytes.data(), static_cast<int>(bytes.size()));
  for (v1::AnalyzeRequest request;
       google::protobuf::util::ParseDelimitedFromZeroCopyStream(&request, &input, nullptr);
       request.Clear()) {
    client.Send(request);
  }
  client.Send(std::nullopt);
  const Ending ending = client.AwaitEnd();
  if (ending.code == Ending::kInternal) throw std::runtime_error(ending.message);
  return ending.code == Ending::kOk;
}

std::vector<std::string> StreamSeeds() {
  std::vector<std::vector<v1::AnalyzeRequest>> streams(1, std::vector<v1::AnalyzeRequest>(3));
  v1::Options options;
  options.set_landmarks(true);
  options.set_min_face_pixels(50);
  options.add_action_units(12);
  v1::Region& region = *options.add_regions();
  region.set_name("a");
  region.mutable_box()->set_width(90);
  region.mutable_box()->set_height(90);
  region.add_baseline()->set_action_unit(12);
  *streams[0][0].mutable_config()->mutable_options() = options;
  streams[0][0].mutable_config()->mutable_selection()->set_frames_per_second(30);
  streams[0][1].mutable_picture()->set_encoded(EncodeJpeg(SmallFace(), 40));
  v1::RawPixels& raw = *streams[0][2].mutable_picture()->mutable_raw();
  streams[0][2].mutable_picture()->set_timestamp_us(50'000);
  raw.set_format(v1::PIXEL_FORMAT_RGB);
  raw.set_width(2);
  raw.set_height(2);
  raw.set_data("twelve bytes");
  for (const char* codec :
       {"libx264", "libx265 -x265-params log-level=none", "libvpx", "libvpx-vp9", "mjpeg"}) {
    Demuxer demuxer(Encoded(
        "clip.mkv", fmt::format("-frames 4 -pix_fmt yuv420p -strict -1 -c:v {}", codec).c_str()));
    std::vector<v1::AnalyzeRequest>& stream = streams.emplace_back(1);
    *stream[0].mutable_config()->mutable_video() =
        ToMessage(demuxer.format()).value_or(v1::VideoFormat());
    while (const std::optional<Packet> packet = demuxer.Next())
      ToMessage(*packet, stream.emplace_back());
  }
  std::vector<std::string> seeds;
  for (const std::vector<v1::AnalyzeRequest>& stream : streams) {
    std::ostringstream bytes;
    for (const v1::AnalyzeRequest& request : stream)
      google::protobuf::util::SerializeDelimitedToOstream(request, &bytes);
    seeds.push_back(bytes.str());
  }
  return seeds;
}

// The bytes are laid over a sound bundle's contents and given a right checksum, so that they get
// past it. A message's later fields replace or extend its earlier ones.
bool RunBundle(std::string_view bytes) {
  static const std::string kSound = SerializeBundle({.faces = DefaultModel()->faces()});
  v1::bundle::File file;
  file.ParseFromString(kSound);
  file.mutable_contents()->append(bytes);
  file.set_checksum(Sha256(file.contents()));
  return Accepts([&] {
    Analyzer(std::make_shared<const Model>("fuzzed", ParseBundle(file.SerializeAsString())), {})
        .Analyze({SmallFace()});
  });
}

std::vector<std::string> BundleSeeds() {
  Bundle bundle{.faces = DefaultModel()->faces(),
                .features = {{FeatureKind::kShape, {3}}, {FeatureKind::kGabor, {1, 9, 0.5F}}, {}}};
  const Projection::Pointer linear =
      Projection::Chain(Projection::Chain({}, Selection{{{1, 4}}}),
                        LinearMap{Matrix::Random(2, 3), RowVector::Ones(2)});
  bundle.classifiers = {{Projection::Chain(linear, KernelMap{References(Matrix::Random(3, 2)), 1}),
                         RowVector::Ones(3)},
                        {Projection::Chain(linear, NeighbourMap{References(Matrix::Random(4, 2)),
                                                                Matrix::Random(4, 1), 2}),
                         RowVector::Ones(1)}};
  bundle.action_units = {{.number = 1, .knot_log_odds = {0, 1}, .knot_intensities = {0, 3}},
                         {.number = 2}};
  v1::bundle::File file;
  file.ParseFromString(SerializeBundle(bundle));
  v1::bundle::Contents contents;
  contents.ParseFromString(file.contents());

  contents.clear_seen_pictures();
  contents.mutable_alignment()->clear_mean();
  contents.mutable_detector()->clear_layers();
  contents.mutable_face_network()->clear_layers();
  contents.mutable_face_network()->clear_mean();
  contents.mutable_face_network()->clear_action_units();
  const std::string whole = contents.SerializeAsString();
  contents.clear_rules();
  return {contents.SerializeAsString(), whole};
}

// Recipes are as much users' text as manifests are.
bool RunManifest(std::string_view bytes) {
  WriteFile(Scratch().path() / "manifest.csv", bytes);
  return Accepts([&] { ReadManifest(Scratch().path() / "manifest.csv"); }) ||
         Accepts([&] { ParseRecipe(bytes); });
}

std::vector<std::string> ManifestSeeds() {
  return {
      "path,subject,frame,face_x,face_y,AU12_c,AU4_r\na.mp4,s1,3,10.5,20,1,2.5\n\"b,c.png\",s2,,,,"
      "NA,0\n",
      "\xEF\xBB\xBFTitle\r\n\r\nPath;Subject;au 1\r\nx\\y.jpg;1;TRUE\r\n;;\r\n",
      "method { features: [SIFT, SHAPE] c: 1 } action_unit { number: 4 } region { name: 'a' point "
      "{ from: 3 } }"};
}

}  // namespace

const std::map<std::string, FuzzTarget>& FuzzTargets() {
  static const std::map<std::string, FuzzTarget> kTargets = {
      {"frame", {RunFrame, FrameSeeds}},
      {"stream", {RunStream, StreamSeeds}},
      {"http", HttpTarget()},
      {"bundle", {RunBundle, BundleSeeds}},
      {"manifest", {RunManifest, ManifestSeeds}}};
  return kTargets;
}

}  // namespace mien
