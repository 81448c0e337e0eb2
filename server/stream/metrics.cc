#include "server/stream/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "mien/session.h"
#include "server/stream/capacity.h"

namespace mien {

struct Metrics::Families {
  prometheus::Family<prometheus::Counter>& Counters(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
  }
  // Refused, then loaded.
  std::array<prometheus::Counter*, 2> Outcomes(const char* name, const char* help) {
    prometheus::Family<prometheus::Counter>& family = Counters(name, help);
    return {&family.Add({{"outcome", "refused"}}), &family.Add({{"outcome", "loaded"}})};
  }
  prometheus::Gauge& Gauge(const char* name, const char* help) {
    return prometheus::BuildGauge().Name(name).Help(help).Register(registry).Add({});
  }
  prometheus::Histogram& Stage(const char* stage) {
    return prometheus::BuildHistogram()
        .Name("mien_stage_seconds")
        .Help("Time that an input spends in each stage")
        .Register(registry)
        .Add({{"stage", stage}},
             std::vector{0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0});
  }

  prometheus::Registry registry;
  prometheus::Counter& frames = Counters("mien_frames_total", "Frames analysed").Add({});
  prometheus::Counter& faces = Counters("mien_faces_total", "Faces reported").Add({});
  prometheus::Counter& dropped =
      Counters("mien_dropped_frames_total", "Frames that live mode skipped").Add({});
  prometheus::Counter& errors =
      Counters("mien_frame_errors_total", "Inputs that could not be decoded").Add({});
  std::map<Ending::Code, prometheus::Counter*> calls;
  std::array<prometheus::Counter*, 2> model_loads =
      Outcomes("mien_model_loads_total", "Bundles read, by outcome");
  std::array<prometheus::Counter*, 2> credential_loads =
      Outcomes("mien_credential_loads_total", "Token and certificate files read again, by outcome");
  prometheus::Gauge& streams = Gauge("mien_streams", "Analysis calls in progress");
  prometheus::Gauge& held = Gauge("mien_held_bytes", "Memory that calls hold");
  prometheus::Gauge& room = Gauge("mien_room_bytes", "Memory that calls may hold");
  prometheus::Gauge& load =
      Gauge("mien_live_load", "The share of the workers' time that live streams need");
  prometheus::Histogram& queue = Stage("queue");
  prometheus::Histogram& decode = Stage("decode");
  prometheus::Histogram& analysis = Stage("analysis");
};

Metrics::Metrics() : families_(std::make_unique<Families>()) {
  // All from the start, or an alert would miss the first of each.
  auto& calls = families_->Counters("mien_calls_total", "Analysis calls that ended, by status");
  for (const auto& [code, name] : Ending::Names())
    families_->calls[code] = &calls.Add({{"status", std::string(name)}});
}

Metrics::~Metrics() = default;

void Metrics::CountInput(const WorkDone& work, double queue_seconds) {
  families_->frames.Increment(work.frames);
  families_->faces.Increment(work.faces);
  families_->dropped.Increment(work.dropped);
  families_->errors.Increment(work.errors);
  families_->queue.Observe(queue_seconds);
  families_->decode.Observe(work.decode_seconds);
  if (work.frames > 0) families_->analysis.Observe(work.analysis_seconds);
}

void Metrics::CountCall(Ending::Code code) { families_->calls.at(code)->Increment(); }

void Metrics::CountModelLoad(bool loaded) { families_->model_loads[loaded ? 1 : 0]->Increment(); }

void Metrics::CountCredentialLoad(bool loaded) {
  families_->credential_loads[loaded ? 1 : 0]->Increment();
}

std::string Metrics::Expose(const Room& used, const Room& room) {
  families_->streams.Set(static_cast<double>(used.calls));
  families_->held.Set(static_cast<double>(used.bytes));
  families_->room.Set(static_cast<double>(room.bytes));
  families_->load.Set(used.cores / room.cores);
  return prometheus::TextSerializer().Serialize(families_->registry.Collect());
}

}  // namespace mien
