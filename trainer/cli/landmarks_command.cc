#include "common/console.h"
#include "common/csv_row.h"
#include "core/model/bundle.h"
#include "trainer/cli/commands.h"
#include "trainer/landmarks/landmark_training.h"

namespace mien {

void RunLandmarks(const LandmarksArguments& arguments) {
  const MarkedFaces faces = ReadMarkedFaces(arguments.table);
  RefuseToReplace(arguments.output, {arguments.table});
  PendingFile output(arguments.output);
  const Bundle bundle{.faces = TrainFaceModel(
                          faces.training, {.seed = arguments.seed, .threads = arguments.threads})};
  output.Write(SerializeBundle(bundle));
  output.Commit();
  if (faces.held_out.empty()) return;

  const LandmarkAccuracy accuracy =
      MeasureLandmarks(bundle.faces, faces.held_out, arguments.threads);
  std::string table;
  CsvRow(table).Names(
      "faces,found,judged,mean_error,median_error,yaw_error_deg,pitch_error_deg,roll_error_deg");
  {
    CsvRow row(table);
    row.Integer(std::ssize(faces.held_out)).Integer(accuracy.found).Integer(accuracy.judged);
    row.Number(accuracy.mean_error, 4).Number(accuracy.median_error, 4);
    for (const double degrees : accuracy.mean_pose_error.val) row.Number(degrees, 1);
  }
  Print(table);
}

}  // namespace mien
