#include "driver/verify/sizes.h"

#include "core/analysis/batch_flow.h"
#include "core/analysis/fed_sizes.h"
#include "core/analysis/input_roles.h"
#include "core/analysis/ranges/input_trace.h"
#include "core/analysis/stated_sizes.h"
#include "core/families/operator_info.h"
#include "core/support/text.h"

#include <llvm/ADT/MapVector.h>

namespace onnxlint::driver {
namespace {

using Relation = Requirement::Relation;

/// The axes of a decoder that have a meaning which its graph need not show.
struct DecoderAxes {
  Dim tokens, past, mask;
};

DecoderAxes findDecoderAxes(const Instance &facts) {
  DecoderAxes axes;
  for (const Declaration *input : facts.function->body->inputs) {
    ArrayRef<Dim> shape = facts[input->value].shape;
    auto [role, part] = readInputName(input->value->name);
    if (shape.size() < 2 || part.contains("encoder"))
      continue;
    if (role == InputRole::Tokens || role == InputRole::Embeddings)
      axes.tokens = shape[1];
    else if (role == InputRole::Mask && shape.size() == 2)
      axes.mask = shape[1];
    else if (role == InputRole::Cache && shape.size() > 2 && !axes.past.known() &&
             !input->value->name.contains("encoder"))
      axes.past = shape[shape.size() - 2];
  }
  return axes;
}

/// Finds sizes for one setting of the switches.
class SizeChooser {
public:
  SizeChooser(AnalysisManager &analyses, const SwitchValues &switches,
              const std::map<std::string, int64_t, std::less<>> &fixed)
      : analyses_(analyses), switches_(switches), shapes_(analyses, assumptionsFor(analyses, switches, fixed)),
        decoder_(findDecoderAxes(shapes_.main())), needs_(shapes_.requirements()) {
    for (const RangedAxis &axis : rangedAxes(shapes_, analyses.settings())) {
      needs_.push_back({Relation::AtMost, axis.low, sizeOf(*axis.symbol)});
      needs_.push_back({Relation::AtMost, sizeOf(*axis.symbol), std::max<int64_t>(axis.high, 1)});
    }
    // An open branch must meet the needs of one side, and the first will do.
    for (const Choice &choice : shapes_.main().choices)
      llvm::append_range(needs_, choice.branches.front());
    if (decoder_.mask.asSymbol() && decoder_.past.asSymbol() && decoder_.tokens.known() &&
        decoder_.mask != decoder_.tokens && decoder_.mask != decoder_.past)
      needs_.push_back({Relation::Equal, decoder_.mask, decoder_.past + decoder_.tokens});
  }

  const ShapeAnalysis &shapes() const { return shapes_; }
  const DecoderAxes &decoder() const { return decoder_; }

