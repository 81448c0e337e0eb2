#include "client/cli/mien_main.h"

int main(int argc, char** argv) { return mien::MienMain(argc, argv); }
