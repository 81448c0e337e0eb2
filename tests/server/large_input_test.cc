#include <gmock/gmock.h>
#include <opencv2/imgproc.hpp>

#include "core/base/error.h"
#include "core/media/jpeg.h"
#include "core/media/picture.h"
#include "mien/v1/analysis.pb.h"
#include "server/stream/wire.h"
#include "tests/support/scenes.h"

namespace mien {
namespace {

TEST(Jpeg, IsDecodedOnlyAsFinelyAsTheLeastFaceNeeds) {
  const std::string jpeg = EncodeJpeg(Scene({{.width = 400}}, {808, 640}), 90);
  const Frame whole = DecodePicture(jpeg);
  for (const auto& [least_face, reduction] :
       {std::pair(0, 1), {199, 1}, {200, 2}, {799, 4}, {5000, 8}}) {
    int64_t admitted = 0;
    const auto admit = [&](int64_t bytes) { admitted = bytes; };
    const Frame frame = DecodePicture(jpeg, {.admit = admit, .min_face_pixels = least_face});
    EXPECT_EQ(frame.reduction, reduction);
    EXPECT_EQ(frame.size(), whole.size());
    EXPECT_GE(admitted, frame.pixels.total());
    EXPECT_LE(admitted, 4 * frame.pixels.total());
    cv::Mat expected;
    cv::resize(whole.pixels, expected, whole.size() / reduction, 0, 0, cv::INTER_AREA);
    EXPECT_LT(cv::norm(frame.pixels, expected, cv::NORM_L1), expected.total());
  }
}

TEST(Jpeg, AReducedPictureIsTurnedWithItsSize) {
  using std::string_view_literals::operator""sv;
  std::string jpeg = EncodeJpeg(Scene({}, {801, 640}), 90);
  jpeg.insert(2,
              "\xFF\xE1\0\x22"
              "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"sv);
  const Frame frame = DecodePicture(jpeg, {.min_face_pixels = 200});
  EXPECT_EQ(frame.size(), cv::Size(640, 801));
  EXPECT_EQ(frame.pixels.size(), cv::Size(320, 401));
}

TEST(ParseRequest, ReadsAMessageFromAnyPieces) {
  v1::AnalyzeRequest sent;
  sent.mutable_picture()->set_id(7);
  sent.mutable_picture()->mutable_raw()->set_data(std::string(300, 'x'));
  const std::string text = sent.SerializeAsString();
  const std::string_view bytes = text;
  for (size_t at = 1; at < bytes.size(); ++at) {
    v1::AnalyzeRequest read;
    ParseRequest(std::array{bytes.substr(0, at), bytes.substr(at)}, read);
    EXPECT_EQ(read.SerializeAsString(), bytes);
    EXPECT_THROW(ParseRequest(bytes.substr(0, at), read), Error);
  }
}

TEST(ParseRequest, RefusesMessagesThatWouldSwell) {
  std::array<v1::AnalyzeRequest, 3> requests;
  for (int i = 0; i < 200'000; ++i) {
    requests[0].mutable_config()->mutable_options()->add_regions();
    requests[1].mutable_config()->mutable_options()->add_action_units(1);
    v1::Picture::GetReflection()
        ->MutableUnknownFields(requests[2].mutable_picture())
        ->AddVarint(99, 0);
  }
  for (v1::AnalyzeRequest& request : requests)
    EXPECT_THROW(ParseRequest(request.SerializeAsString(), request), LimitError);
}

}  // namespace
}  // namespace mien
