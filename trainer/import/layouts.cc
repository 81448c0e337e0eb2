#include <algorithm>
#include <cmath>
#include <regex>
#include <set>
#include <sstream>

#include "common/csv_reader.h"
#include "core/base/error.h"
#include "core/demux/demuxer.h"
#include "trainer/import/imported_set.h"

namespace mien {
namespace {

// The numbers that a pattern's groups matched, with a letter as its code.
using FileKey = std::vector<int>;
using Files = std::map<FileKey, Path>;

constexpr ImportedSet::Label kUnknownLabel{NAN, NAN};

// Files whose lower-case paths end in `pattern`, and that `accept` takes. Of two with one key the
// second is unmatched.
Files FindFiles(const Path& folder, const char* pattern, ImportedSet& set,
                bool (*accept)(const Path&) = nullptr) {
  std::set<Path> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(
           folder, std::filesystem::directory_options::follow_directory_symlink)) {
    const Path& path = entry.path();
    if (!path.filename().string().starts_with('.') && (accept == nullptr || accept(path)))
      paths.insert(path);
  }
  const std::regex expression(fmt::format("/{}$", pattern));
  Files files;
  for (const Path& path : paths) {
    const std::string plain = PlainName(path.string());
    std::smatch match;
    if (!std::regex_search(plain, match, expression)) continue;
    FileKey key;
    for (size_t i = 1; i < match.size(); ++i) {
      key.push_back(static_cast<int>(ParseNumber(match.str(i)).value_or(match.str(i).front())));
    }
    if (!files.emplace(key, path).second) {
      set.unmatched.push_back(
          fmt::format("{}: the same as {}", path.string(), files[key].string()));
    }
  }
  return files;
}

// Lines of numbers between commas or spaces, each at least `least` long.
std::vector<std::vector<double>> ReadNumberLines(const Path& path, size_t least) {
  std::string text(WithoutBom(ReadFile(path)));
  std::ranges::replace(text, ',', ' ');
  std::istringstream lines(text);
  std::vector<std::vector<double>> table;
  int number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    std::istringstream words(line);
    std::vector<double> values;
    for (std::string word; words >> word;) {
      const std::optional<double> value = ParseNumber(word);
      if (!value || std::abs(*value) > 1e9) {
        throw Error("{}, line {}: \"{}\" is not a label's number", path.string(), number, word);
      }
      values.push_back(*value);
    }
    if (values.empty()) continue;
    if (values.size() < least || (!table.empty() && values.size() != table.front().size())) {
      throw Error("{}, line {}: there are {} numbers, which does not fit", path.string(), number,
                  values.size());
    }
    table.push_back(std::move(values));
  }
  return table;
}

void NoteUnlabelled(const Files& files, size_t key_size, const std::set<FileKey>& labelled,
                    ImportedSet& set) {
  std::set<FileKey> seen = labelled;
  for (const auto& [key, path] : files) {
    if (!seen.emplace(key.begin(), key.begin() + static_cast<ptrdiff_t>(key_size)).second) continue;
    set.unmatched.push_back((key_size < key.size() ? path.parent_path() : path).string() +
                            ": no labels");
  }
}

ImportedSet ImportCkPlus(const Path& folder) {
  ImportedSet set{.has_presence = true, .has_intensity = true};
  const Files pictures =
      FindFiles(folder, R"(s(\d{1,9})_(\d{1,9})_(\d{1,9})\.\w+)", set, IsPictureName);
  std::set<FileKey> labelled;
  for (const auto& [key, path] :
       FindFiles(folder, R"(s(\d{1,9})_(\d{1,9})_(\d{1,9})_facs\.txt)", set)) {
    if (!pictures.contains(key)) {
      set.unmatched.push_back(path.string() + ": no picture");
      continue;
    }
    labelled.insert({key[0], key[1]});
    const std::string subject = fmt::format("S{:03}", key[0]);
    if (const auto first = pictures.lower_bound({key[0], key[1]}); first->first != key) {
      set.rows.push_back({first->second, 0, subject});
    }
    ImportedSet::Row& peak = set.rows.emplace_back(ImportedSet::Row{pictures.at(key), 0, subject});
    for (const std::vector<double>& line : ReadNumberLines(path, 2)) {
      const bool rated = line[1] >= 1 && line[1] <= 5;
      peak.labels.push_back(
          {static_cast<int>(line[0]), {1, rated ? static_cast<float>(line[1]) : NAN}});
    }
  }
  NoteUnlabelled(pictures, 2, labelled, set);
  return set;
}

