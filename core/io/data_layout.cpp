#include "core/io/data_layout.h"
#include "core/io/prepacked.h"

#include <numeric>

namespace onnxlint {
namespace {

/// ONNX Runtime maps a tensor instead of copying it if it starts on a page.
constexpr uint64_t kAlignment = 4096;

/// Pads with zeros until `bytes` start `offsetInPage` bytes into a page, and appends them.
void appendAligned(DataLayout &layout, Blob bytes, uint64_t offsetInPage) {
  static constexpr std::array<char, kAlignment> kZeros{};
  uint64_t start = llvm::alignTo(layout.size, kAlignment, offsetInPage);
  if (start > layout.size)
    layout.pieces.push_back(Blob::of({kZeros.data(), start - layout.size}));
  layout.pieces.push_back(bytes);
  layout.size = start + bytes.size;
}

/// Whether a range holds only the zeros with which exporters align tensors.
bool isPadding(const InputFile &file, uint64_t begin, uint64_t end) {
  constexpr uint64_t kLargestAlignment = uint64_t{64} * 1024;
  bool isZero = true;
  auto inspect = [&](StringRef piece) { isZero &= piece.find_first_not_of('\0') == StringRef::npos; };
  return end - begin <= kLargestAlignment &&
         !llvm::errorToBool(Blob{.file = &file, .offset = begin, .size = end - begin}.stream(inspect)) && isZero;
}

uint64_t endOf(const Blob &range) { return range.offset + range.size; }

/// A tensor that states no length, and whose type implies none, reaches to the end of its file.
Blob extentOf(const Tensor &tensor) {
  Blob bytes = tensor.external->bytes;
  if (bytes.size == 0 && !tensor.rawSize())
    bytes.size = bytes.file->size() - bytes.offset;
  return bytes;
}

} // namespace

DataLayout DataLayout::ofNewFile(ArrayRef<TensorSite> sites) {
  DataLayout layout;
  for (const TensorSite &site : sites) {
    appendAligned(layout, site.tensor->external->bytes, 0);
    layout.offsets.push_back(layout.size - site.tensor->external->bytes.size);
  }
  return layout;
}

/// Tensors that overlap, touch or have only padding between them form a run, which is copied as one range. A run moves
/// down by whole pages, so every tensor stays as aligned as it was. With `b` removed:
///
///     a a a 0 b b b b b b c c 0 d   ->   a a a 0 0 0 c c 0 d        (pages of four)
///
/// A file that is all in use is a single run, and so is copied as it is.
DataLayout DataLayout::ofUsedParts(ArrayRef<TensorSite> sites) {
  std::vector<Blob> extents;
  for (const TensorSite &site : sites)
    extents.push_back(extentOf(*site.tensor));
  const InputFile &file = *extents.front().file;
  for (const TensorSite &site : sites)
    for (const auto &[key, packed] : PrepackedBuffers::of(*site.tensor->external))
      for (const PrepackedBuffers::Buffer &buffer : packed.buffers)
        extents.push_back({.file = &file, .offset = buffer.offset, .size = buffer.length});
  // An empty extent at the end lets the last run take in trailing padding.
  extents.push_back({.file = &file, .offset = file.size()});
  std::vector<size_t> order(extents.size());
  std::iota(order.begin(), order.end(), 0);
  llvm::stable_sort(order, [&](size_t a, size_t b) { return extents[a].offset < extents[b].offset; });

  DataLayout layout;
  layout.offsets.resize(sites.size());
  appendAligned(layout, {.file = &file}, 0);
  for (size_t index : order) {
    const Blob &extent = extents[index];
    assert(extent.file == &file);
    Blob &run = layout.pieces.back();
    bool isUsed = index + 1 < extents.size();
    if (extent.offset <= endOf(run) || isPadding(file, endOf(run), extent.offset)) {
      uint64_t growth = std::max(endOf(run), endOf(extent)) - endOf(run);
      run.size += growth;
      layout.size += growth;
    } else if (isUsed) {
      appendAligned(layout, extent, extent.offset % kAlignment);
    }
    if (isUsed)
      (index < sites.size() ? layout.offsets[index] : layout.bufferOffsets[extent.offset]) =
          layout.size - (endOf(layout.pieces.back()) - extent.offset);
  }
  assert(layout.size <= file.size());
  return layout;
}

} // namespace onnxlint
