#include "mien/video_file.h"

#include "core/base/error.h"
#include "core/demux/demuxer.h"
#include "core/session/session_setup.h"

namespace mien {

void AnalyzeVideoFile(ModelHandle model, const std::filesystem::path& path,
                      const v1::StreamConfig& config,
                      const std::function<void(const v1::AnalyzeResponse&)>& handle) {
  Demuxer demuxer(path);
  Session session(std::move(model), config, {.video = demuxer.format()});
  std::string damage;
  for (bool more = true; more;) {
    std::optional<Packet> packet;
    try {
      if (session.is_past_end()) {
        demuxer.CheckBefore(config.selection().end_us());
      } else {
        packet = demuxer.Next();
      }
    } catch (const Error& error) {
      damage = error.what();
    }
    v1::AnalyzeResponse response;
    packet ? session.Process(*packet, response) : session.Finish(response);
    // Damage comes last, in a result of its own.
    if (!response.results().empty() && !response.results().rbegin()->error().empty()) {
      damage = response.results().rbegin()->error();
      response.mutable_results()->RemoveLast();
    }
    handle(response);
    // Where times come from counting frames, a lost one would misplace all that follow.
    more = packet && (damage.empty() || demuxer.has_times());
  }
  if (!damage.empty()) throw Error("{}", damage);
}

}  // namespace mien