ImportedSet ImportDisfa(const Path& folder) {
  ImportedSet set{.has_intensity = true, .unlisted = kUnknownLabel};
  const Files videos = FindFiles(folder, R"(leftvideosn(\d{1,9})[^/]*)", set, IsVideoName);
  std::map<std::pair<int, int>, ImportedSet::Row> frames;
  std::set<FileKey> labelled;
  for (const auto& [key, path] : FindFiles(folder, R"(sn(\d{1,9})_au(\d{1,2})\.txt)", set)) {
    if (!videos.contains({key[0]})) {
      set.unmatched.push_back(path.string() + ": no video");
      continue;
    }
    labelled.insert({key[0]});
    for (const std::vector<double>& line : ReadNumberLines(path, 2)) {
      const auto frame = static_cast<int>(line[0]);
      if (frame < 1)
        throw Error("{} has a frame {}, but frames count from 1", path.string(), frame);
      const auto [entry, is_new] = frames.try_emplace({key[0], frame});
      if (is_new) entry->second = {videos.at({key[0]}), frame, fmt::format("SN{:03}", key[0])};
      entry->second.labels.push_back({key[1], {NAN, static_cast<float>(line[1])}});
    }
  }
  for (auto& [place, row] : frames) set.rows.push_back(std::move(row));
  NoteUnlabelled(videos, 1, labelled, set);
  return set;
}

ImportedSet ImportBp4d(const Path& folder) {
  ImportedSet set{.has_presence = true, .unlisted = kUnknownLabel};
  const Files pictures =
      FindFiles(folder, R"(([fm])(\d{1,9})/t(\d{1,9})/(\d{1,9})\.\w+)", set, IsPictureName);
  std::set<FileKey> labelled;
  for (const auto& [key, path] : FindFiles(folder, R"(([fm])(\d{1,9})_t(\d{1,9})\.csv)", set)) {
    labelled.insert(key);
    const std::vector<std::vector<double>> table = ReadNumberLines(path, 2);
    const std::string subject = fmt::format("{}{:03}", key[0] == 'f' ? 'F' : 'M', key[1]);
    int missing = 0;
    for (size_t line = 1; line < table.size(); ++line) {
      const auto picture =
          pictures.find({key[0], key[1], key[2], static_cast<int>(table[line][0])});
      if (picture == pictures.end()) {
        ++missing;
        continue;
      }
      ImportedSet::Row& row = set.rows.emplace_back(ImportedSet::Row{picture->second, 0, subject});
      for (size_t i = 1; i < table[line].size(); ++i) {
        if (const auto value = static_cast<float>(table[line][i]); value != 9) {
          row.labels.push_back({static_cast<int>(table[0][i]), {value, NAN}});
        }
      }
    }
    if (missing > 0)
      set.unmatched.push_back(fmt::format("{}: {} frames have no picture", path.string(), missing));
  }
  NoteUnlabelled(pictures, 3, labelled, set);
  return set;
}

}  // namespace

ImportedSet ImportSet(std::string_view format, const Path& folder) {
  static const std::map<std::string, ImportedSet (*)(const Path&)> kFormats = {
      {"ck+", ImportCkPlus},
      {"ckplus", ImportCkPlus},
      {"disfa", ImportDisfa},
      {"bp4d", ImportBp4d}};
  const auto importer = kFormats.find(PlainName(format));
  if (importer == kFormats.end()) throw UsageError("\"{}\" is not ck+, disfa or bp4d", format);
  if (!std::filesystem::is_directory(folder)) throw Error("{} is not a folder", folder.string());
  ImportedSet set = importer->second(std::filesystem::canonical(folder));
  if (set.rows.empty()) {
    throw Error("{} holds no labelled pictures in the layout of {}{}", folder.string(), format,
                set.unmatched.empty() ? "" : "; for one, " + set.unmatched.front());
  }
  return set;
}

}  // namespace mien
