#include "core/model/bundle.h"

#include <map>

#include "core/base/sha256.h"
#include "core/model/messages.h"

namespace mien {
namespace {

constexpr const char* kMagic = "MIEN";

Matrix LoadMatrix(const stored::Matrix& message) {
  if (message.values().empty() || uint64_t{message.rows()} * message.columns() !=
                                      static_cast<uint64_t>(message.values_size())) {
    throw Error("a {}x{} matrix has {} values", message.rows(), message.columns(),
                message.values_size());
  }
  return Eigen::Map<const Matrix>(Finite(message.values()).data(), message.rows(),
                                  message.columns());
}

RowVector LoadVector(const google::protobuf::RepeatedField<float>& field) {
  return Eigen::Map<const RowVector>(Finite(field).data(), field.size());
}

void StoreMatrix(const Matrix& matrix, stored::Matrix* message) {
  message->set_rows(matrix.rows());
  message->set_columns(matrix.cols());
  message->mutable_values()->Assign(matrix.data(), matrix.data() + matrix.size());
}

Projection::Step LoadStep(const stored::Projection& message) {
  switch (message.step_case()) {
    case stored::Projection::kSelection: {
      const stored::Selection& ranges = message.selection();
      if (ranges.begins_size() != ranges.ends_size()) break;
      Selection selection;
      for (int i = 0; i < ranges.begins_size(); ++i) {
        selection.ranges.push_back(
            {static_cast<int>(ranges.begins(i)), static_cast<int>(ranges.ends(i))});
      }
      return selection;
    }
    case stored::Projection::kLinear:
      return LinearMap{LoadMatrix(message.linear().weights()),
                       LoadVector(message.linear().offset())};
    case stored::Projection::kKernel:
      return KernelMap{References(LoadMatrix(message.kernel().references())),
                       Finite(message.kernel().gamma())};
    case stored::Projection::kNeighbours:
      return NeighbourMap{References(LoadMatrix(message.neighbours().references())),
                          LoadMatrix(message.neighbours().embeddings()),
                          static_cast<int>(message.neighbours().count())};
    case stored::Projection::STEP_NOT_SET: break;
  }
  throw Error("a projection is incomplete");
}

void StoreStep(const Selection& selection, stored::Projection& message) {
  for (const Selection::Range& range : selection.ranges) {
    message.mutable_selection()->add_begins(range.begin);
    message.mutable_selection()->add_ends(range.end);
  }
}

void StoreStep(const LinearMap& map, stored::Projection& message) {
  StoreMatrix(map.weights, message.mutable_linear()->mutable_weights());
  Store(map.offset, message.mutable_linear()->mutable_offset());
}

void StoreStep(const KernelMap& map, stored::Projection& message) {
  StoreMatrix(map.references.rows(), message.mutable_kernel()->mutable_references());
  message.mutable_kernel()->set_gamma(map.gamma);
}

void StoreStep(const NeighbourMap& map, stored::Projection& message) {
  StoreMatrix(map.references.rows(), message.mutable_neighbours()->mutable_references());
  StoreMatrix(map.embeddings, message.mutable_neighbours()->mutable_embeddings());
  message.mutable_neighbours()->set_count(map.count);
}

// Stores the chain once, however many AUs use it, and returns the index of its last step.
int StoreProjection(const Projection& projection, std::map<const Projection*, int>& indices,
                    stored::Contents& contents) {
  if (!indices.contains(&projection)) {
    stored::Projection message;
    if (projection.input) message.set_input(StoreProjection(*projection.input, indices, contents));
    std::visit([&](const auto& step) { StoreStep(step, message); }, projection.step);
    indices[&projection] = contents.projections_size();
    contents.mutable_projections()->Add(std::move(message));
  }
  return indices[&projection];
}

FeatureBlock LoadBlock(const stored::FeatureBlock& message, const FaceNetwork& network) {
  const auto unit = static_cast<int>(message.action_unit());
  if (message.kind() == stored::FEATURE_KIND_NETWORK_SCORE &&
      std::ranges::count(network.action_units, unit) == 0) {
    throw Error("its face network has no score for {}", ActionUnitCode(unit));
  }
  if (message.kind() == stored::FEATURE_KIND_UNSPECIFIED ||
      !stored::FeatureKind_IsValid(message.kind()) || message.from() >= kLandmarks ||
      message.to() >= kLandmarks) {
    throw Error("a feature is of an unknown kind or at an unknown landmark");
  }
  return {
      static_cast<FeatureKind>(message.kind()),
      {static_cast<int>(message.from()), static_cast<int>(message.to()), Finite(message.along())},
      unit};
}

ActionUnit LoadActionUnit(const stored::ActionUnit& message) {
  const stored::Accuracy& accuracy = message.accuracy();
  ActionUnit unit{
      .number = static_cast<int>(message.number()),
      .on_threshold = Finite(message.on_threshold()),
      .off_threshold = Finite(message.off_threshold()),
      .resting_log_odds = Finite(message.resting_log_odds()),
      .knot_log_odds = Finite(message.knot_log_odds()),
      .knot_intensities = Finite(message.knot_intensities()),
      .accuracy = {accuracy.auc(), accuracy.auc_low(), accuracy.auc_high(), accuracy.f1(),
                   static_cast<int>(accuracy.positives()), static_cast<int>(accuracy.negatives())}};
  if (unit.knot_log_odds.size() != unit.knot_intensities.size() ||
      !std::ranges::is_sorted(unit.knot_log_odds)) {
    throw Error("the intensity curve of {} is broken", ActionUnitCode(unit.number));
  }
  return unit;
}

void StoreActionUnit(const ActionUnit& unit, stored::ActionUnit& message) {
  message.set_number(unit.number);
  message.set_on_threshold(unit.on_threshold);
  message.set_off_threshold(unit.off_threshold);
  message.set_resting_log_odds(unit.resting_log_odds);
  Store(unit.knot_log_odds, message.mutable_knot_log_odds());
  Store(unit.knot_intensities, message.mutable_knot_intensities());
  stored::Accuracy& accuracy = *message.mutable_accuracy();
  accuracy.set_auc(unit.accuracy.auc);
  accuracy.set_auc_low(unit.accuracy.auc_low);
  accuracy.set_auc_high(unit.accuracy.auc_high);
  accuracy.set_f1(unit.accuracy.f1);
  accuracy.set_positives(unit.accuracy.positives);
  accuracy.set_negatives(unit.accuracy.negatives);
}

// Its classifiers are kept, with the crop that their features are taken from.
FaceModel FacesForFormat1(const stored::Contents& contents) {
  FaceModel faces = ParseBundle(BuiltInBundle()).faces;
  faces.alignment = LoadAlignment(contents.alignment());
  return faces;
}

Bundle LoadContents(const stored::Contents& contents, uint32_t format) {
  constexpr int kMostParts = 2000;
  if (std::max(contents.features_size(), contents.projections_size()) > kMostParts) {
    throw LimitError("it has more than {} feature blocks or projections", kMostParts);
  }
  Bundle bundle{.faces = format == 1 ? FacesForFormat1(contents) : LoadFaces(contents),
                .description = contents.description(),
                .recipe = contents.recipe()};
  for (const auto& block : contents.features())
    bundle.features.push_back(LoadBlock(block, bundle.faces.network));

  // The features come first, so stored index i is entry i + 1.
  std::vector<std::pair<Projection::Pointer, Index>> outputs = {
      {{}, FeatureCount(bundle.features)}};
  const auto output = [&](bool is_set, size_t index) {
    if (is_set && index + 1 >= outputs.size()) throw Error("it refers to a missing projection");
    return outputs[is_set ? index + 1 : 0];
  };
  for (const stored::Projection& message : contents.projections()) {
    const auto [input, size] = output(message.has_input(), message.input());
    const Projection::Pointer projection = Projection::Chain(input, LoadStep(message));
    outputs.emplace_back(projection, projection->OutputsFor(size));
  }
  int last_number = 0;
  for (const stored::ActionUnit& message : contents.action_units()) {
    const int number = bundle.action_units.emplace_back(LoadActionUnit(message)).number;
    if (number <= std::exchange(last_number, number)) throw Error("its AUs are out of order");
    const auto [projection, size] = output(message.has_projection(), message.projection());
    if (message.weights_size() != size) {
      throw Error("{} has {} weights for {} inputs", ActionUnitCode(number), message.weights_size(),
                  size);
    }
    bundle.classifiers.push_back(
        {projection, LoadVector(message.weights()), Finite(message.bias())});
  }
  return bundle;
}

}  // namespace

std::string SerializeBundle(const Bundle& bundle) {
  stored::Contents contents;
  contents.set_description(bundle.description);
  contents.set_recipe(bundle.recipe);
  StoreFaces(bundle.faces, contents);
  for (const FeatureBlock& block : bundle.features) {
    stored::FeatureBlock& message = *contents.add_features();
    message.set_kind(static_cast<stored::FeatureKind>(block.kind));
    message.set_from(block.point.from);
    message.set_to(block.point.to);
    message.set_along(block.point.along);
    message.set_action_unit(block.action_unit);
  }
  std::map<const Projection*, int> indices;
  for (size_t i = 0; i < bundle.action_units.size(); ++i) {
    const Classifier& classifier = bundle.classifiers[i];
    stored::ActionUnit& message = *contents.add_action_units();
    StoreActionUnit(bundle.action_units[i], message);
    if (classifier.projection) {
      message.set_projection(StoreProjection(*classifier.projection, indices, contents));
    }
    Store(classifier.weights, message.mutable_weights());
    message.set_bias(classifier.bias);
  }
  stored::File file;
  file.set_magic(kMagic);
  file.set_format_version(kBundleFormatVersion);
  if (!contents.SerializeToString(file.mutable_contents())) {
    throw LimitError("the bundle is over 2 GB; store it folded, or keep fewer references");
  }
  file.set_checksum(Sha256(file.contents()));
  return file.SerializeAsString();
}

Bundle ParseBundle(std::string_view bytes) {
  stored::File file;
  const bool parsed = file.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
  if (file.magic() != kMagic) throw Error("it is not a Mien bundle");
  if (file.format_version() > kBundleFormatVersion) {
    throw Error("it has format version {}, and this Mien reads up to {}; upgrade Mien",
                file.format_version(), kBundleFormatVersion);
  }
  if (!parsed) throw Error("it is cut short or damaged");
  if (Sha256(file.contents()) != file.checksum()) {
    throw Error("it is damaged: its checksum does not match");
  }
  stored::Contents contents;
  if (!contents.ParseFromString(file.contents())) throw Error("its contents are malformed");
  Bundle bundle = LoadContents(contents, file.format_version());
  bundle.checksum = file.checksum();
  return bundle;
}

Bundle ReadBundle(const Path& path) {
  const std::string bytes = ReadFile(path);
  try {
    return ParseBundle(bytes);
  } catch (const Error& error) {
    throw Error("cannot load {}: {}", path.string(), error.what());
  }
}

}  // namespace mien
