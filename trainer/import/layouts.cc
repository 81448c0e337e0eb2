#include <algorithm>
#include <array>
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
  Files videos = FindFiles(folder, R"(leftvideosn(\d{1,9})[^/]*)", set, IsVideoName);
  // The two cameras ran in step, and share their labels.
  const size_t left = videos.size();
  videos.merge(FindFiles(folder, R"(rightvideosn(\d{1,9})[^/]*)", set, IsVideoName));
  if (videos.size() > left) {
    set.decisions.push_back(
        fmt::format("{} subject(s) have no left camera's video, so the right one's is used",
                    videos.size() - left));
  }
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

// The labels of one BP4D sequence, by their own frame numbers.
using FrameLabels = std::map<int, std::map<int, ImportedSet::Label>>;

void ReadBp4dLabels(const Path& folder, ImportedSet& set,
                    std::map<FileKey, FrameLabels>& sequences) {
  constexpr double kUnknownMark = 9;
  const auto label = [&](const FileKey& key, double frame, int unit) -> ImportedSet::Label& {
    FrameLabels& frames = sequences[{key[0], key[1], key[2]}];
    return frames[static_cast<int>(frame)].try_emplace(unit, kUnknownLabel).first->second;
  };
  for (const auto& [key, path] : FindFiles(folder, R"(([fm])(\d{1,9})_t(\d{1,9})\.csv)", set)) {
    set.has_presence = true;
    const std::vector<std::vector<double>> table = ReadNumberLines(path, 2);
    for (size_t line = 1; line < table.size(); ++line) {
      sequences[key].try_emplace(static_cast<int>(table[line][0]));
      for (size_t i = 1; i < table[line].size(); ++i) {
        if (table[line][i] == kUnknownMark) continue;
        label(key, table[line][0], static_cast<int>(table[0][i])).present =
            static_cast<float>(table[line][i]);
      }
    }
  }
  for (const auto& [key, path] :
       FindFiles(folder, R"(([fm])(\d{1,9})_t(\d{1,9})_au(\d{1,2})\.csv)", set)) {
    set.has_intensity = true;
    for (const std::vector<double>& line : ReadNumberLines(path, 2)) {
      if (line[1] != kUnknownMark)
        label(key, line[0], key[3]).intensity = static_cast<float>(line[1]);
    }
  }
}

ImportedSet ImportBp4d(const Path& folder) {
  ImportedSet set{.unlisted = kUnknownLabel};
  const Files pictures =
      FindFiles(folder, R"(([fm])(\d{1,9})/t(\d{1,9})/(\d{1,9})\.\w+)", set, IsPictureName);
  std::map<FileKey, FrameLabels> sequences;
  ReadBp4dLabels(folder, set, sequences);
  std::set<FileKey> labelled;
  std::array<std::vector<std::string>, 2> names_by_shift;
  for (const auto& [key, frames] : sequences) {
    labelled.insert(key);
    const std::string subject = fmt::format("{}{:03}", key[0] == 'f' ? 'F' : 'M', key[1]);
    const std::string name = fmt::format("{}_T{}", subject, key[2]);
    // Labels count from 1 unless they show otherwise, and the pictures of most copies from 0.
    const int shift = pictures.contains({key[0], key[1], key[2], 0}) && !frames.contains(0) ? 1 : 0;
    names_by_shift[shift].push_back(name);
    int missing = 0;
    for (const auto& [frame, labels] : frames) {
      const auto picture = pictures.find({key[0], key[1], key[2], frame - shift});
      if (picture == pictures.end()) {
        ++missing;
      } else {
        set.rows.push_back({picture->second, 0, subject, {labels.begin(), labels.end()}});
      }
    }
    if (missing > 0)
      set.unmatched.push_back(fmt::format("{}: {} frames have no picture", name, missing));
  }
  for (const int shift : {0, 1}) {
    if (names_by_shift[shift].empty()) continue;
    set.decisions.push_back(fmt::format(
        "{} sequence(s), {} first: {}", names_by_shift[shift].size(), names_by_shift[shift].front(),
        shift == 1 ? "the pictures count from 0 and the labels from 1, so frame N is picture N-1"
                   : "the pictures and labels count alike, so frame N is picture N"));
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
