// OpenCV's array type refers to its OpenGL buffers, which ask here for OpenGL's functions.
void* glXGetProcAddressARB(const unsigned char* name) {
  (void)name;
  return 0;
}
