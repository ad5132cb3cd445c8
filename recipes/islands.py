"""Four islands in a ring, which give the same result on any number of workers."""

import evograph as eg

toolbox = eg.dag_toolbox(eg.simulate_linear(eg.random_dag(25, degree=6), n=300))
ring = eg.Islands(eg.Memetic(population=4), count=4, interval=20, migrants=1)
stop = eg.Stop(generations=60)

serial = ring.run(toolbox, stop=stop, seed=1)
parallel = ring.run(toolbox, stop=stop, seed=1, n_jobs=2)

print(parallel.logbook)
print("The same graph on one worker and on two:", serial.dag == parallel.dag)
