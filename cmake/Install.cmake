# Components: `program` and `library` for cmake --install, and `wheel` for pip.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

cmake_path(SET onnx_root NORMALIZE "${ONNX_DIR}/../../../")

# Installs the notices of what is linked into the program, from the packages that it was built with.
function(onnxlint_install_notices destination)
  string(REGEX MATCH "llvm-[0-9]+" llvm_package "${ONNXLINT_LLVM_INCLUDE}")
  set(debian /usr/share/doc)
  set(other /usr/share/licenses)
  set(patterns_onnx "${onnx_root}LICENSE" ${debian}/libonnx-dev/copyright ${other}/onnx*/LICENSE)
  set(patterns_protobuf ${debian}/libprotobuf-dev/copyright ${other}/protobuf*/LICENSE)
  set(patterns_llvm ${debian}/${llvm_package}-dev/copyright ${other}/llvm*/LICENSE*)
  set(patterns_tomlplusplus ${debian}/libtomlplusplus-dev/copyright ${other}/tomlplusplus*/LICENSE)
  set(patterns_minizip ${debian}/libminizip-dev/copyright ${other}/minizip*/LICENSE)
  set(patterns_zlib ${debian}/zlib1g-dev/copyright ${other}/zlib*/LICENSE)
  set(patterns_libstdc++ ${debian}/libstdc++6/copyright ${other}/*gcc*/*RUNTIME*)
  # Debian's notices refer to these two instead of quoting them.
  set(patterns_Apache-2.0 /usr/share/common-licenses/Apache-2.0)
  set(patterns_GPL-3 /usr/share/common-licenses/GPL-3)
  set(optional Apache-2.0 GPL-3)
  foreach(name IN ITEMS onnx protobuf llvm tomlplusplus minizip zlib libstdc++ ${optional})
    file(GLOB found ${patterns_${name}})
    if(found)
      list(GET found 0 notice)
      file(REAL_PATH "${notice}" notice)
      install(FILES "${notice}" DESTINATION "${destination}" RENAME ${name}.txt ${ARGN})
    elseif(NOT name IN_LIST optional)
      message(WARNING "The licence notice of ${name} was not found; add it before you distribute this build.")
    endif()
  endforeach()
endfunction()

if(SKBUILD)
  install(TARGETS onnx-lint RUNTIME DESTINATION "${SKBUILD_SCRIPTS_DIR}" COMPONENT wheel EXCLUDE_FROM_ALL)
  onnxlint_install_notices("${SKBUILD_METADATA_DIR}/licenses" COMPONENT wheel EXCLUDE_FROM_ALL)
  return()
endif()

install(TARGETS onnx-lint RUNTIME COMPONENT program)
onnxlint_install_notices("${CMAKE_INSTALL_DOCDIR}/licenses" COMPONENT program)

set(header_folder "${CMAKE_INSTALL_INCLUDEDIR}/onnx-lint")
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/onnx-lint")
foreach(name IN ITEMS llvm core passes rules targets driver cli)
  set_target_properties(onnxlint_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS onnxlint_${name} EXPORT onnx-lint-targets ARCHIVE COMPONENT library
          INCLUDES DESTINATION "${header_folder}")
endforeach()
install(DIRECTORY core passes rules targets driver cli DESTINATION "${header_folder}" COMPONENT library
        FILES_MATCHING PATTERN "*.h")
install(EXPORT onnx-lint-targets NAMESPACE onnxlint:: DESTINATION "${package_folder}" COMPONENT library)

# An ONNX from scripts/build_onnx.py lies in one user's cache, so the installation gets a copy.
set(onnx_folder "${CMAKE_INSTALL_LIBDIR}/onnx-lint/onnx")
if(EXISTS "${onnx_root}LICENSE" AND onnx_root MATCHES "/onnx-lint/onnx-[0-9.]+/$")
  install(DIRECTORY "${onnx_root}" DESTINATION "${onnx_folder}" COMPONENT library)
endif()

configure_package_config_file(cmake/onnx-lint-config.cmake.in onnx-lint-config.cmake
                              INSTALL_DESTINATION "${package_folder}" PATH_VARS onnx_folder)
write_basic_package_version_file(onnx-lint-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/onnx-lint-config.cmake" "${PROJECT_BINARY_DIR}/onnx-lint-config-version.cmake"
        DESTINATION "${package_folder}" COMPONENT library)
