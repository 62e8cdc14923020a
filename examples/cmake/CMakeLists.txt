# A HIP program that knows nothing of mirfold. docs/guide/builds.md builds it through `mirfold cc`.
cmake_minimum_required(VERSION 3.21)
project(hashes LANGUAGES HIP)

option(RELOCATABLE "Link the GPU's code of all files together, by -fgpu-rdc" OFF)

add_executable(hashes main.hip hash.hip scale.hip)
if(RELOCATABLE)
  target_compile_options(hashes PRIVATE -fgpu-rdc)
  target_link_options(hashes PRIVATE -fgpu-rdc)
endif()
