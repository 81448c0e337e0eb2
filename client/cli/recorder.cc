#include "client/cli/recorder.h"

#include "client/outputs/result_rows.h"

namespace mien {

Recorder::Recorder(const Run& run, const Input& input, Parts& parts, PendingFile* own_file,
                   Record& record)
    : run_(run), input_(input), parts_(parts), own_file_(own_file), record_(record) {
  // The page's size, shared out among the inputs.
  constexpr size_t kReportCells = 16'000'000;
  if (run.events || run.summary) episodes_.emplace(run.layout, input.name);
  if (!run.arguments.report.empty())
    timeline_.emplace(run.layout, kReportCells / run.inputs.size());
  if (!run.arguments.overlay.empty()) overlay_.emplace(run.layout, input, run.arguments.overlay);
}

void Recorder::Add(const v1::FrameResult& result) {
  text_.clear();
  if (own_file_ != nullptr && !run_.json_lines && record_.frames + record_.dropped == 0)
    text_ = CsvHeader(run_.layout);
  ++(result.dropped() ? record_.dropped : record_.frames);
  if (std::ranges::any_of(result.faces(), &v1::Face::success)) ++record_.frames_with_face;
  (run_.json_lines ? AppendJsonLine : AppendCsvRows)(run_.layout, input_.name, result, text_);
  if (parts_.results) parts_.results->Write(text_);
  if (own_file_ != nullptr) own_file_->Write(text_);
  if (own_file_ != nullptr && input_.is_live()) own_file_->Flush();
  text_.clear();
  if (episodes_) episodes_->Add(result, text_);
  WriteEvents();
  if (timeline_) timeline_->Add(result);
  if (overlay_) overlay_->Add(result);
  if (run_.bars) run_.bars->Show(input_.name, result);
}

void Recorder::Finish() {
  text_.clear();
  if (episodes_) episodes_->Finish(text_);
  WriteEvents();
  if (parts_.events) record_.pieces["events"] = std::move(events_);
  if (episodes_) record_.pieces["summary"] = episodes_->Summary();
  if (timeline_) record_.pieces["report"] = timeline_->ToJson(input_.name);
  if (overlay_) overlay_->Finish();
}

void Recorder::WriteEvents() {
  if (!parts_.events) return;
  // Under --out-dir they go through the record, which a second run can use again.
  if (own_file_ != nullptr && !input_.is_live()) {
    events_ += text_;
  } else {
    parts_.events->Write(text_);
  }
}

}  // namespace mien
