#include "core/families/families.h"

namespace onnxlint::families {
namespace {

/// These operators take one sample as a vector, or several as a matrix.
Dim sampleCount(OpContext &op) { return op.rank(0) == 1 ? 1 : op.dim(0, 0); }
Dim featureCount(OpContext &op) { return op.rank(0) == 0 ? Dim() : op.shape(0).back(); }

void expectPerFeature(OpContext &op, StringRef name) {
  if (int64_t length = op.attributeLength(name); length > 1)
    op.equal(featureCount(op), length, 0, str("the number of features and the length of {0}", name));
}

void expectFeature(OpContext &op, int64_t feature) {
  if (!op.canBeAtMost(Dim(feature) + 1, featureCount(op)))
    op.failOperand(Fault::Kind::IndexRange, 0,
                   str("{0} reads feature {1}, but its input is {2}", *op.node.op, feature, op.in(0)));
}

/// The one of two lists that is filled.
StringRef eitherList(OpContext &op, StringRef first, StringRef second) {
  if ((op.attributeLength(first) > 0) == (op.attributeLength(second) > 0))
    op.failAttribute(first, str("exactly one of {0} and {1} must be given", first, second));
  return op.attributeLength(first) > 0 ? first : second;
}

void expectSameLengths(OpContext &op, ArrayRef<StringRef> names) {
  for (StringRef name : names)
    if (op.attributeLength(name) != op.attributeLength(names.front()) && !op.attribute((name + "_as_tensor").str()))
      op.failAttribute(name, str("{0} has {1} entries, but {2} has {3}", name, op.attributeLength(name), names.front(),
                                 op.attributeLength(names.front())));
}

/// Sets the label result, and returns the number of classes.
int64_t classify(OpContext &op) {
  StringRef labels = eitherList(op, "classlabels_strings",
                                op.schema.attribute("classlabels_ints") ? "classlabels_ints" : "classlabels_int64s");
  op.setElem(labels == "classlabels_strings" ? ElemType::String : ElemType::Int64);
  op.expectRank(0, 1, 2);
  op.setShape(sampleCount(op));
  return op.attributeLength(labels);
}

void inferLinearClassifier(OpContext &op) {
  int64_t classes = classify(op), rows = op.attributeLength("intercepts");
  if (rows == 0)
    return op.setShape({sampleCount(op), Dim()}, 1);
  op.equal(featureCount(op) * rows, op.attributeLength("coefficients"), 0,
           "features times classes and the number of coefficients");
  op.setShape({sampleCount(op), rows == 1 && classes == 2 ? 2 : rows}, 1);
}

void inferLinearRegressor(OpContext &op) {
  op.expectRank(0, 1, 2);
  int64_t targets = op.intAttribute("targets");
  if (targets <= 0 || op.attributeLength("coefficients") == 0)
    op.failAttribute("coefficients", "coefficients and a positive number of targets are needed");
  op.equal(featureCount(op) * targets, op.attributeLength("coefficients"), 0,
           "features times targets and the number of coefficients");
  op.setShape({sampleCount(op), targets});
}

void checkTrees(OpContext &op, StringRef leaves) {
  expectSameLengths(op, {"nodes_nodeids", "nodes_treeids", "nodes_featureids", "nodes_modes", "nodes_values",
                         "nodes_truenodeids", "nodes_falsenodeids"});
  std::array<std::string, 4> names{str("{0}_ids", leaves), str("{0}_treeids", leaves), str("{0}_nodeids", leaves),
                                   str("{0}_weights", leaves)};
  for (const std::string &name : names)
    expectSameLengths(op, {op.schema.attribute(names[0])->name, op.schema.attribute(name)->name});
  if (op.attributeLength("nodes_nodeids") == 0)
    op.failAttribute("nodes_nodeids", "there are no trees");
  DenseSet<std::pair<int64_t, int64_t>> nodes;
  auto key = [](int64_t tree, int64_t id) { return std::pair(tree & INT32_MAX, id & INT32_MAX); };
  for (auto [tree, id] : llvm::zip(op.intsAttribute("nodes_treeids"), op.intsAttribute("nodes_nodeids")))
    if (!nodes.insert(key(tree, id)).second)
      op.failAttribute("nodes_nodeids", str("tree {0} has node {1} twice", tree, id));
  Dim targets = leaves == "class" ? op.attributeLength("classlabels_int64s") + op.attributeLength("classlabels_strings")
                                  : op.intAttribute("n_targets", INT32_MAX);
  for (auto [target, tree, id] :
       llvm::zip(op.intsAttribute(names[0]), op.intsAttribute(names[1]), op.intsAttribute(names[2])))
    if (target < 0 || target >= targets.offset() || !nodes.contains(key(tree, id)))
      op.failAttribute(op.schema.attribute(names[0])->name,
                       str("a leaf of tree {0} names a node or a {1} that does not exist", tree, leaves));
  const Attribute *modes = op.attribute("nodes_modes");
  int64_t features = 0;
  for (auto [mode, tree, feature, yes, no] :
       llvm::zip(modes ? modes->strings() : ArrayRef<StringRef>(), op.intsAttribute("nodes_treeids"),
                 op.intsAttribute("nodes_featureids"), op.intsAttribute("nodes_truenodeids"),
                 op.intsAttribute("nodes_falsenodeids"))) {
    if (mode == "LEAF")
      continue;
    if (!nodes.contains(key(tree, yes)) || !nodes.contains(key(tree, no)) || feature < 0)
      op.failAttribute("nodes_truenodeids",
                       str("a branch of tree {0} leads to a node or feature that does not exist", tree));
    features = std::max(features, feature);
  }
  expectFeature(op, features);
}

void inferTreeClassifier(OpContext &op) {
  int64_t classes = classify(op);
  checkTrees(op, "class");
  op.setShape({sampleCount(op), classes}, 1);
}

void inferTreeRegressor(OpContext &op) {
  checkTrees(op, "target");
  op.setShape({sampleCount(op), op.attribute("n_targets") ? op.intAttribute("n_targets") : Dim()});
}

/// The form of opset 5, in which a branch leads to a node or to a leaf by its position.
void inferTreeEnsemble(OpContext &op) {
  op.expectAttributeIn("aggregate_function", {0, 1, 2, 3});
  op.expectAttributeIn("post_transform", {0, 1, 2, 3, 4});
  op.expectAttributeAtLeast("nodes_featureids", 0);
  inferWithOnnx(op);
  auto expectPosition = [&](StringRef name, int64_t position, int64_t count) {
    if (position < 0 || position >= count)
      op.failAttribute(name, str("{0} has {1}, but there are only {2} to choose from", name, position, count));
  };
  int64_t nodes = op.attributeLength("nodes_featureids");
  for (int64_t root : op.intsAttribute("tree_roots"))
    expectPosition("tree_roots", root, nodes);
  for (int64_t target : op.intsAttribute("leaf_targetids"))
    expectPosition("leaf_targetids", target, op.intAttribute("n_targets", INT64_MAX));
  for (auto [children, leaves] :
       {std::pair("nodes_truenodeids", "nodes_trueleafs"), {"nodes_falsenodeids", "nodes_falseleafs"}})
    for (auto [child, isLeaf] : llvm::zip(op.intsAttribute(children), op.intsAttribute(leaves)))
      expectPosition(children, child, isLeaf ? op.attributeLength("leaf_targetids") : nodes);
  if (nodes > 0)
    expectFeature(op, *llvm::max_element(op.intsAttribute("nodes_featureids")));
}

void inferFeatureExtractor(OpContext &op) {
  op.expectRank(0, 1, limits::kRank);
  if (!op.ranked(0, 1))
    return;
  // ONNX Runtime makes a matrix of a vector, and the specification does not.
  if (op.rank(0) == 1)
    return op.setShape({1, product(op.shape(1))});
  checkIndicesInto(op, 1, 0, op.rank(0) - 1);
  Shape result(op.shape(0));
  result.back() = product(op.shape(1));
  op.setShape(result);
}

void inferOneHotEncoder(OpContext &op) {
  Shape result(op.shape(0));
  result.push_back(op.attributeLength(eitherList(op, "cats_int64s", "cats_strings")));
  if (op.ranked(0))
    op.setShape(result);
}

void inferZipMap(OpContext &op) {
  StringRef labels = eitherList(op, "classlabels_strings", "classlabels_int64s");
  op.out().type = {labels == "classlabels_strings" ? Container::StringMapSequence : Container::IntMapSequence,
                   ElemType::Float};
  op.expectRank(0, 1, 2);
  op.equal(featureCount(op), op.attributeLength(labels), 0, "the number of scores and of labels");
}

} // namespace

ArrayRef<Entry> machineLearning() {
  static constexpr Entry kEntries[] = {
      {"ml.Binarizer", sameShape},
      {"ml.Normalizer",
       [](OpContext &op) {
         op.copyShape();
         op.expectRank(0, 1, 2);
       }},
      {"ml.Scaler",
       [](OpContext &op) {
         op.copyShape();
         expectSameLengths(op, {"scale", "offset"});
         if (op.attributeLength("scale") == 0)
           op.failAttribute("scale", "scale and offset are needed");
         expectPerFeature(op, "scale");
       }},
      {"ml.Imputer",
       [](OpContext &op) {
         op.copyShape();
         eitherList(op, "imputed_value_floats", "imputed_value_int64s");
       }},
      {"ml.LinearClassifier", inferLinearClassifier},
      {"ml.LinearRegressor", inferLinearRegressor},
      {"ml.SVMClassifier",
       [](OpContext &op) {
         classify(op);
         op.setShape({sampleCount(op), Dim()}, 1);
       }},
      {"ml.SVMRegressor", [](OpContext &op) { op.setShape({sampleCount(op), 1}); }},
      {"ml.TreeEnsembleClassifier", inferTreeClassifier},
      {"ml.TreeEnsembleRegressor", inferTreeRegressor},
      {"ml.TreeEnsemble", inferTreeEnsemble},
      {"ml.ArrayFeatureExtractor", inferFeatureExtractor},
      {"ml.OneHotEncoder", inferOneHotEncoder},
      {"ml.ZipMap", inferZipMap},
      {"ml.FeatureVectorizer",
       [](OpContext &op) {
         Dim total = 0;
         for (int64_t width : op.intsAttribute("inputdimensions"))
           total = total + width;
         op.setShape({sampleCount(op), total});
       }},
  };
  return kEntries;
}

} // namespace onnxlint::families
