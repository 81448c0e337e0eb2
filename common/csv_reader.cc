#include "common/csv_reader.h"

#include <csv.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <deque>
#include <set>

#include "core/base/error.h"

namespace mien {

// Rows that are not blank, with the lines that they end on.
class CsvReader::Parser {
 public:
  Parser(const Path& path, char delimiter) : path_(path), file_(OpenFile(path, "rb")) {
    csv_init(&csv_, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_delim(&csv_, delimiter);
    csv_set_space_func(&csv_, [](unsigned char letter) { return letter == ' ' ? 1 : 0; });
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() { csv_free(&csv_); }

  bool Next(std::vector<std::string>& cells, size_t& line) {
    while (rows_.empty() && !ended_) FeedLine();
    if (rows_.empty()) return false;
    cells = std::move(rows_.front());
    rows_.pop_front();
    line = row_end_;
    return true;
  }

 private:
  void FeedLine() {
    std::string text;
    int letter = 0;
    while ((letter = getc_unlocked(file_.get())) != EOF) {
      text += static_cast<char>(letter);
      if (letter == '\n' || letter == '\r') break;
    }
    if (std::ferror(file_.get()) != 0) {
      throw Error("cannot read {}: {}", path_.string(), LastSystemError());
    }
    if (!after_return_ || text != "\n") ++line_;
    after_return_ = letter == '\r';
    if (line_ == 1) text = std::string(WithoutBom(text));
    if (text.find('\0') != std::string::npos) {
      throw Error("{} is not UTF-8 text; save it as \"CSV UTF-8\"", path_.string());
    }
    ended_ = letter == EOF;
    if (csv_parse(&csv_, text.data(), text.size(), AddCell, EndRow, this) != text.size() ||
        (ended_ && csv_fini(&csv_, AddCell, EndRow, this) != 0)) {
      throw Error("{}, line {}: a quotation mark is misplaced or never closed", path_.string(),
                  row_end_ + 1);
    }
  }

  static void AddCell(void* text, size_t size, void* self) {
    std::string_view cell(static_cast<const char*>(text), size);
    cell.remove_prefix(std::min(size, cell.find_first_not_of(' ')));
    static_cast<Parser*>(self)->row_.emplace_back(cell.substr(0, cell.find_last_not_of(' ') + 1));
  }

  static void EndRow(int /*terminator*/, void* pointer) {
    Parser& self = *static_cast<Parser*>(pointer);
    if (!std::ranges::all_of(self.row_, &std::string::empty))
      self.rows_.push_back(std::move(self.row_));
    self.row_.clear();
    self.row_end_ = self.line_;
  }

  Path path_;
  File file_;
  csv_parser csv_{};
  std::vector<std::string> row_;
  std::deque<std::vector<std::string>> rows_;
  size_t line_ = 0;
  size_t row_end_ = 0;
  bool after_return_ = false;
  bool ended_ = false;
};

namespace {

bool MayBeHeader(const std::vector<std::string>& cells, int row, std::string_view key_column) {
  if (!key_column.empty()) return std::ranges::count(cells, key_column, PlainName) > 0;
  return row == 0 || std::ranges::none_of(cells, [](const std::string& cell) {
           return ParseNumber(cell).has_value();
         });
}

}  // namespace

CsvReader::CsvReader(const Path& path, std::string_view key_column) : path_(path) {
  constexpr int kTopRows = 12;
  int header_row = 0;
  std::exception_ptr failure;
  // Commas last, so that they lose a tie against "a;b" over rows like "1,5;2".
  for (const char delimiter : {'\t', ';', ','}) {
    try {
      Parser parser(path, delimiter);
      for (int row = 0; row < kTopRows && parser.Next(cells_, line_); ++row) {
        while (cells_.back().empty()) cells_.pop_back();
        if (!MayBeHeader(cells_, row, key_column)) continue;
        if (cells_.size() > header_.size() ||
            (cells_.size() == 1 && header_.size() == 1 && row == header_row)) {
          header_ = cells_;
          header_row = row;
          delimiter_ = delimiter;
        }
      }
    } catch (const Error&) {
      failure = std::current_exception();  // Quotes look misplaced under the wrong delimiter.
    }
  }
  if (header_.empty()) {
    if (failure) std::rethrow_exception(failure);
    if (key_column.empty()) throw Error("{} is empty", path.string());
    throw Error("{} has no header row with a \"{}\" column", path.string(), key_column);
  }
  parser_ = std::make_unique<Parser>(path, delimiter_);
  for (int row = 0; row <= header_row; ++row) parser_->Next(cells_, line_);
  CheckNamesDiffer();
}

void CsvReader::CheckNamesDiffer() const {
  std::set<std::string> names;
  for (const std::string& name : header_) {
    if (!name.empty() && !names.insert(PlainName(name)).second) {
      Fail(fmt::format("there are two columns named \"{}\"", name));
    }
  }
}

CsvReader::~CsvReader() = default;

bool CsvReader::Next() {
  if (!parser_->Next(cells_, line_)) return false;
  while (cells_.size() > header_.size() && cells_.back().empty()) cells_.pop_back();
  if (cells_.size() != header_.size()) {
    Fail(fmt::format("the row has {} cells, but the header has {}", cells_.size(), header_.size()));
  }
  return true;
}

std::optional<size_t> CsvReader::FindColumn(std::string_view name) const {
  const auto column = std::ranges::find(header_, PlainName(name), PlainName);
  if (column == header_.end()) return std::nullopt;
  return column - header_.begin();
}

size_t CsvReader::Column(std::string_view name) const {
  if (const std::optional<size_t> column = FindColumn(name)) return *column;
  throw Error("{} has no \"{}\" column", path_.string(), name);
}

std::optional<double> CsvReader::Number(size_t column) const {
  if (const std::optional<double> number = ParseNumber(cells_[column])) return number;
  if (IsMissingValue(cells_[column])) return std::nullopt;
  std::string text = cells_[column];
  // In a comma-separated file a quoted "1,234" may as well be a thousand and more.
  const bool may_group_thousands = delimiter_ == ',' && text.size() == text.rfind(',') + 4;
  if (!may_group_thousands) std::ranges::replace(text, ',', '.');
  if (const std::optional<double> number = ParseNumber(text)) return number;
  FailCell(column, "a number, with no thousands separator");
}

double CsvReader::RequiredNumber(size_t column) const {
  if (const std::optional<double> number = Number(column)) return *number;
  FailCell(column, "a number");
}

Path CsvReader::FilePath(size_t column) const {
  std::string text = cells_[column];
  if (text.empty()) FailCell(column, "a file's path");
  // CsvRow's guard against formulas.
  if (text[0] == '\'' && text.find_first_of("=+-@", 1) == 1) text.erase(0, 1);
  std::ranges::replace(text, '\\', '/');
  return (path_.parent_path() / text).lexically_normal();
}

void CsvReader::Fail(std::string_view problem) const {
  throw Error("{}, line {}: {}", path_.string(), line_, problem);
}

void CsvReader::FailCell(size_t column, std::string_view rule) const {
  Fail(fmt::format("{} is \"{}\", but must be {}", header_[column], cells_[column], rule));
}

std::string PlainName(std::string_view name) {
  std::string plain(name);
  for (char& letter : plain) {
    letter = letter == ' ' || letter == '-'
                 ? '_'
                 : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return plain;
}

bool IsMissingValue(std::string_view cell) {
  static const std::set<std::string> kMissing = {"", "na", "n/a", "#n/a", "nan", "null", "none"};
  return kMissing.contains(PlainName(cell));
}

std::optional<double> ParseNumber(std::string_view text) {
  // Spreadsheets write this minus sign in the Nordic languages.
  if (constexpr std::string_view kMinus = "−"; text.starts_with(kMinus)) {
    return ParseNumber("-" + std::string(text.substr(kMinus.size())));
  }
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || !std::isfinite(number)) return std::nullopt;
  return number;
}

}  // namespace mien
