#include <gmock/gmock.h>
#include <sys/stat.h>

#include <csignal>
#include <cstdlib>
#include <map>
#include <random>
#include <thread>

#include "core/base/error.h"
#include "core/demux/frame_reader.h"
#include "tests/support/scenes.h"

namespace mien {
namespace {

constexpr size_t kFrameCount = 60;

// What a format has no way to show. docs/inputs.md lists the same, and the cuts exactly between
// two of a container's units, which no seed here hits.
enum Blindness : uint8_t {
  kNone = 0,
  kAnyCut = 1,
  kHole = 2,
  // The loss shows, but not which frames beside it have the wrong time.
  kTimesNearLostPacks = 4,
};

struct Pair {
  const char* file;
  const char* flags;
  int blind = kNone;
  bool pipes = true;
};

void PrintTo(const Pair& pair, std::ostream* out) { *out << pair.file; }

constexpr const char* kHevc =
    "-c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=10:pools=none";
const std::vector<Pair> kPairs = {
    {"h264.mp4", "-c:v libx264 -movflags faststart"},
    {"hevc.mov", kHevc, kNone, false},
    {"fragments.mp4", "-c:v libx264 -movflags frag_keyframe+empty_moov"},
    {"h264.mkv", "-c:v libx264"},
    {"vp9.webm", "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -b:v 400k"},
    {"live.webm", "-c:v libvpx -deadline realtime -b:v 400k -live 1"},
    {"h264.ts", "-c:v libx264"},
    {"hevc.m2ts", kHevc},
    {"mpeg2.mpg", "-c:v mpeg2video -q:v 3 -bf 2", kTimesNearLostPacks},
    {"mjpeg.avi", "-c:v mjpeg -q:v 5"},
    {"mpeg4.avi", "-c:v mpeg4 -q:v 3"},
    {"mpeg2.mxf", "-c:v mpeg2video -q:v 3 -ar 48000"},
    {"h264.flv", "-c:v libx264"},
    {"wmv2.wmv", "-c:v wmv2 -q:v 3"},
    {"theora.ogv", "-c:v libtheora -q:v 7"},
    {"vp8.ivf", "-an -c:v libvpx -deadline realtime -b:v 400k"},
    {"ffv1.nut", "-c:v ffv1", kAnyCut},
    {"raw.y4m", "-an"},
    {"raw.h264", "-an -c:v libx264", kAnyCut | kHole},
};

struct Reading {
  struct Row {
    uint64_t number;
    int64_t timestamp_us;
    size_t picture;
  };
  std::vector<Row> rows;
  std::string failure;
};

Reading ReadAll(const Path& path, SourceKind kind) {
  Reading reading;
  reading.failure = FailureOf([&] {
    Demuxer demuxer(path, kind);
    FrameReader reader(demuxer);
    while (const std::optional<Frame> frame = reader.Next()) {
      const cv::Mat pixels = frame->pixels.clone();
      const std::string_view bytes(pixels.ptr<char>(), pixels.total());
      reading.rows.push_back(
          {frame->number, frame->timestamp_us, std::hash<std::string_view>()(bytes)});
    }
  });
  return reading;
}

class Recordings : public testing::Test {
 protected:
  // Two seconds with sound. Noise makes every frame unlike the others.
  std::string Encode(const std::string& file, const std::string& flags) const {
    const Path path = folder_.path() / file;
    const std::string command = fmt::format(
        "ffmpeg -v error -nostdin -y -f lavfi -i testsrc2=96x64:30:2,noise=alls=20:allf=t -f lavfi "
        "-i sine=d=2 -threads 1 -pix_fmt yuv420p -g 10 {} '{}'",
        flags, path.string());
    EXPECT_EQ(std::system(command.c_str()), 0) << command;
    return ReadFile(path);
  }

  Reading Read(const std::string& file, const std::string& bytes, bool piped = false) const {
    const Path path = folder_.path() / (piped ? "pipe" : "changed_" + file);
    if (!piped) {
      WriteFile(path, bytes);
      return ReadAll(path, SourceKind::kFile);
    }
    mkfifo(path.c_str(), 0600);
    std::signal(SIGPIPE, SIG_IGN);
    const std::jthread writer([&] {
      const File pipe = OpenFile(path, "wb");
      std::fwrite(bytes.data(), 1, bytes.size(), pipe.get());
    });
    return ReadAll(path, SourceKind::kPipe);
  }

