// Sends a JPEG or PNG file to mien-server and prints how likely each face is to be smiling.

#include <mien/client.h>

#include <fstream>
#include <iostream>
#include <sstream>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: smiles HOST:PORT PICTURE");
  std::ostringstream picture;
  picture << std::ifstream(argv[2], std::ios::binary).rdbuf();

  mien::sdk::ClientOptions connection;
  connection.address = argv[1];
  mien::v1::Options options;
  options.add_action_units(12);
  const auto response = mien::sdk::Client(connection).AnalyzeImage(picture.str(), options);
  for (const mien::v1::Face& face : response.result().faces()) {
    if (face.success())
      std::cout << "face " << face.id() << ": " << face.action_units(0).probability() << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
