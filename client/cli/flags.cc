#include <CLI/CLI.hpp>

#include "client/cli/commands.h"
#include "client/cli/mien_main.h"
#include "common/add_command.h"
#include "common/program.h"

namespace mien {
namespace {

CLI::Option* AddConnectionFlags(CLI::App& command, ConnectionOptions& connection) {
  command.option_defaults()->group("Model and server");
  command.add_option("--model", connection.model,
                     "A model's name, or without --server a .mien file");
  CLI::Option* server = command.add_option("--server", connection.server,
                                           "HOST:PORT. Default: analyse in this process");
  CLI::Option* cert =
      command.add_option("--tls-cert", connection.tls_cert, "This client's certificate, PEM");
  for (CLI::Option* option :
       {server, cert,
        command.add_option("--tls-key", connection.tls_key, "Its private key, PEM")->needs(cert),
        command.add_option("--tls-ca", connection.tls_ca, "Trust this CA instead of the system's"),
        command.add_flag("--tls", connection.tls, "Use TLS on loopback too"),
        command.add_flag("--insecure", connection.insecure, "No TLS, even to another machine"),
        command.add_option("--token-file", connection.token_file,
                           "Send its first line as the bearer token")}) {
    AlsoFromEnvironment(*option);
  }
  cert->needs("--tls-key");
  return server;
}

void AddAnalysisFlags(CLI::App& command, AnalyzeArguments& arguments) {
  command.option_defaults()->group("Analysis");
  command.add_option("--start", arguments.start, "Seconds or minutes:seconds");
  command.add_option("--end", arguments.end, "Likewise");
  command.add_option("--fps", arguments.fps, "Analyse at most this many frames a second")
      ->check(CLI::Range(1e-6, 1e6).description(""));
  command
      .add_option("--sequence", arguments.request.sequence_fps,
                  "Take each folder's pictures as one video of this frame rate")
      ->check(CLI::Range(1e-3, 1e6).description(""));
  command
      .add_option("--max-faces", arguments.max_faces, "Follow only this many, the largest first")
      ->check(CLI::Range(1, 1000).description(""));
  command.add_option(
      "--min-face", arguments.min_face,
      "Pixels from jaw to jaw. Default: 40, less in small pictures and more in large");
  AddList(command, "--aus", arguments.units, "Only these AUs, such as 6,12,45");
  command
      .add_option("--region", arguments.regions, "NAME=x,y,w,h: one named face there. Repeatable")
      ->allow_extra_args(false);
  command.add_option("--regions", arguments.request.regions,
                     "Regions by file: a table of source, region, x, y, width, height");
  command.add_option("--neutral", arguments.request.neutral,
                     "The resting face: a picture, a time range such as 0-5, or a table");
  command.add_flag("--no-smoothing", arguments.no_smoothing, "Judge each frame alone");
  command.add_flag("--live", arguments.live, "A pipe is a camera: drop its frames when behind");
}

void AddCameraFlags(CLI::App& command, CameraOptions& camera) {
  command.option_defaults()->group("Cameras");
  command.add_option("--camera-size", camera.size, "Of a local camera, such as 1280x720");
  command.add_option("--camera-fps", camera.frames_per_second, "Its frame rate")
      ->check(CLI::Range(1e-3, 1e4).description(""));
  command.add_option("--camera-format", camera.format, "Its format: mjpeg, yuyv422, h264...");
  CLI::Option* authority =
      command.add_option("--camera-ca", camera.ca_file, "Trust this CA for rtsps, https and rtmps")
          ->check(CLI::Validator(CLI::ExistingFile).description(""));
  command.add_flag("--camera-insecure", camera.insecure, "Do not check a camera's certificate")
      ->excludes(authority);
}

void AddOutputFlags(CLI::App& command, AnalyzeArguments& arguments) {
  command.option_defaults()->group("Outputs");
  CLI::Option* output = command.add_option("-o,--output", arguments.output,
                                           "One file of results. Default: standard output");
  command
      .add_option("--out-dir", arguments.out_dir,
                  "A file for each input; a second run skips the finished")
      ->excludes(output);
  command.add_option("--format", arguments.format, "Default: csv, or jsonl if the output ends so")
      ->check(CLI::IsMember({"csv", "jsonl", "openface"}));
  command.add_flag("--landmarks", arguments.landmarks, "Add the 68 landmarks");
  command.add_option("--events", arguments.events, "CSV with a row for each AU episode");
  command.add_option("--summary", arguments.summary, "CSV with a row for each file, person and AU");
  AddList(command, "--combine", arguments.combinations,
          "Events and summary also count these, such as 6+12,1+4");
  command.add_option("--report", arguments.report, "HTML page with a zoomable timeline");
  CLI::Option* overlay = command.add_option("--overlay", arguments.overlay,
                                            "The input with landmarks and bars, .mp4 or .png");
  command.add_option("--overlay-dir", arguments.overlay_dir, "An overlay for each input")
      ->excludes(overlay);
  command.add_flag("--bars", arguments.bars, "Show live bars in the terminal");
  command.add_flag("--force", arguments.force, "Replace outputs that exist");
}

void AddAnalyze(CLI::App& app) {
  auto [command, arguments] =
      AddCommand(app, "analyze", "Find the AUs in pictures, videos or live sources",
                 "analyze interviews --out-dir results --summary summary.csv", RunAnalyze);
  command
      .add_option("input", arguments.request.inputs,
                  "A picture, video, folder, camera, address or -")
      ->required();
  command
      .add_option("-j,--jobs", arguments.request.jobs,
                  "Cores to use, or files at once with --server. Default: all, or 4")
      ->check(CLI::Range(1, 1024).description(""));
  AddAnalysisFlags(command, arguments);
  AddCameraFlags(command, arguments.request.camera);
  AddOutputFlags(command, arguments);
  AddConnectionFlags(command, arguments.request.connection);
  command
      .add_option("--retry-seconds", arguments.request.connection.retry_seconds,
                  "How long to wait for a server that went away")
      ->capture_default_str();
  command.option_defaults()->group("Options");
}

void AddModels(CLI::App& app) {
  auto [command, connection] =
      AddCommand(app, "models", "List the models, their AUs and their accuracy",
                 "models --server 127.0.0.1:50051", RunModels);
  AddConnectionFlags(command, connection);
  command.option_defaults()->group("Options");
}

void AddBench(CLI::App& app) {
  auto [command, arguments] =
      AddCommand(app, "bench", "Load a server with paced streams",
                 "bench camera.mp4 --server 127.0.0.1:50051 --streams 20", RunBench);
  command.add_option("clip", arguments.clip, "The video that each stream loops")->required();
  AddConnectionFlags(command, arguments.connection)->required();
  command.option_defaults()->group("Options");
  command.add_flag("--every-frame", arguments.every_frame,
                   "Not in live mode: wait instead of dropping");
  command.option_defaults()->always_capture_default();
  command.add_option("--streams", arguments.streams, "Each has its own connection")
      ->check(CLI::Range(1, 5000));
  command.add_option("--seconds", arguments.seconds, "How long all of them run together")
      ->check(CLI::Range(0.1, 1e5));
  command.add_option("--fps", arguments.fps, "Frames a second of each")
      ->check(CLI::Range(0.1, 1e6));
  command.add_option("--stagger", arguments.stagger_seconds, "Seconds between their starts")
      ->check(CLI::Range(0.0, 1e3));
  command.add_option("--send", arguments.send, "How frames travel")
      ->check(CLI::IsMember({"packets", "jpeg", "raw"}));
}

}  // namespace

int MienMain(int argc, char** argv) {
  return RunProgram("mien", "Detects facial Action Units", argc, argv, [](CLI::App& app) {
    for (const auto add : {AddAnalyze, AddModels, AddBench}) add(app);
    app.require_subcommand(1)->footer("Example:\n  mien analyze interview.mp4 -o interview.csv");
  });
}

}  // namespace mien