 private:
  ScratchFolder folder_;
};

// Frames that came out exactly as from the whole file must be where they were in it.
void ExpectTrueTimes(const Reading& reading, const Reading& whole) {
  std::map<size_t, int64_t> times;
  for (const Reading::Row& row : whole.rows) times[row.picture] = row.timestamp_us;
  std::optional<Reading::Row> before;
  for (const Reading::Row& row : reading.rows) {
    if (before) {
      ASSERT_GT(row.timestamp_us, before->timestamp_us);
      ASSERT_GT(row.number, before->number);
    }
    // A decoder may repeat a picture in place of a damaged one.
    if (const auto time = times.extract(row.picture)) {
      ASSERT_NEAR(row.timestamp_us, time.mapped(), 1500) << "frame " << row.number;
    }
    before = row;
  }
}

// Cut, with zeros, or with bytes removed.
std::string Harmed(std::string bytes, int kind, size_t at, size_t size) {
  if (kind == 0) bytes.resize(at);
  if (kind == 1) bytes.replace(at, size, size, '\0');
  if (kind == 2) bytes.erase(at, size);
  return bytes;
}

void ExpectNoSilentLoss(const Pair& pair, const Reading& reading, const Reading& whole, bool is_cut,
                        bool lacks_whole_packs) {
  if ((pair.blind & (is_cut ? kAnyCut : kHole)) != 0) return;
  if ((pair.blind & kTimesNearLostPacks) == 0 || !lacks_whole_packs)
    ExpectTrueTimes(reading, whole);
  if (reading.failure.empty()) {
    EXPECT_EQ(reading.rows.size(), kFrameCount);
  }
}

class Damage : public Recordings, public testing::WithParamInterface<Pair> {};

TEST_P(Damage, NoFrameIsLostInSilence) {
  const Pair& pair = GetParam();
  const std::string bytes = Encode(pair.file, pair.flags);
  const char* asked = std::getenv("MIEN_DAMAGE_TRIALS");
  const int trials = asked != nullptr ? std::atoi(asked) : 30;
  int reported = 0;
  for (const bool piped : {false, true}) {
    if (piped && !pair.pipes) continue;
    const Reading whole = Read(pair.file, bytes, piped);
    ASSERT_EQ(whole.failure, "");
    ASSERT_EQ(whole.rows.size(), kFrameCount);
    std::mt19937 random(piped ? 1 : 2);
    for (int trial = 0; trial < trials; ++trial) {
      const size_t at = 1 + random() % (bytes.size() - 1);
      const size_t size = std::min<size_t>(512 << random() % 6, bytes.size() - at);
      const char* harm = std::array{"cut", "zeros", "removed"}[trial % 3];
      SCOPED_TRACE(fmt::format("{}{} at {} of {}, {} bytes", piped ? "piped, " : "", harm, at,
                               bytes.size(), size));
      const Reading reading = Read(pair.file, Harmed(bytes, trial % 3, at, size), piped);
      reported += reading.failure.empty() ? 0 : 1;
      const bool is_cut = trial % 3 == 0 || at + size == bytes.size();
      ExpectNoSilentLoss(pair, reading, whole, is_cut, trial % 3 == 2 && size % 2048 == 0);
    }
  }
  EXPECT_GT(reported, 0);
}

INSTANTIATE_TEST_SUITE_P(Pairs, Damage, testing::ValuesIn(kPairs));

TEST_F(Recordings, FramesAfterAHoleKeepTheirNumbers) {
  for (const char* name :
       {"h264.mp4", "h264.mkv", "h264.ts", "hevc.m2ts", "mjpeg.avi", "mpeg4.avi"}) {
    SCOPED_TRACE(name);
    const auto pair = std::ranges::find(kPairs, std::string_view(name), &Pair::file);
    std::string bytes = Encode(name, pair->flags);
    bytes.replace(bytes.size() / 3, bytes.size() / 10, bytes.size() / 10, '\0');
    const Reading reading = Read(name, bytes);
    EXPECT_THAT(reading.failure, testing::HasSubstr("damaged"));
    ASSERT_LT(reading.rows.size(), kFrameCount);
    EXPECT_EQ(reading.rows.back().number, kFrameCount);
  }
}

TEST_F(Recordings, TimesGoOnThroughAJoint) {
  for (const auto& [name, flags] :
       {std::pair("a.ts", "-c:v libx264"), {"a.m2ts", kHevc}, {"a.mpg", "-q:v 3 -bf 2"}}) {
    // The second starts at the same time, earlier than MPEG's clock can wrap, and hours later.
    for (const auto& [first, second] : {std::pair(0, 0), {500, 0}, {0, 9000}}) {
      SCOPED_TRACE(fmt::format("{} from {} and {}", name, first, second));
      const Reading reading =
          Read(name, Encode(name, fmt::format("{} -output_ts_offset {}", flags, first)) +
                         Encode(name, fmt::format("{} -output_ts_offset {}", flags, second)));
      EXPECT_EQ(reading.failure, "");
      ASSERT_EQ(reading.rows.size(), 2 * kFrameCount);
      for (const Reading::Row& row : reading.rows)
        ASSERT_NEAR(row.timestamp_us, static_cast<double>(row.number - 1) * 1e6 / 30, 100);
    }
  }
}

TEST_F(Recordings, AJoinedFileIsReadWholeOrRefused) {
  for (const Pair& pair : kPairs) {
    const std::string bytes = Encode(pair.file, pair.flags);
    const Reading reading = Read(pair.file, bytes + bytes);
    EXPECT_TRUE(reading.rows.size() == 2 * kFrameCount || !reading.failure.empty())
        << pair.file << ": " << reading.rows.size();
  }
}

TEST_F(Recordings, APipeCannotGoBackForTheFrames) {
  EXPECT_THAT(Read("a.mp4", Encode("a.mp4", "-c:v libx264"), true).failure,
              testing::HasSubstr("as a file"));
}

TEST_F(Recordings, OddButWholeFilesAreNotCalledDamaged) {
  const std::string gaps = "-vf \"select='lt(n,20)+not(mod(n,9))'\" -vsync vfr -c:v libx264";
  const std::vector<std::pair<std::string, std::string>> files = {
      {"gaps.ts", gaps},
      {"gaps.mkv", gaps},
      {"gaps.avi", gaps},
      {"gaps.flv", gaps},
      {"padded.ts", "-c:v libx264 -muxrate 2M"},
      {"fields.ts", "-c:v libx264 -flags +ildct"},
      {"stripes.ts", "-c:v libx264 -x264-params intra-refresh=1"},
      {"open.mp4", "-c:v libx264 -x264-params open-gop=1 -movflags faststart"},
      {"vcd.mpg", "-target pal-vcd"},
      {"dvd.vob", "-target ntsc-dvd -t 0.5"},
      // A column of MPEG-TS's sync byte, as far apart as its packets.
      {"column.y4m", "-an -vf \"scale=188:64,geq=lum='71*eq(X,5)':cb=128:cr=128\" -t 0.3"},
      {"tape.dv", "-target pal-dv -t 0.3"},
      {"unseekable.avi", "-c:v mjpeg -seekable 0"},
      {"unseekable.wmv", "-seekable 0"},
      {"unseekable.mkv", "-c:v libx264 -seekable 0"},
      {"packed.avi", "-c:v libxvid -bf 2"},
  };
  for (const auto& [name, flags] : files) {
    const std::string bytes = Encode(name, flags);
    for (const bool piped : {false, true}) {
      const Reading reading = Read(name, bytes, piped);
      EXPECT_EQ(reading.failure, "") << name << (piped ? ", piped" : "");
      EXPECT_GT(reading.rows.size(), 5) << name;
    }
  }
  for (const char* name : {"a.mp4", "a.avi", "a.mkv", "a.wmv"}) {
    const std::string notes = std::string(700, '\0') + "a camera's own notes";
    EXPECT_EQ(Read(name, Encode(name, "") + notes).failure, "") << name;
  }
}

}  // namespace
}  // namespace mien
