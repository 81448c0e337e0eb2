foreach(folder stream service web http cli)
  add_subdirectory(${folder})
endforeach()
