#pragma once

#include <string_view>

/// Text files compiled into the program by cmake/Embed.cmake, each named after its file.
namespace onnxlint::embedded {

extern const std::string_view onnx_domains_tsv;
extern const std::string_view onnx_schemas_tsv;

} // namespace onnxlint::embedded
