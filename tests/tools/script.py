"""A Python program that goes wrong as its argument says."""

import sys
import threading

from mpi4py import MPI

threading.Thread(target=threading.Event().wait, daemon=True).start()  # as NumPy's BLAS has
world = MPI.COMM_WORLD
if sys.argv[1] == "raises" and world.rank == 1:
    raise ValueError
world.allreduce(1)  # // @python_sum
