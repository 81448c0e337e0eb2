foreach(folder stream service cli)
  add_subdirectory(${folder})
endforeach()
