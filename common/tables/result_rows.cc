#include "common/tables/result_rows.h"

#include <nlohmann/json.hpp>

#include "common/json_text.h"

namespace mien {

class ResultText::JsonLines {
 public:
  explicit JsonLines(const ResultColumns& columns) {
    for (const ResultColumn& column : columns) {
      (column.of_frame ? of_frame_ : of_face_)
          .push_back(
              {column, Pointer(column.json_place.empty() ? "/" + column.name : column.json_place)});
    }
  }

  void Append(const ResultSource& source, const v1::FrameResult& result, std::string& out) const {
    const std::string picture = source.picture ? source.picture(result.id()) : "";
    nlohmann::json line = Object(of_frame_, {source.name, picture, result});
    if (result.dropped()) line["dropped"] = true;
    nlohmann::json& faces = line["faces"] = nlohmann::json::array();
    for (const v1::Face& face : result.faces())
      faces.push_back(Object(of_face_, {source.name, picture, result, face.region(), &face}));
    out += JsonText(line) + '\n';
  }

 private:
  using Pointer = nlohmann::json::json_pointer;
  struct Field {
    ResultColumn column;
    Pointer place;
  };

  // Empty cells are left out.
  static nlohmann::json Object(const std::vector<Field>& fields, const ResultRow& row) {
    nlohmann::json object;
    for (const auto& [column, place] : fields) {
      const Cell cell = column.read(row);
      if (cell.empty()) continue;
      nlohmann::json& value = object[place];
      switch (column.type) {
        case CellType::kFlag: value = cell.number != 0; break;
        case CellType::kInteger: value = std::llround(cell.number); break;
        case CellType::kNumber: value = Rounded(cell.number, column.decimals); break;
        case CellType::kText: value = cell.text; break;
      }
    }
    return object;
  }

  std::vector<Field> of_frame_;
  std::vector<Field> of_face_;
};

ResultText::ResultText(const Layout& layout, Format format) : columns_(ColumnsOf(layout)) {
  if (format == Format::kCsv) {
    header_ = CsvHeaderOf(columns_);
  } else {
    json_ = std::make_shared<const JsonLines>(columns_);
  }
}

void ResultText::Append(const ResultSource& source, const v1::FrameResult& result,
                        std::string& out) const {
  if (json_) return json_->Append(source, result, out);
  ForEachRow(source, result, [&](const ResultRow& row) { AppendCsvRow(columns_, row, out); });
}

}  // namespace mien
