mien_program(mien-train
  SOURCES landmarks_command.cc main.cc
  PRIVATE mien_landmarks)
