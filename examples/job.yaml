name: melt
ranks: 16
pattern: halo3d
time_limit: 2h
mpi: true
env:
  OMP_NUM_THREADS: 1
command: [lmp, -in, in.melt]
