#pragma once

/// The `mpirun` of Open MPI 5 keeps one unfinished line for both streams of a rank. A message that arrives
/// while it has read half a line of results takes that half to standard error, so the streams take turns.
namespace qpn::mpi {

/// Under that `mpirun`, keeps back what is put on `stderr` from now on.
void hold_messages();

/// Writes out both streams. If messages were kept back, standard output is closed first.
void flush_streams();

}  // namespace qpn::mpi
