#include "core/families/families.h"

#include <array>

namespace onnxlint::families {
namespace {

/// Einsum of the first two operands, with one letter for each axis: "ik", "kj" and "ij" is a matrix product. `finish`
/// is given the index of each element of the result, and its sum.
void contract(Evaluation &op, std::array<StringRef, 2> subscripts, StringRef kept,
              function_ref<double(int64_t, double)> finish = nullptr) {
  struct Letter {
    int64_t size = 1;
    std::array<int64_t, 2> strides{};
  };
  std::map<char, Letter> letters;
  for (size_t operand : {0, 1}) {
    const Array &source = op.in(operand);
    declineUnless(source.count() > 0 && subscripts[operand].size() == source.rank());
    for (auto [axis, name, size] : llvm::enumerate(subscripts[operand], source.shape())) {
      letters[name].size = std::max(letters[name].size, size);
      letters[name].strides[operand] += size == 1 ? 0 : source.stride(axis);
    }
  }
  std::string summed;
  double work = 1;
  for (const auto &[name, letter] : letters) {
    summed.append(kept.contains(name) ? 0 : 1, name);
    work *= static_cast<double>(letter.size);
  }
  declineUnless(work <= limits::kFoldedProducts);
  auto offsetsOver = [&](StringRef names, size_t operand) {
    SmallVector<Offsets, 4> axes;
    for (char name : names)
      axes.push_back(evenOffsets(letters[name].size, letters[name].strides[operand]));
    Offsets all;
    forEachOffset(axes, [&](int64_t offset) { all.push_back(offset); });
    return all;
  };
  Offsets leftTerms = offsetsOver(summed, 0), rightTerms = offsetsOver(summed, 1);
  for (auto [index, left, right] : llvm::enumerate(offsetsOver(kept, 0), offsetsOver(kept, 1))) {
    Total total;
    for (auto [a, b] : llvm::zip_equal(leftTerms, rightTerms))
      total.add(op.in(0).number(left + a) * op.in(1).number(right + b));
    // One product is rounded in the same way everywhere.
    double sum = leftTerms.size() == 1 && op.out().holdsFloats() ? total.sum : op.valueOf(total);
    op.out().setNumber(static_cast<int64_t>(index), finish ? finish(static_cast<int64_t>(index), sum) : sum);
  }
}

void evaluateMatMul(Evaluation &op) {
  constexpr StringRef kBatch = "ABCDEFGH";
  auto batchOf = [&](size_t rank) { return kBatch.take_back(std::max<size_t>(rank, 2) - 2).str(); };
  size_t left = op.in(0).rank(), right = op.in(1).rank();
  std::string rows = left > 1 ? "i" : "", columns = right > 1 ? "j" : "";
  contract(op, {batchOf(left) + rows + "k", batchOf(right) + "k" + columns},
           batchOf(std::max(left, right)) + rows + columns);
}

void evaluateGemm(Evaluation &op) {
  op.approximates();
  declineUnless(op.out().holdsFloats());
  double alpha = op.floatAttribute("alpha", 1), beta = op.floatAttribute("beta", 1);
  Array bias(op.out().elem(), op.out().shape());
  if (op.has(2) && beta != 0)
    takeElements(bias, op.in(2), broadcastOffsets(op.in(2), bias.shape()));
  contract(op, {op.intAttribute("transA") ? "ki" : "ik", op.intAttribute("transB") ? "jk" : "kj"}, "ij",
           [&](int64_t index, double sum) { return alpha * sum + beta * bias.number(index); });
}

void evaluateEinsum(Evaluation &op) {
  std::string equation = op.stringAttribute("equation").str();
  llvm::erase(equation, ' ');
  auto [operands, result] = StringRef(equation).split("->");
  declineUnless(op.operandCount() == 2 && operands != equation && !StringRef(equation).contains('.'));
  contract(op, {operands.split(',').first, operands.split(',').second}, result);
}

} // namespace

ArrayRef<Entry> linearAlgebraValues() {
  static constexpr Entry kEntries[] = {evaluates("MatMul", evaluateMatMul), evaluates("Gemm", evaluateGemm),
                                       evaluates("Einsum", evaluateEinsum)};
  return kEntries;
}

} // namespace onnxlint::families
