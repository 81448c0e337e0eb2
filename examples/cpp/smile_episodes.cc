// Finds the smiles in a video, in this process, and prints when each begins and ends.

#include <mien/video_file.h>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: smile_episodes VIDEO");
  mien::v1::StreamConfig config;
  config.mutable_options()->add_action_units(12);
  config.set_episodes(true);

  std::cout << "face_id,onset,offset\n";
  const auto print = [](const mien::v1::AnalyzeResponse& response) {
    for (const mien::v1::Episode& smile : response.episodes()) {
      std::cout << smile.face_id() << ',' << static_cast<double>(smile.onset_us()) / 1e6 << ','
                << static_cast<double>(smile.offset_us()) / 1e6 << '\n';
    }
  };
  mien::AnalyzeVideoFile(mien::LoadModel(MIEN_DEFAULT_MODEL), argv[1], config, print);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
