#include "core/families/families.h"

#include <llvm/ADT/StringExtras.h>

namespace onnxlint::families {
namespace {

void multiply(OpContext &op, size_t right) {
  op.expectRank(0, 1, limits::kRank);
  op.expectRank(right, 1, limits::kRank);
  if (!op.ranked(0, right))
    return;
  Shape a(op.shape(0)), b(op.shape(right));
  // These have the rows on the first axis, before the batch.
  for (auto [name, shape] : {std::pair("transBatchA", &a), {"transBatchB", &b}})
    if (op.intAttribute(name)) {
      op.expectRank(0, 3, limits::kRank);
      op.expectRank(right, a.size());
      std::rotate(shape->begin(), shape->begin() + 1, shape->end() - 1);
    }
  if (op.intAttribute("transA") && a.size() > 1)
    std::swap(a.back(), a[a.size() - 2]);
  if (op.intAttribute("transB") && b.size() > 1)
    std::swap(b.back(), b[b.size() - 2]);
  op.equal(a.back(), b[b.size() > 1 ? b.size() - 2 : 0], right, "the inner dimensions");
  auto batchOf = [](ArrayRef<Dim> shape) { return shape.drop_back(std::min<size_t>(2, shape.size())); };
  Shape result = op.broadcast(batchOf(a), batchOf(b), right);
  if (a.size() > 1)
    result.push_back(a[a.size() - 2]);
  if (b.size() > 1)
    result.push_back(b.back());
  op.setShape(result);
}

/// The quantisation parameters of a matrix: one, or one for each line. `fromBack` is 1 for columns, and 2 for rows.
void expectPerLine(OpContext &op, size_t matrix, size_t fromBack, ArrayRef<size_t> operands) {
  if (!op.ranked(matrix))
    return;
  SmallVector<Shape, 4> forms{{}, {1}};
  if (op.rank(matrix) == 2)
    forms.push_back({op.dim(matrix, 2 - fromBack)});
  if (op.rank(matrix) >= 2)
    forms.emplace_back(op.shape(matrix))[op.rank(matrix) - (3 - fromBack)] = 1;
  for (size_t operand : operands)
    op.expectAnyShape(operand, forms, Fault::Kind::Quantization);
}

void inferMatMulInteger(OpContext &op) {
  multiply(op, 1);
  expectPerLine(op, 0, 2, 2);
  expectPerLine(op, 1, 1, 3);
}

void inferQLinearMatMul(OpContext &op) {
  multiply(op, 3);
  expectPerLine(op, 0, 2, {1, 2});
  expectPerLine(op, 3, 1, {4, 5});
  for (size_t parameter : {6, 7})
    if (op.out().ranked && op.rank(parameter) > 1)
      op.broadcastInto(parameter, op.out().shape);
}

/// DynamicQuantizeMatMul and MatMulIntegerToFloat, whose scales multiply the result.
void inferScaledMatMul(OpContext &op) {
  auto named = [&](StringRef name) { return op.schema.inputNamed(name).value_or(SIZE_MAX); };
  multiply(op, 1);
  expectPerLine(op, 1, 1, named("b_zero_point"));
  op.expectOneElement(named("a_zero_point"));
  if (op.ranked(named("bias")) && op.rank(1) > 1)
    op.equal(product(op.shape(named("bias"))), op.shape(1).back(), named("bias"),
             "the size of the bias and the columns");
  for (size_t scale : {named("a_scale"), named("b_scale")})
    if (op.out().ranked)
      op.broadcast(op.out().shape, op.shape(scale), scale);
}

/// Takes a left operand of unknown rank for a matrix.
void gemm(OpContext &op, size_t right, size_t bias) {
  op.expectRank(right, 2);
  Shape result = op.ranked(0) ? Shape(op.shape(0)) : Shape(2);
  if (op.intAttribute("transA") && result.size() > 1)
    std::swap(result.back(), result[result.size() - 2]);
  size_t columns = op.intAttribute("transB") ? 0 : 1;
  op.equal(result.back(), op.dim(right, 1 - columns), right, "the inner dimensions");
  result.back() = op.dim(right, columns);
  op.broadcastInto(bias, result);
  op.setShape(result);
}

void inferGemm(OpContext &op) {
  if (op.schema.since < 29)
    op.expectRank(0, 2);
  else if (op.ranked(0))
    op.expectRank(0, 1, limits::kRank);
  else
    return op.expectRank(1, 2);
  gemm(op, 1, 2);
}

void inferQGemm(OpContext &op) {
  op.out().type = op.has(8) ? op.in(8).type : DataType::tensor(ElemType::Float);
  op.expectRank(0, 2);
  gemm(op, 3, 6);
  for (size_t parameter : {1, 2, 7, 8})
    op.expectOneElement(parameter);
  expectPerTensorOrAxis(op, 4, op.dim(3, op.intAttribute("transB") ? 0 : 1));
  if (op.ranked(4))
    op.expectShape(5, op.shape(4), Fault::Kind::Quantization);
}

void inferEinsum(OpContext &op) {
  std::string equation = op.stringAttribute("equation").str();
  llvm::erase(equation, ' ');
  auto reject = [&](const std::string &problem) {
    op.failAttribute("equation", str("the equation \"{0}\" {1}", equation, problem));
  };
  auto [left, right] = StringRef(equation).split("->");
  SmallVector<StringRef> terms;
  left.split(terms, ',');
  if (terms.size() != op.operandCount())
    reject(str("has {0} for {1}", counted(terms.size(), "term"), counted(op.operandCount(), "operand")));
  std::map<char, std::pair<Dim, int>> letters;
  Shape ellipsis;
  std::optional<size_t> firstWithEllipsis;
  for (auto [index, term] : llvm::enumerate(terms)) {
    auto [before, after] = term.split("...");
    if (!llvm::all_of(before, llvm::isAlpha) || !llvm::all_of(after, llvm::isAlpha))
      reject("has a subscript that is no letter");
    if (!op.ranked(index))
      return;
    size_t named = before.size() + after.size();
    op.expectRank(index, named, term.contains("...") ? limits::kRank : named);
    ArrayRef<Dim> shape = op.shape(index);
    if (term.contains("...") && !firstWithEllipsis)
      firstWithEllipsis = index;
    else if (term.contains("...") && shape.size() - named != ellipsis.size())
      op.reportIfInferred({.kind = Fault::Kind::OperandRank,
                           .message = str("Einsum needs each ellipsis to stand for as many axes, but has {0} and {1}",
                                          op.in(*firstWithEllipsis), op.in(index)),
                           .operand = index},
                          {*firstWithEllipsis, index});
    std::map<char, Dim> diagonals;
    ellipsis = op.broadcast(ellipsis, shape.drop_front(before.size()).drop_back(after.size()), index);
    for (auto [part, sizes] :
         {std::pair(before, shape.take_front(before.size())), {after, shape.take_back(after.size())}})
      for (auto [letter, size] : llvm::zip_equal(part, sizes)) {
        op.equal(diagonals.try_emplace(letter, size).first->second, size, index, "the axes of a diagonal");
        auto &[known, count] = letters.try_emplace(letter, 1, 0).first->second;
        known = op.broadcast(known, size, index);
        ++count;
      }
  }
  std::string output = right.str();
  if (!StringRef(equation).contains("->")) {
    output = "...";
    for (const auto &[letter, seen] : letters)
      output.append(seen.second == 1 ? 1 : 0, letter);
  }
  Shape result;
  for (StringRef rest = output; !rest.empty();) {
    if (rest.consume_front("...")) {
      llvm::append_range(result, ellipsis);
      continue;
    }
    if (!letters.contains(rest.front()) || rest.drop_front().contains(rest.front()))
      reject("has an output subscript that is repeated or is in no operand");
    result.push_back(letters[rest.front()].first);
    rest = rest.drop_front();
  }
  op.setShape(result);
}

} // namespace

ArrayRef<Entry> linearAlgebra() {
  static constexpr Entry kEntries[] = {
      {"MatMul ms.FusedMatMul ms.TransposeMatMul ms.FusedMatMulActivation ms.MatMulInteger16 ms.GemmFastGelu",
       [](OpContext &op) { multiply(op, 1); }},
      {"MatMulInteger", inferMatMulInteger},
      {"QLinearMatMul", inferQLinearMatMul},
      {"Gemm ms.FusedGemm", inferGemm},
      {"ms.QGemm", inferQGemm},
      {"ms.DynamicQuantizeMatMul ms.MatMulIntegerToFloat", inferScaledMatMul},
      {"Einsum", inferEinsum},
      {"ms.CDist",
       [](OpContext &op) {
         op.expectShape(1, {Dim(), op.dim(0, 1)});
         op.setShape({op.dim(0, 0), op.dim(1, 0)});
       }},
      has(Trait::IsPolynomial, "Einsum MatMul"),
      has(Trait::Contracts, "Gemm MatMul"),
  };
  return kEntries;
}

} // namespace onnxlint::families
