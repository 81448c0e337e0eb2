#include <gmock/gmock.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>
#include <rapidcheck.h>

#include <bit>

#include "core/base/error.h"
#include "server/http/json.h"
#include "server/http/requests.h"
#include "server/http/site_guard.h"

namespace mien {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using testing::HasSubstr;

// Gives every field a value, so that a field of a new type fails here first.
void FillAtRandom(Message& message) {
  using R = google::protobuf::Reflection;
  const R& to = *message.GetReflection();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    const auto bits = *rc::gen::resize(100, rc::gen::arbitrary<uint64_t>());
    const auto put = [&](auto set, auto add, auto value) {
      (to.*(field->is_repeated() ? add : set))(&message, field, value);
    };
    const auto real = std::bit_cast<float>(static_cast<uint32_t>(bits));
    switch (field->cpp_type()) {
      case FieldDescriptor::CPPTYPE_FLOAT:
        put(&R::SetFloat, &R::AddFloat, std::isnormal(real) ? real : INFINITY);
        break;
      case FieldDescriptor::CPPTYPE_UINT32: put(&R::SetUInt32, &R::AddUInt32, bits); break;
      case FieldDescriptor::CPPTYPE_INT64: put(&R::SetInt64, &R::AddInt64, bits); break;
      case FieldDescriptor::CPPTYPE_UINT64: put(&R::SetUInt64, &R::AddUInt64, bits); break;
      case FieldDescriptor::CPPTYPE_BOOL: put(&R::SetBool, &R::AddBool, bits % 2 == 0); break;
      case FieldDescriptor::CPPTYPE_STRING:
        to.SetString(&message, field, "é\"\\\n" + std::string(1, static_cast<char>(bits % 128)));
        break;
      default:
        FillAtRandom(field->is_repeated() ? *to.AddMessage(&message, field)
                                          : *to.MutableMessage(&message, field));
    }
  }
}

TEST(HttpJson, ProtobufReadsBackEveryFieldExactly) {
  EXPECT_TRUE(rc::check([] {
    v1::AnalyzeResponse written;
    FillAtRandom(written);
    FillAtRandom(written);
    v1::AnalyzeResponse read;
    RC_ASSERT(google::protobuf::util::JsonStringToMessage(ToJson(written), &read).ok());
    RC_ASSERT(google::protobuf::util::MessageDifferencer::Equals(written, read));
  }));
}

TEST(HttpJson, WritesZerosButNotWhatIsUnset) {
  EXPECT_EQ(ToJson(v1::ActionUnitResult()),
            R"({"number":0,"probability":0,"present":false,"hidden":false})");
}

TEST(HttpJson, AnErrorDoesNotRepeatPixels) {
  for (const char* json :
       {R"({"picture":{"encoded":"PIXELS!!"}})", R"({"picture":{"encoded":PIXELS}})",
        R"({"picture":{"encoded":"PIXELS)", R"({"picture":"PIXELS"})"}) {
    EXPECT_THAT(
        [&] { ReadSocketMessage(json, true); },
        testing::ThrowsMessage<Error>(AllOf(HasSubstr("bad JSON"), Not(HasSubstr("PIXELS")))));
  }
}

TEST(HttpQuery, ListsMayBeRepeatedSeparatedOrJson) {
  for (const char* query :
       {"action_units=6,12", "action_units=6&action_units=12", "action_units=%5B6,+12%5D"})
    EXPECT_THAT(ReadImageQuery(query).options.action_units(), testing::ElementsAre(6, 12));
  for (const char* query : {"landmarks", "landmarks=1", "landmarks=true"})
    EXPECT_TRUE(ReadImageQuery(query).options.landmarks());
  EXPECT_FALSE(ReadImageQuery("landmarks=0").options.landmarks());
  for (const char* query :
       {"max_faces=-1", "max_faces=", "landmarks=no", "model=%4", R"(max_faces=1,"model":"x")"})
    EXPECT_THROW(ReadImageQuery(query), Error) << query;
}

bool Admits(const SiteGuard& guard, const std::string& host, const char* origin = nullptr) {
  HttpRequest request{.headers = {{"host", host}}};
  if (origin != nullptr) request.headers["origin"] = origin;
  return guard.WhyRefused(request).empty();
}

TEST(SiteGuard, AdmitsItsOwnPageAndNamedSitesOnly) {
  const SiteGuard guard({"HTTPS://App.example.org:443/"}, "0.0.0.0:80", false);
  for (const std::string host :
       {"localhost:80", "127.0.0.1:80", "[::1]:80", "192.0.2.1", "app.example.org"}) {
    EXPECT_TRUE(Admits(guard, host));
    EXPECT_TRUE(Admits(guard, host, ("http://" + host).c_str()));
    EXPECT_TRUE(Admits(guard, host, "https://app.example.org"));
  }
  for (const char* origin : {"null", "", "http://localhost:81", "http://app.example.org",
                             "https://app.example.org.test"})
    EXPECT_FALSE(Admits(guard, "localhost:80", origin)) << origin;
  EXPECT_THROW(SiteGuard({"app.example.org"}, "[::]:80", false), UsageError);
  EXPECT_THROW(SiteGuard({"https://app.example.org/page"}, "[::]:80", false), UsageError);
}

TEST(SiteGuard, AnUnknownNameNeedsTheServersCertificate) {
  const SiteGuard plain({}, "127.0.0.1:80", false);
  for (const std::string host :
       {"other.test", "localhost.test:80", "127.0.0.1.test", "other.test@localhost", ""})
    EXPECT_FALSE(Admits(plain, host)) << host;
  const SiteGuard tls({}, "0.0.0.0:443", true);
  EXPECT_TRUE(Admits(tls, "mien.test", "https://mien.test"));
  EXPECT_FALSE(Admits(tls, "mien.test", "http://mien.test"));
}

}  // namespace
}  // namespace mien
