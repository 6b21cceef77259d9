#include "core/target/judges.h"
#include "core/analysis/operators.h"
#include "core/analysis/shape_analysis.h"

namespace onnxlint {

Judges::Judges(AnalysisManager &analyses) {
  for (const Target &target : analyses.settings().targets.all())
    if (std::unique_ptr<Judge> judge = target.makeJudge(analyses.settings()))
      entries_.push_back({&target, std::move(judge)});
}

bool Judges::allow(const Form &form) const {
  return llvm::none_of(entries_, [&](const Entry &entry) { return entry.judge->ofForm(form).isIllegal(); });
}

bool allowsDefinition(const Judge &judge, const Model &definition, const Schema &defined, const Settings &settings) {
  AnalysisManager analyses(definition, settings);
  const Instance &facts = analyses.get<ShapeAnalysis>().main();
  auto factOf = [&](const Value &value) { return facts[&value]; };
  bool allows = true;
  forEachNode(definition, [&](const Node &part) {
    const Resolution &resolved = analyses.get<OperatorAnalysis>().resolve(part);
    if (!allows || !resolved.schema || resolved.schema == &defined || part.is("Constant"))
      return;
    std::optional<TypeBinding> types = bindTypes(part, *resolved.schema, factOf);
    allows = types && !judge.ofNode(part, {resolved.schema, resolved.opset, *types}, factOf).isIllegal();
  });
  return allows;
}

} // namespace onnxlint
