onnxlint_library(targets)
file(GLOB tables CONFIGURE_DEPENDS */data/*.tsv)
onnxlint_embed(onnxlint_targets ${tables})
target_link_libraries(onnxlint_targets PUBLIC onnxlint_passes)
