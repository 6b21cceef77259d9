cmake_minimum_required(VERSION 3.25)
project(custom-target LANGUAGES CXX)

find_package(onnx-lint 0.1 REQUIRED)
add_executable(repair-for-npu main.cpp)
target_link_libraries(repair-for-npu PRIVATE onnxlint::driver)
