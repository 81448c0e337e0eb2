mien_tests(demux mien_demux)