  /// `wishes` are further requirements. An empty cache is put in afterwards, since a search starts at 1.
  std::optional<SizedUse> choose(ArrayRef<Requirement> wishes, unsigned variant, bool emptiesCache = false) const {
    std::vector<Requirement> needs = needs_;
    llvm::copy_if(wishes, std::back_inserter(needs), [](const Requirement &wish) {
      return !wish.symbols().empty() && wish.left.known() && wish.right.known();
    });
    std::optional<AxisSizes> sizes = findSizes(shapes_.inputAxes(), needs, variant);
    if (!sizes || (emptiesCache && !decoder_.past.asSymbol()))
      return std::nullopt;
    auto valueOf = [&](Dim size) {
      return evaluate(size, [&](const Atom &axis) { return sizes->lookup(&axis); }).value_or(1);
    };
    if (emptiesCache) {
      int64_t past = std::exchange((*sizes)[decoder_.past.asSymbol()], 0);
      if (decoder_.mask.asSymbol() && decoder_.mask != decoder_.tokens)
        (*sizes)[decoder_.mask.asSymbol()] -= past;
    }
    SizedUse use{.switches = switches_, .pastLength = decoder_.past.known() ? valueOf(decoder_.past) : 0};
    for (const Declaration *input : analyses_.model().graph().inputs)
      if (!input->value->initializer) {
        auto shape = llvm::map_range(shapes_.main()[input->value].shape,
                                     [&](Dim size) { return std::max<int64_t>(valueOf(size), 0); });
        use.shapes.emplace_back(input->value, std::vector<int64_t>(shape.begin(), shape.end()));
      }
    SmallVector<std::string> parts;
    parts.append(sizes->empty() ? 0 : 1, describeSizes(shapes_, *sizes));
    for (const auto &[name, value] : switches_)
      parts.push_back(str("{0} = {1}", name, value));
    use.label = joined(parts);
    return use;
  }

private:
  static ShapeAnalysis::Assumptions assumptionsFor(AnalysisManager &analyses, const SwitchValues &switches,
                                                   const std::map<std::string, int64_t, std::less<>> &fixed) {
    AxisSizes fed = analyses.get<FedSizes>().sizes;
    for (const RangedAxis &axis : rangedAxes(analyses.get<ShapeAnalysis>(), analyses.settings()))
      fed.erase(axis.symbol);
    ShapeAnalysis::Assumptions assumptions = assumingFedValues(fed, analyses.settings());
    assumptions.heedsSmallSizes = true;
    assumptions.values.insert(switches.begin(), switches.end());
    for (const auto &[name, size] : fixed)
      assumptions.sizes[name] = size;
    return assumptions;
  }

