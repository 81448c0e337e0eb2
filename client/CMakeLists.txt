foreach(folder sdk inputs outputs cli)
  add_subdirectory(${folder})
endforeach()
