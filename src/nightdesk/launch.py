"""`python -m nightdesk.launch MODULE ARGUMENTS` is `python -m MODULE ARGUMENTS` with a less eager garbage collector.

Loading Prefect makes hundreds of thousands of objects that live to the end, and by default Python sweeps them again
and again meanwhile. The collector has to be told before the first import, so the module itself cannot do it.
"""

import atexit
import gc
import runpy
import sys

if __name__ == "__main__":
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # spares the last sweep
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
