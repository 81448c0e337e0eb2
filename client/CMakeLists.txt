foreach(folder sdk inputs batch outputs cli)
  add_subdirectory(${folder})
endforeach()
