"""Several devices and several hosts, each in processes of their own, must agree with one device."""

import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np

from sidec_jax.sweep.systems import seeds_at_once
from simulators import catalogue

WORK = """
import os, sys, time
from pathlib import Path
import jax, numpy as np
out, devices, late = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
jax.config.update("jax_num_cpu_devices", devices)
jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
from sidec_jax import InputError, compare, infer
from sidec_jax.data import trajectories
from sidec_jax.devices import join_hosts, over_devices
if hosts := "SLURM_JOB_ID" in os.environ:
    join_hosts()
    assert jax.config.values["jax_cuda_visible_devices"] == "all"
host = jax.process_index()

trajectories.CELLS_PER_CHUNK = 1  # five chunks, which divide neither among devices nor among hosts
series = np.random.default_rng(0).normal(size=(9000, 3))
series[1:, 1] += 0.5 * series[:-1, 0]
time.sleep(late * host)
scores = infer(series, "lagged-pcor", across_hosts=hosts).scores
if hosts:
    try:
        infer(series + host, "lagged-pcor", across_hosts=True)
        raise SystemExit("Different data was accepted.")
    except InputError:
        pass

judged = 0 if hosts else infer(series[:2500], effects=False).probability

def sweep(nodes, seeds):
    activities = []
    table = compare(
        ["lagged-pcor"], ["VN_NS"], nodes, seeds, out.parent, trajectories=4, frames=12, noise=5,
        report=lambda activity, _: activities.append(activity),
    )
    return table.runs[["seed", "auroc", "aupr"]].to_numpy(), sum("checking" in each for each in activities)

even, _ = sweep(6, 4)
(uneven, computed), (resumed, recomputed) = sweep([4, 5, 7], 1), sweep([4, 5, 7], 1)
shards = len(over_devices(np.arange(4)).sharding.device_set)
rows = np.vstack([even, uneven, resumed])
np.savez(out, scores=scores, sweep=rows, computed=[computed, recomputed], shards=shards, judged=judged)
"""


def launch(folder, devices=1, hosts=1, late=0):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    job = {
        "JAX_COORDINATOR_ADDRESS": address,
        "JAX_COORDINATOR_BIND_ADDRESS": address,
        "no_proxy": "127.0.0.1",
    }
    job |= {"SLURM_JOB_ID": "1", "SLURM_STEP_NODELIST": "127.0.0.1", "SLURM_LOCALID": "0"}
    job |= {"SLURM_NTASKS": str(hosts), "SLURM_STEP_NUM_NODES": str(hosts)}
    files = [folder / f"{host}.npz" for host in range(hosts)]
    processes = [
        subprocess.Popen(
            [sys.executable, "-c", WORK, file, str(devices), str(late)],
            env=os.environ
            | {"JAX_PLATFORMS": "cpu"}
            | (job | {"SLURM_PROCID": str(host)} if hosts > 1 else {}),
        )
        for host, file in enumerate(files)
    ]
    try:
        assert [process.wait(300) for process in processes] == [0] * hosts
    finally:
        for process in processes:
            process.kill()
    return [dict(np.load(file)) for file in files]


def test_four_devices_and_two_unequal_hosts_of_which_one_is_late_agree_with_one_device(tmp_path_factory):
    layouts = {}, {"devices": 4}, {"hosts": 2, "late": 33}
    folders = [tmp_path_factory.mktemp("run") for _ in layouts]
    with ThreadPoolExecutor() as threads:
        (one,), (four,), hosts = threads.map(
            lambda folder, layout: launch(folder, **layout), folders, layouts
        )
    assert one["scores"].argmax() == 1 and len(set(one["sweep"][:, 1])) > 1
    assert four["shards"] == 4 and [host["computed"].tolist() for host in hosts] == [[2, 0], [1, 0]]
    np.testing.assert_allclose(four["judged"], one["judged"], atol=1e-4)
    for other in four, *hosts:
        np.testing.assert_allclose(other["scores"], one["scores"], atol=1e-12)
        np.testing.assert_allclose(other["sweep"], one["sweep"], atol=1e-9)


def test_seeds_are_grouped_to_fit_the_device_s_memory(monkeypatch):
    monkeypatch.setattr(jax, "local_device_count", lambda: 1)
    groups = []
    for gibibytes in 0, 1, 1000:
        monkeypatch.setattr("sidec_jax.sweep.systems.device_memory", lambda size=gibibytes: size * 2**30)
        groups.append(seeds_at_once(catalogue.system("VN_SP"), catalogue.Size(100, 200, 49)))
    assert groups[:2] == [1, 2] and groups[2] > 100
