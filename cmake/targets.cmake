set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# The libraries also go into the Python module.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Eigen changes its layouts with the instruction set, so every file gets the same one.
if(MIEN_X86_64_V3 AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_compile_options(-march=x86-64-v3)
endif()
add_compile_options(-fno-math-errno -fno-semantic-interposition)
add_link_options(-Wl,--as-needed)
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

function(mien_configure_target target)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                         $<$<BOOL:${MIEN_WERROR}>:-Werror>)
endfunction()

# mien_library(NAME SOURCES ... [PUBLIC libraries] [PRIVATE libraries]) makes mien_NAME.
function(mien_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(mien_${name} STATIC ${ARG_SOURCES})
  mien_configure_target(mien_${name})
  target_link_libraries(mien_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# mien_program(NAME SOURCES ... PRIVATE libraries) makes bin/NAME.
function(mien_program name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PRIVATE" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  mien_configure_target(${name})
  target_link_libraries(${name} PRIVATE ${ARG_PRIVATE})
endfunction()

# Gives TARGET the text of FILE as `const char* mien::SYMBOL()`.
function(mien_embed target symbol file)
  cmake_path(ABSOLUTE_PATH file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${symbol}.cc)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT
       "namespace mien { const char* @symbol@() { return R\"embedded(@text@)embedded\"; } }\n")
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${source})
endfunction()

# With VNNI; and without SVE, whose vectors cannot be put in arrays.
set(MIEN_KERNEL_TARGETS HWY_COMPILE_ALL_ATTAINABLE HWY_WANT_AVX3_DL
    "HWY_DISABLED_TARGETS=(HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")

# A Highway kernel includes itself once for each CPU target, so it cannot share a unity file.
function(mien_kernels)
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                              COMPILE_DEFINITIONS "${MIEN_KERNEL_TARGETS}")
endfunction()
