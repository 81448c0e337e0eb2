cmake_minimum_required(VERSION 3.25)
project(Smiles CXX)

find_package(Mien REQUIRED)

add_executable(smile_episodes smile_episodes.cc)
target_link_libraries(smile_episodes PRIVATE Mien::engine)

if(TARGET Mien::client)
  add_executable(smiles smiles.cc)
  target_link_libraries(smiles PRIVATE Mien::client)
endif()
