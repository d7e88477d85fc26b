"""The interpreter's life cycle: first calls, exits and forks, each with threads about."""

import textwrap

from support.processes import run_python

FORK = """
import os, signal

def in_child(work):
    if (child := os.fork()) == 0:
        signal.alarm(60)
        work()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
"""

# From 3.12 on, Python warns of a fork while OpenMP's threads live.
BESIDE_THREADS = """
import warnings
warnings.filterwarnings("ignore", "This process .* is multi-threaded")
"""

LOOP = """
import threading
from infini import ops

def loop_in_daemon(call):
    def loop():
        while True:
            call()
            has_called.set()

    has_called = threading.Event()
    threading.Thread(target=loop, daemon=True).start()
    has_called.wait()
"""


def run(*parts):
    """Gives what the program prints, which must be no warning."""
    result = run_python("".join(map(textwrap.dedent, parts)), OMP_NUM_THREADS="2")
    assert result.stderr == ""
    return result.stdout


def test_threads_make_the_first_call_together():
    code = """
        import sys, threading
        from concurrent.futures import ThreadPoolExecutor
        import numpy as np
        from infini import ops

        sys.setswitchinterval(1e-6)
        barrier = threading.Barrier(8)

        def first_call(value):
            barrier.wait()
            return int(ops.relu(np.full(4, value, np.float32))[0])

        print(*ThreadPoolExecutor(8).map(first_call, range(-4, 4)))
    """
    assert run(code) == "0 0 0 0 0 1 2 3\n"


def test_exit_while_daemons_call_on_arrays():
    code = """
        import numpy as np
        x, big = np.ones((200, 200), np.float32), np.ones((600, 600), np.float32)
        loop_in_daemon(lambda: ops.relu(x, x))
        loop_in_daemon(lambda: ops.relu(x[0]))
        loop_in_daemon(lambda: ops.gemm(big, big))
    """
    assert run(LOOP, code) == ""


def test_exit_while_daemons_call_each_slot(device):
    code = f"""
        import torch
        x = torch.ones(200, 200, device="{device}")
        for slot in ops.Relu.active_implementation_indices(x.device.type):
            loop_in_daemon(lambda slot=slot: ops.relu(x, x, implementation_index=slot))
            loop_in_daemon(lambda slot=slot: ops.relu(x, implementation_index=slot))
    """
    assert run(LOOP, code) == ""


def test_exit_handlers_may_call_and_wait_for_threads_that_do():
    code = """
        import atexit, threading
        import numpy as np

        def finish():
            asked.set()
            worker.join()
            print(ops.relu(x)[0])

        atexit.register(finish)
        from infini import ops

        x, asked = np.ones(1 << 16, np.float32), threading.Event()
        worker = threading.Thread(target=lambda: asked.wait() and print(ops.relu(-x)[0]))
        worker.daemon = True
        worker.start()
    """
    assert run(code) == "0.0\n1.0\n"


def test_clearing_the_exit_handlers_stops_no_thread():
    code = """
        import atexit, numpy as np
        atexit._clear()
        loop_in_daemon(lambda: ops.relu(np.ones(1, np.float32)))
    """
    assert run(LOOP, code) == ""


def test_a_child_imports_us_after_torch_has_used_its_threads():
    code = """
        import torch
        x = torch.ones(1000, 1000).sin()

        def work():
            from infini import ops
            for slot in ops.Relu.active_implementation_indices("cpu"):
                assert (ops.relu(x, implementation_index=slot).numpy() == x.numpy()).all()

        in_child(work)
        from infini import ops
        in_child(work)
    """
    assert run(BESIDE_THREADS, FORK, code) == ""


def test_a_child_uses_torch_after_we_have_used_the_threads():
    code = """
        import torch
        from infini import ops
        torch.ones(4).sin()
        x = ops.relu(torch.empty(1000, 1000))
        in_child(x.sin)
    """
    assert run(BESIDE_THREADS, FORK, code) == ""


def test_a_child_that_loads_openmp_itself_has_threads():
    code = """
        def work():
            from infini import ops
            print(ops.get_num_threads(), flush=True)

        in_child(work)
    """
    assert run(FORK, code) == "2\n"


def test_forks_while_other_threads_call():
    code = """
        import warnings
        import numpy as np

        warnings.simplefilter("ignore", DeprecationWarning)  # Of forking with threads.
        x = np.ones((300, 300), np.float32)

        def multiply():
            assert (ops.gemm(x, x) == 300).all()

        for _ in range(3):
            threading.Thread(target=multiply).start()
            in_child(multiply)
            loop_in_daemon(multiply)
    """
    assert run(FORK, LOOP, code) == ""


def test_earlier_hooks_may_take_a_lock_that_a_calling_thread_holds():
    hooks = """
        import atexit, threading, time, warnings

        warnings.simplefilter("ignore", DeprecationWarning)  # Of forking with threads.
        signal.alarm(60)
        lock = threading.Lock()
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
        atexit.register(lock.acquire)
    """
    code = """
        import numpy as np
        x = np.ones(1 << 20, np.float32)

        def call():
            with lock:
                ops.relu(x)
                ops.relu(x)
            time.sleep(0.001)  # The lock is not fair.

        loop_in_daemon(call)
        loop_in_daemon(lambda: ops.relu(x))
        for _ in range(10):
            in_child(call)
    """
    assert run(FORK, hooks, LOOP, code) == ""


def test_a_first_call_from_a_destructor_at_exit():
    code = """
        import numpy as np
        from infini import ops

        class Late:
            def __del__(self, add=ops.add, x=np.ones(1, np.float32), ids=np.ones(1, np.int64)):
                add(x, x, x)
                add(ids, ids, ids)
                print(x.item(), ids.item(), add(x, x).item())

        late = Late()
        late.cycle = late
    """
    assert run(code) == "2.0 2 4.0\n"
