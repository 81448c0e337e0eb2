#include "client/cli/commands.h"
#include "common/console.h"
#include "common/csv_row.h"
#include "core/model/action_unit.h"

namespace mien {

void RunModels(const ConnectionOptions& connection) {
  std::string table;
  CsvRow(table).Names("model,au,name,auc,f1,positives,threshold,checksum");
  for (const v1::ModelInfo& model : Backend(connection, {.note = Say}).ListModels()) {
    if (!model.description().empty()) Say(model.name() + ": " + model.description());
    for (const v1::ActionUnitInfo& unit : model.action_units()) {
      CsvRow row(table);
      row.Text(model.name())
          .Text(ActionUnitCode(static_cast<int>(unit.number())))
          .Text(unit.name());
      row.Number(unit.auc(), 3)
          .Number(unit.f1(), 3)
          .Integer(unit.positives())
          .Number(unit.threshold(), 3);
      row.Text(model.checksum());
    }
    if (model.blinks()) {
      CsvRow(table)
          .Text(model.name())
          .Text(ActionUnitCode(kBlink))
          .Text(ActionUnitName(kBlink))
          .Empty(4)
          .Text(model.checksum());
    }
  }
  Print(table);
}

}  // namespace mien