  AnalysisManager &analyses_;
  const SwitchValues &switches_;
  ShapeAnalysis shapes_;
  DecoderAxes decoder_;
  std::vector<Requirement> needs_;
};

/// The input that an If tests, and a value of it for each branch.
std::pair<const Value *, std::array<int64_t, 2>> switchBehind(const Node &branching, const Instance &facts) {
  const Value *condition = beforeLayoutChanges(branching.operand(0));
  std::array<int64_t, 2> values{0, 1};
  if (const Node *test = condition ? condition->producer : nullptr; test && test->is("Not")) {
    condition = test->operand(0);
  } else if (test && operationOf(*test) == Operation::Compare) {
    size_t fed = facts[test->operand(0)].scalar() ? 1 : 0;
    auto limit = static_cast<int64_t>(std::clamp(facts[test->operand(1 - fed)].scalar().value_or(0), -0x1p31, 0x1p31));
    // Beside a rate of 16000 stands one of 8000.
    values =
        test->is("Equal") ? std::array{limit, limit > 1 ? limit / 2 : limit + 1} : std::array{limit + 1, limit - 1};
    condition = test->operand(fed);
  }
  condition = beforeLayoutChanges(condition);
  const Fact &fact = facts[condition];
  bool isSwitch = condition && condition->kind == Value::Kind::Input && condition->graph->isMain() &&
                  !condition->initializer && fact.elementCount() == 1 && !isFloat(fact.elem());
  return {isSwitch ? condition : nullptr, fact.elem() == ElemType::Bool ? std::array<int64_t, 2>{0, 1} : values};
}

} // namespace

std::vector<SwitchValues> switchSettings(AnalysisManager &analyses) {
  constexpr size_t kMostSettings = 8;
  llvm::MapVector<const Value *, SmallVector<int64_t, 2>> switches;
  forEachNode(analyses.model().graph(), [&](const Node &node) {
    if (!node.is("If"))
      return;
    auto [input, values] = switchBehind(node, analyses.get<ShapeAnalysis>().main());
    auto stated = input ? analyses.settings().ranges.find(input->name) : analyses.settings().ranges.end();
    for (int64_t value : input ? ArrayRef<int64_t>(values) : ArrayRef<int64_t>()) {
      if (stated != analyses.settings().ranges.end())
        value = static_cast<int64_t>(std::clamp(static_cast<double>(value), stated->second.low, stated->second.high));
      if (!llvm::is_contained(switches[input], value))
        switches[input].push_back(value);
    }
  });
  std::vector<SwitchValues> settings(1);
  for (const auto &[input, values] : switches) {
    size_t count = settings.size();
    for (SwitchValues &setting : settings)
      setting[input->name.str()] = values.front();
    for (int64_t value : ArrayRef(values).drop_front())
      for (size_t index = 0; index < count && settings.size() < kMostSettings; ++index) {
        settings.push_back(settings[index]);
        settings.back()[input->name.str()] = value;
      }
  }
  return settings;
}

std::vector<SizedUse> usualSizes(AnalysisManager &analyses, const SwitchValues &switches) {
  SizeChooser chooser(analyses, switches, {});
  const ShapeAnalysis &shapes = chooser.shapes();
  std::vector<SizedUse> uses;
  auto add = [&](std::optional<SizedUse> use, bool isSpare) {
    if (!use || llvm::any_of(uses, [&](const SizedUse &other) { return other.shapes == use->shapes; }))
      return false;
    use->isSpare = isSpare;
    use->isStated = shapes.inputAxes().empty();
    uses.push_back(std::move(*use));
    return true;
  };
  auto isBatch = [&](const Atom *axis) {
    return isBatchAxis(*axis, shapes.main()) || (axis->axis == 0 && shapes.main()[axis->source].rank() > 1);
  };
  std::vector<Requirement> alone;
  for (const Atom *axis : llvm::make_filter_range(shapes.inputAxes(), isBatch))
    alone.push_back({Relation::Equal, sizeOf(*axis), 1});
  auto aloneAnd = [&](ArrayRef<Requirement> more) {
    return llvm::to_vector(llvm::concat<const Requirement>(alone, more));
  };

  add(chooser.choose({}, 0), false);
  add(chooser.choose(alone, 1), false) || add(chooser.choose({}, 1), false);
  if (chooser.decoder().past.known()) {
    add(chooser.choose(aloneAnd(Requirement{Relation::Equal, chooser.decoder().tokens, 1}), 0), false);
    add(chooser.choose(alone, 0, true), false);
  }
  // Axes with no names may have to agree, as a batch and its state do, so all but those of a signal or an image are 1.
  auto isExtent = [&](const Atom *axis) {
    size_t rank = shapes.main()[axis->source].rank();
    return !isBatch(axis) && (axis->axis + 1 == rank || (axis->axis == 1 && rank == 3 && !axis->name.empty()) ||
                              (axis->axis > 0 && rank > 3));
  };
  ptrdiff_t extents = llvm::count_if(shapes.inputAxes(), isExtent);
  for (int64_t least : {1, 32, 224, 256, 512, 4000}) {
    std::vector<Requirement> wishes;
    for (const Atom *axis : shapes.inputAxes())
      wishes.push_back(least > 1 && isExtent(axis) ? Requirement{Relation::AtMost, least, sizeOf(*axis)}
                                                   : Requirement{Relation::Equal, 1, sizeOf(*axis)});
    // Only a signal along one axis is worth trying at the greatest length.
    if (least <= 32 || extents <= (least <= 512 ? 2 : 1))
      add(chooser.choose(wishes, 0), true);
  }
  return uses;
}

std::optional<SizedUse> witnessSizes(AnalysisManager &analyses, const NamedFeed &witness) {
  SwitchValues switches = switchSettings(analyses).front();
  std::map<std::string, int64_t, std::less<>> fixed = assumingSizes(analyses.get<FedSizes>().sizes).sizes;
  for (const auto &[name, size] : witness.sizes)
    fixed[name] = size;
  for (const NamedFeed::Fill &fill : witness.fills)
    if (switches.contains(fill.input))
      switches[fill.input] = static_cast<int64_t>(fill.first);
  return SizeChooser(analyses, switches, fixed).choose({}, 0);
}

} // namespace onnxlint::driver
