onnxlint_library(driver)
onnxlint_embed(onnxlint_driver "${PROJECT_SOURCE_DIR}/python/onnx_lint/_verify.py")
target_link_libraries(onnxlint_driver PUBLIC onnxlint_rules onnxlint_targets)
