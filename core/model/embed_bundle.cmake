# Writes OUTPUT, a source file in which BuiltInBundle() gives the bytes of INPUT.
file(READ ${INPUT} digits HEX)
string(REGEX REPLACE ".." "\\\\x\\0" escaped "${digits}")
file(WRITE ${OUTPUT} "#include <string_view>
namespace mien {
std::string_view BuiltInBundle() {
  static const char kBytes[] = \"${escaped}\";
  return {kBytes, sizeof kBytes - 1};
}
}
")
