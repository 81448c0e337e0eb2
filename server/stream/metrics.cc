#include "server/stream/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace mien {

struct Metrics::Families {
  prometheus::Family<prometheus::Counter>& Counters(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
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
  prometheus::Family<prometheus::Counter>& calls =
      Counters("mien_calls_total", "Analysis calls that ended, by status");
  prometheus::Family<prometheus::Counter>& loads =
      Counters("mien_model_loads_total", "Bundles read, by outcome");
  prometheus::Gauge& streams = Gauge("mien_streams", "Analysis calls in progress");
  prometheus::Gauge& pixels = Gauge("mien_held_pixels", "Memory in use, in pixels");
  prometheus::Histogram& queue = Stage("queue");
  prometheus::Histogram& decode = Stage("decode");
  prometheus::Histogram& analysis = Stage("analysis");
};

Metrics::Metrics() : families_(std::make_unique<Families>()) {}
Metrics::~Metrics() = default;

void Metrics::CountInput(const Tally& tally, double queue_seconds) {
  families_->frames.Increment(tally.frames);
  families_->faces.Increment(tally.faces);
  families_->dropped.Increment(tally.dropped);
  families_->errors.Increment(tally.errors);
  families_->queue.Observe(queue_seconds);
  families_->decode.Observe(tally.decode_seconds);
  if (tally.frames > 0) families_->analysis.Observe(tally.analysis_seconds);
}

void Metrics::CountCall(std::string_view status) {
  families_->calls.Add({{"status", std::string(status)}}).Increment();
}

void Metrics::CountModelLoad(bool loaded) {
  families_->loads.Add({{"outcome", loaded ? "loaded" : "refused"}}).Increment();
}

std::string Metrics::Expose(const Capacity& capacity) {
  families_->streams.Set(capacity.streams());
  families_->pixels.Set(static_cast<double>(capacity.pixels()));
  return prometheus::TextSerializer().Serialize(families_->registry.Collect());
}

}  // namespace mien
