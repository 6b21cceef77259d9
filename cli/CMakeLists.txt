onnxlint_library(cli)
onnxlint_embed(onnxlint_cli "${CMAKE_CURRENT_SOURCE_DIR}/reports/html_report.css"
               "${CMAKE_CURRENT_SOURCE_DIR}/reports/html_report.js")
target_link_libraries(onnxlint_cli PUBLIC onnxlint_driver PRIVATE "${ONNXLINT_MINIZIP}" "${ONNXLINT_ZLIB}")
target_include_directories(onnxlint_cli SYSTEM PRIVATE "${ONNXLINT_TOML_INCLUDE}" "${ONNXLINT_MINIZIP_INCLUDE}")
target_compile_definitions(onnxlint_cli PRIVATE ONNXLINT_VERSION="${PROJECT_VERSION}")

add_executable(onnx-lint main.cpp)
target_link_libraries(onnx-lint PRIVATE onnxlint_cli onnxlint_warnings)
if(NOT ONNXLINT_SANITIZERS)
  target_link_options(onnx-lint PRIVATE -static-libstdc++ -static-libgcc)
endif()
