onnxlint_library(rules)
target_link_libraries(onnxlint_rules PUBLIC onnxlint_passes)

# Every file in a group's folder defines onnxlint::rules::<file name>::rule(), so adding a file adds a rule.
file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*.cpp)
list(TRANSFORM files REPLACE "(.*)/(.*)\\.cpp" "ONNXLINT_RULE(\\1, \\2)\n")
string(JOIN "" entries ${files})
file(CONFIGURE OUTPUT rule_list.inc CONTENT "${entries}")
target_include_directories(onnxlint_rules PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
