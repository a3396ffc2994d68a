# The package must not force an MPI on a site. A back end is loaded only beside the application's own MPI, and
# only mpiwhy-mpi needs Debian's. CPack has no option for this, so its tool is given the flags.
set(SHLIBDEPS_EXECUTABLE dpkg-shlibdeps -xlibopenmpi3 -xlibopenmpi3t64 -xlibopenmpi40 -xlibmpich12)
