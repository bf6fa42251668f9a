"""Induction on a real Dask cluster, on loopback."""

import os
import signal
import socket
import threading

import pytest
from distributed import Client, LocalCluster

from kb import KnowledgeBase, SetupError
from tests.helpers import EXAMPLES, everything


def test_a_cluster_that_loses_a_worker_gives_the_same_graphs(neo4j_db, examples):
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
        KnowledgeBase(neo4j_db) as kb,
    ):
        processes, killed = client.run(os.getpid), []

        def kill_a_busy_worker():
            while not killed and not finished.wait(0.01):
                for address in [a for a, tasks in client.processing().items() if tasks][:1]:
                    os.kill(processes[address], signal.SIGKILL)
                    killed.append(address)

        finished, killer = threading.Event(), threading.Thread(target=kill_a_busy_worker)
        kb.ingest(EXAMPLES)
        killer.start()
        try:
            kb.induce(scheduler=cluster.scheduler_address)
        finally:
            finished.set()
            killer.join()
        assert killed
        assert everything(kb) == everything(examples)


def test_a_scheduler_that_does_not_answer_is_named(embedded):
    embedded.add("test", [["one step"]])
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(SetupError, match=address):
            embedded.induce(scheduler=address)
