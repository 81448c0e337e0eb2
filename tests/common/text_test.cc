#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "common/console.h"
#include "common/credentials.h"
#include "common/csv_reader.h"
#include "common/csv_row.h"
#include "common/loopback.h"
#include "tests/support/scenes.h"

namespace mien {
namespace {

TEST(Csv, AnyTextComesBackAsWritten) {
  const ScratchFolder folder;
  EXPECT_TRUE(rc::check([&] {
    const std::string text =
        "a" + *rc::gen::container<std::string>(rc::gen::elementOf(std::string("a,;\t\"'\n= "))) +
        "z";
    std::string table = "path,n\n";
    CsvRow(table).Text(text).Integer(7);
    WriteFile(folder.path() / "t.csv", table);
    CsvReader reader(folder.path() / "t.csv", "path");
    RC_ASSERT(reader.Next());
    RC_ASSERT(reader.Text(0) == text);
    RC_ASSERT(reader.RequiredNumber(1) == 7);
  }));
}

TEST(Csv, FormulasStayTextAndNumbersStayPlain) {
  std::string row;
  CsvRow(row)
      .Text("=cmd()")
      .Text("@a")
      .Text("-")
      .Number(-0.04, 1)
      .Number(-1.26, 1)
      .Number(NAN, 2)
      .Number(12, 0);
  EXPECT_EQ(row, "'=cmd(),'@a,-,0.0,-1.3,,12\n");
}

TEST(Addresses, OnlyThisMachineIsLoopback) {
  for (const char* local : {"127.0.0.1:1", "localhost:50051", "[::1]:9", "unix:/run/a",
                            "ipv4:127.0.0.1:1,127.0.0.2:2"}) {
    EXPECT_TRUE(IsLoopback(local)) << local;
  }
  for (const char* other :
       {"0.0.0.0:1", "[::]:1", ":1", "127.0.0.1.example:1", "ipv4:127.0.0.1:1,192.0.2.1:1"}) {
    EXPECT_FALSE(IsLoopback(other)) << other;
  }
}

TEST(Addresses, CredentialsAreHidden) {
  EXPECT_EQ(HideCredentials("rtsp://admin:p@ss/w@camera/a"), "rtsp://camera/a");
  EXPECT_EQ(HideCredentials("rtsp://camera/a?user=b&Password=c&d=e"),
            "rtsp://camera/a?user=b&Password=***&d=e");
  EXPECT_EQ(HideCredentials("me@2x.png"), "me@2x.png");
}

TEST(Printable, SpellsOutControlCharacters) {
  EXPECT_EQ(Printable("é\n\x1B[2J"), "é\\x0a\\x1b[2J");
}

}  // namespace
}  // namespace mien
