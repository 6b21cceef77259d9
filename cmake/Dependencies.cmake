set(install_hint "Run scripts/install-dependencies, or on Debian and Ubuntu: \
apt-get install g++ python3-venv llvm-19-dev libprotobuf-dev protobuf-compiler libtomlplusplus-dev libminizip-dev")

find_package(Threads REQUIRED)

# LLVM's own package insists on libraries that only its other components use, so just Support is looked up.
file(GLOB llvm_roots /usr/lib/llvm-19 /usr/lib/llvm-[2-9][0-9])
find_path(ONNXLINT_LLVM_INCLUDE llvm/ADT/StringRef.h HINTS ${LLVM_ROOT} ${llvm_roots} PATH_SUFFIXES include)
find_library(ONNXLINT_LLVM_SUPPORT libLLVMSupport.a HINTS "${ONNXLINT_LLVM_INCLUDE}/../lib")
find_library(ONNXLINT_LLVM_DEMANGLE libLLVMDemangle.a HINTS "${ONNXLINT_LLVM_INCLUDE}/../lib")
if(NOT ONNXLINT_LLVM_INCLUDE OR NOT ONNXLINT_LLVM_SUPPORT OR NOT ONNXLINT_LLVM_DEMANGLE)
  message(FATAL_ERROR "LLVM 19 or later was not found. ${install_hint}")
endif()
add_library(onnxlint_llvm INTERFACE)
target_include_directories(onnxlint_llvm SYSTEM INTERFACE "${ONNXLINT_LLVM_INCLUDE}")
target_link_libraries(onnxlint_llvm INTERFACE "${ONNXLINT_LLVM_SUPPORT}" "${ONNXLINT_LLVM_DEMANGLE}" Threads::Threads
                                              ${CMAKE_DL_LIBS})

# Used header-only, so that the program needs no shared library.
find_path(ONNXLINT_TOML_INCLUDE toml++/toml.h)
if(NOT ONNXLINT_TOML_INCLUDE)
  message(FATAL_ERROR "TOML++ was not found. ${install_hint}")
endif()

# For the .npz files of --feed.
find_path(ONNXLINT_MINIZIP_INCLUDE minizip/unzip.h)
find_library(ONNXLINT_MINIZIP libminizip.a)
find_library(ONNXLINT_ZLIB libz.a)
if(NOT ONNXLINT_MINIZIP_INCLUDE OR NOT ONNXLINT_MINIZIP OR NOT ONNXLINT_ZLIB)
  message(FATAL_ERROR "MiniZip and zlib were not found. ${install_hint}")
endif()

set(Protobuf_USE_STATIC_LIBS ON)
find_package(Protobuf QUIET)
if(NOT Protobuf_FOUND OR NOT Protobuf_PROTOC_EXECUTABLE)
  message(FATAL_ERROR "protobuf and its compiler were not found. ${install_hint}")
endif()

find_package(ONNX 1.22 CONFIG QUIET)
if(NOT ONNX_FOUND)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  execute_process(COMMAND "${Python3_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/scripts/build_onnx.py"
                  OUTPUT_VARIABLE onnx_prefix OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  find_package(ONNX 1.22 CONFIG REQUIRED PATHS "${onnx_prefix}" NO_DEFAULT_PATH)
endif()
