"""The engine: the same C++ code as in the command line and the server."""
