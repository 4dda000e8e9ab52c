"""Several devices and several hosts, each in processes of their own, must agree with one device."""

import os
import socket
import subprocess
import sys

import jax
import numpy as np
import pytest

from sidec_jax.sweep.simulation import Case

WORK = """
import sys
from pathlib import Path
import jax, numpy as np
out, devices, hosts, host, port = Path(sys.argv[1]), *map(int, sys.argv[2:])
jax.config.update("jax_num_cpu_devices", devices)
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
if hosts > 1:
    address = f"127.0.0.1:{port}"
    jax.distributed.initialize(
        address, hosts, host, coordinator_bind_address=address, cluster_detection_method="deactivate"
    )
from sidec_jax import InputError, infer
from sidec_jax.data import trajectories
from sidec_jax.sweep.pipelines import run_correlation
from sidec_jax.sweep.runner import run_sweep
from sidec_jax.sweep.simulation import Case, Simulation
from sidec_jax.terminal import silent

trajectories.CELLS_PER_CHUNK = 1  # five chunks, which divide neither among devices nor among hosts
series = np.random.default_rng(0).normal(size=(9000, 3))
series[1:, 1] += 0.5 * series[:-1, 0]
scores = infer(series, "lagged-pcor", across_hosts=hosts > 1).scores
if hosts > 1:
    try:
        infer(series + host, "lagged-pcor", across_hosts=True)
        raise SystemExit("Different data was accepted.")
    except InputError:
        pass
case = Case("VN_NS", 6, seeds=(0, 1, 2, 3), trajectories=4, frames=12, noise=5, chunk=2)
simulations = [Simulation(part, out.parent / "checkpoints") for part in case.split()]
table = run_sweep(simulations, {"pcor": run_correlation}, silent)
np.savez(
    out, scores=scores, sweep=table[["seed", "auroc", "aupr"]].to_numpy(), groups=len(simulations),
    shards=len(simulations[host].keys(0).sharding.device_set),
)
"""


def launch(folder, devices=1, hosts=1):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    files = [folder / f"{host}.npz" for host in range(hosts)]
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", WORK, file, *map(str, (devices, hosts, host, port))],
            env=os.environ | {"JAX_PLATFORMS": "cpu", "no_proxy": "127.0.0.1"},
        )
        for host, file in enumerate(files)
    ]
    try:
        assert [process.wait(300) for process in processes] == [0] * hosts
    finally:
        for process in processes:
            process.kill()
    return [dict(np.load(file)) for file in files]


def test_four_devices_and_two_hosts_agree_with_one_device(tmp_path_factory):
    (one,), (four,), hosts = (
        launch(tmp_path_factory.mktemp("run"), **layout) for layout in ({}, {"devices": 4}, {"hosts": 2})
    )
    assert one["scores"].argmax() == 1 and len(set(one["sweep"][:, 1])) > 1
    assert four["shards"] == 4 and [host["groups"] for host in hosts] == [2, 2]
    for other in four, *hosts:
        np.testing.assert_allclose(other["scores"], one["scores"], atol=1e-12)
        np.testing.assert_allclose(other["sweep"], one["sweep"], atol=1e-9)


@pytest.mark.parametrize(("gibibytes", "groups"), [(1000, 1), (0, 7)])
def test_seeds_are_grouped_to_fit_the_device_s_memory(monkeypatch, gibibytes, groups):
    monkeypatch.setattr("sidec_jax.sweep.simulation.device_memory", lambda: gibibytes * 2**30)
    monkeypatch.setattr(jax, "local_device_count", lambda: 1)
    parts = Case("VN_SP", 100, seeds=tuple(range(7))).split()
    assert len(parts) == groups and sum((part.seeds for part in parts), ()) == tuple(range(7))
