"""The package inside a Python process: garbage collection, forks and the exit."""

import gc
import multiprocessing
import os
import subprocess
import sys
import weakref

import pytest
import scene
from numpy.testing import assert_array_equal

import mendfield

DEPTH = scene.render(120, 160).depth


def test_a_completer_whose_callback_refers_to_its_owner_is_collected():
    class Node:
        def __init__(self):
            self.stages = []
            self.completer = mendfield.DepthCompleter(progress=self.watch)

        def watch(self, progress):
            self.stages.append(progress.stage)

    node = Node()
    gc.collect()
    node.completer.complete(DEPTH)
    assert node.stages
    alive = weakref.ref(node)
    del node
    gc.collect()
    assert alive() is None


DAEMONS = """
import pathlib, threading, time
import numpy as np
import mendfield

depth = np.where(np.random.default_rng(0).random((60, 80)) < 0.5, 0, 1000).astype("u2")
mendfield.write_depth("a.png", depth)
called = threading.Event()

def pause(*_):
    called.set()
    time.sleep(0.002)

def repeat():
    while True:
        {call}
        called.set()

class SlowExit:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)

slow_exit = SlowExit()
threading.Thread(target=repeat, daemon=True).start()
called.wait()
import sys; sys.slow_exit = slow_exit; del slow_exit
"""


@pytest.mark.parametrize(
    "call",
    [
        "mendfield.complete_depth(depth)",
        "mendfield.complete_depth(depth, progress=pause)",
        "mendfield.read_depth(pathlib.Path('a.png'))",
        "mendfield.embed(lambda i, to: pause() or np.abs(to - i), 50)",
    ],
)
def test_python_exits_while_a_daemon_thread_is_inside_a_call(tmp_path, call):
    script = DAEMONS.format(call=call)
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=60
    )
    assert (result.returncode, result.stderr) == (0, "")


def fill_and_count_threads():
    counts = []
    result = mendfield.complete_depth(
        DEPTH, progress=lambda _: counts.append(len(os.listdir("/proc/self/task")))
    )
    return result.depth, max(counts)


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_a_forked_child_has_threads_of_its_own():
    parent = mendfield.complete_depth(DEPTH)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        depth, threads = pool.apply_async(fill_and_count_threads).get(timeout=60)
    assert threads == parent.summary.threads
    assert_array_equal(depth, parent.depth)
